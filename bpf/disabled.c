/* Stands in for this folder in a build without BPF. Nothing opens, so the rest is never reached. */
#include "bpf/cgroup_counter.h"
#include "bpf/filter.h"
#include "bpf/log.h"
#include "bpf/program_counter.h"
#include "bpf/programs.h"
#include "bpf/tracer.h"
#include "bpf/unwinder.h"
#include "bpf/waits.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
#define REFUSED { return error_new("this perfsift was built with --disable-bpf"); }
#define NEVER { abort(); }

struct sift_error *kernel_filter_load(struct kernel_filter **result, const struct filter *filter,
				      const struct kernel_filter_options *options) REFUSED
struct sift_error *kernel_filter_claim(struct kernel_filter **result, const struct filter *filter,
				       const struct kernel_filter_options *options) REFUSED
struct sift_error *kernel_filter_probe(bool *sees_every_field) REFUSED
struct sift_error *kernel_filter_attach(struct kernel_filter *filter, int event_fd, uint64_t id) NEVER
struct drops kernel_filter_drops(const struct kernel_filter *filter, uint32_t cpu, uint32_t clause) NEVER
struct sift_error *kernel_filter_hand_on(struct kernel_filter *filter, int program_fd) NEVER
void kernel_filter_close(struct kernel_filter *filter) {}
struct sift_error *filter_pool_pin(uid_t user, uint32_t slots) REFUSED
struct sift_error *filter_pool_unpin(uid_t user, uint32_t *removed_slots) REFUSED
struct sift_error *filter_pool_status(pool_status_vec *pools) REFUSED
void bpf_functions_list(bpf_function_vec *functions) {}
void loader_log_to(int (*hear)(unsigned int level, const char *format, va_list arguments)) {}

bool counter_must_be_pinned(void) { return false; }
struct sift_error *leader_follow(struct leader **result, const struct leader_options *options) REFUSED
struct sift_error *leader_follow_more(struct leader *leader, const char *attr_map,
				      const struct followed_tasks *tasks) NEVER
struct sift_error *leader_read(const struct leader *leader, uint32_t cpu, struct count *count) NEVER
uint64_t leader_missed_tasks(const struct leader *leader) NEVER
void leader_close(struct leader *leader) {}

struct sift_error *cgroup_counter_open(struct cgroup_counter **result,
				       const struct cgroup_counter_options *options) REFUSED
struct sift_error *cgroup_counter_attach(const struct cgroup_counter *counter, int event_fd) NEVER
struct sift_error *cgroup_counter_flush(const struct cgroup_counter *counter, uint32_t cpu) NEVER
struct count cgroup_counter_total(const struct cgroup_counter *counter, uint32_t cpu,
				  uint32_t cgroup, uint32_t event) NEVER
void cgroup_counter_close(struct cgroup_counter *counter) {}

struct sift_error *program_counter_open(struct program_counter **result, uint32_t program_id,
					const struct leader *leader, bool pinned) REFUSED
struct sift_error *program_counter_probe(void) REFUSED
struct count program_counter_total(const struct program_counter *counter, uint32_t cpu) NEVER
void program_counter_close(struct program_counter *counter) {}

struct sift_error *tracer_open(struct tracer **result, const struct tracer_options *options) REFUSED
struct sift_error *tracer_follow(struct tracer *tracer, const u32_vec *pids) NEVER
void tracer_start(struct tracer *tracer) NEVER
bool tracer_read_calls(struct tracer *tracer) NEVER
struct sift_error *tracer_read_tallies(struct tracer *tracer) NEVER
struct sift_error *tracer_stop(struct tracer *tracer) NEVER
struct tracer_ledger tracer_ledger(const struct tracer *tracer) NEVER
void tracer_close(struct tracer *tracer) {}

struct sift_error *kernel_unwinder_load(struct kernel_unwinder **unwinder, uint32_t max_frames,
					int *program_fd) REFUSED
struct sift_error *kernel_unwinder_connect(struct kernel_unwinder *unwinder, int program_fd,
					   uint32_t cpu, int event_fd) NEVER
bool kernel_unwinder_is_loaded(const struct kernel_unwinder *unwinder) NEVER
int kernel_unwinder_requests_fd(const struct kernel_unwinder *unwinder) NEVER
bool kernel_unwinder_next_request(struct kernel_unwinder *unwinder, struct table_request *request) NEVER
bool kernel_unwinder_identifies(const struct kernel_unwinder *unwinder, int fd, uint64_t identity) NEVER
struct sift_error *kernel_unwinder_add(const struct kernel_unwinder *unwinder, uint64_t identity,
				       const union table_cell *cells, size_t count) NEVER
void kernel_unwinder_remove(const struct kernel_unwinder *unwinder, uint64_t identity) NEVER
void kernel_unwinder_close(struct kernel_unwinder *unwinder) {}

struct sift_error *kernel_waits_open(struct kernel_waits **result,
				     const struct kernel_waits_options *options) REFUSED
struct sift_error *kernel_waits_follow(struct kernel_waits *waits, const u32_vec *pids) NEVER
struct sift_error *kernel_waits_start(struct kernel_waits *waits) NEVER
struct sift_error *kernel_waits_cut(struct kernel_waits *waits) NEVER
void kernel_waits_stop(struct kernel_waits *waits) NEVER
int kernel_waits_fd(const struct kernel_waits *waits) NEVER
void kernel_waits_read(struct kernel_waits *waits) NEVER
struct wait_tally kernel_waits_tally(const struct kernel_waits *waits, uint32_t index) NEVER
struct waits_loss kernel_waits_loss(const struct kernel_waits *waits) NEVER
void kernel_waits_close(struct kernel_waits *waits) {}
/* clang-format on */
