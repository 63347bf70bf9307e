#include "bpf/leader.h"

#include <errno.h>
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/attr_map.h"
#include "bpf/counter.h"
#include "bpf/leader_shared.h"

EMBED(leader_elf, "obj/bpf/leader.bpf.o");

#define MAX_ATTEMPTS 1000

struct leader {
	int fds[PART_COUNT], link_fds[PART_COUNT], token_fd;
	struct mapped_array state_mapping, cpus_mapping;
	struct leader_state *state;
	const struct leader_cpu *cpus;
	uint32_t slot; /* LEADER_SLOTS: none */
};

static const char *const part_names[PART_COUNT] = {
	"events",    "state",	    "cpus",	 "wanted",    "sift_flush",
	"sift_mark", "sift_switch", "sift_fork", "sift_exec", "sift_exit",
};

/* The kernel's descriptions of maps, programs and links all start with a type and an id. */
static uint32_t id_of(int fd)
{
	uint32_t start[2] = {}, size = sizeof(start);

	bpf_obj_get_info_by_fd(fd, start, &size);
	return start[1];
}

static struct sift_error *found(struct leader *leader, const struct leader_options *options,
				struct leader_entry *entry)
{
	scoped(object) struct object object = {};

	TRY(counter_object_open(&object, leader_elf, embedded_size(leader_elf), NULL, 0,
				options->pinned));
	for (enum leader_part part = PART_FLUSH; part < PART_COUNT; part++)
		object_choose(&object, part_names[part]);
	object_resize(&object, "events", possible_cpus());
	object_resize(&object, "cpus", possible_cpus());
	TRY(object_load(&object));
	*entry = (struct leader_entry){};
	for (enum leader_part part = 0; part < PART_COUNT; part++) {
		int fd = (part < PART_FLUSH ? object_map_fd : object_program_fd)(&object,
										 part_names[part]);

		fd_destroy(&leader->fds[part]);
		leader->fds[part] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		entry->ids[part] = id_of(fd);
		if (leader->fds[part] < 0)
			return error_os(errno, "can't keep a BPF program");
	}
	vec_each(cpu, options->cpus) {
		scoped(fd) int fd = -1;

		TRY(options->open(options->context, (int)*cpu, options->pinned, &fd));
		if (bpf_map_update_elem(leader->fds[PART_EVENTS], cpu, &fd, BPF_ANY))
			return error_os(errno, "a BPF program can't read this event");
	}
	return NULL;
}

/* False, with errno, unless every part is still there. */
static bool join(struct leader *leader, const struct leader_entry *entry)
{
	for (enum leader_part part = 0; part < PART_COUNT; part++) {
		leader->fds[part] = (part < PART_FLUSH ? bpf_map_get_fd_by_id
						       : bpf_prog_get_fd_by_id)(entry->ids[part]);
		if (leader->fds[part] < 0)
			return false;
	}
	return true;
}

/* Only followers of tasks hold the hooks, so the others add nothing to a context switch. */
static struct sift_error *hold_hooks(struct leader *leader, struct leader_entry *entry)
{
	for (enum leader_part part = PART_SWITCH; part < PART_COUNT; part++) {
		int *fd = &leader->link_fds[part];

		*fd = entry->link_ids[part] ? bpf_link_get_fd_by_id(entry->link_ids[part]) : -1;
		/* The link of a follower that has just ended may not have let go yet. */
		for (int attempt = 0; *fd < 0; attempt++) {
			*fd = bpf_raw_tracepoint_open(NULL, leader->fds[part]);
			if (*fd < 0 && (errno != EEXIST || attempt == MAX_ATTEMPTS))
				return error_os(errno, "can't attach the BPF program %s",
						part_names[part]);
			if (*fd < 0)
				usleep(1000);
		}
		entry->link_ids[part] = id_of(*fd);
	}
	return NULL;
}

static struct sift_error *mark_tasks(struct leader *leader, enum marking marking)
{
	leader->state->slot = leader->slot;
	leader->state->marking = marking;
	leader->state->pid_namespace = own_pid_namespace();
	return program_mark_tasks(leader->fds[PART_MARK], &leader->state->changed);
}

static struct sift_error *flush(const struct leader *leader, uint32_t cpu, bool ending,
				bool *counts)
{
	uint64_t arguments[] = {leader->slot, ending};
	uint32_t result;

	TRY(program_run_on_cpu(leader->fds[PART_FLUSH], cpu, arguments, sizeof(arguments),
			       &result));
	*counts = result == FLUSH_DONE;
	return NULL;
}

static struct sift_error *claim_slot(struct leader *leader, const u32_vec *cpus)
{
	struct leader_state *state = leader->state;
	bool counts;

	for (uint32_t slot = LEADER_SLOTS; slot--;) {
		scoped(fd) int token =
			state->tokens[slot] ? bpf_map_get_fd_by_id(state->tokens[slot]) : -1;

		if (token < 0 && (!state->tokens[slot] || errno == ENOENT)) {
			__atomic_and_fetch(&state->active, ~BIT(slot), __ATOMIC_SEQ_CST);
			leader->slot = slot;
		}
	}
	if (leader->slot == LEADER_SLOTS)
		return error_new("its shared counter is full: %d others count tasks with it. End "
				 "one, or give "
				 "--bpf-attr-map another path",
				 LEADER_SLOTS);
	if (state->tokens[leader->slot]) {
		TRY(mark_tasks(leader, MARKING_CLEAR));
		vec_each(cpu, cpus)
			TRY(flush(leader, *cpu, true, &counts));
	}
	leader->token_fd =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, "sift_token", sizeof(uint32_t), 1, 1, NULL);
	if (leader->token_fd < 0)
		return error_os(errno, "can't make a BPF map");
	state->tokens[leader->slot] = id_of(leader->token_fd);
	state->missed_tasks[leader->slot] = 0;
	return NULL;
}

static struct sift_error *follow_tasks(struct leader *leader, const struct followed_tasks *tasks)
{
	uint64_t slot = BIT(leader->slot);
	uint32_t key;

	while (!bpf_map_get_next_key(leader->fds[PART_WANTED], NULL, &key) &&
	       !bpf_map_delete_elem(leader->fds[PART_WANTED], &key))
		continue;
	TRY(map_want_processes(leader->fds[PART_WANTED], &tasks->pids, 1));
	TRY(map_want_threads(leader->fds[PART_WANTED], &tasks->tids, 1));
	leader->state->inherited = (leader->state->inherited & ~slot) | (tasks->inherit ? slot : 0);
	__atomic_or_fetch(&leader->state->active, slot, __ATOMIC_SEQ_CST);
	return mark_tasks(leader, tasks->from_exec ? MARKING_FROM_EXEC : MARKING_NOW);
}

static void leader_destroy(struct leader **leader)
{
	leader_close(*leader);
}

struct sift_error *leader_follow(struct leader **result, const struct leader_options *options)
{
	scoped(leader) struct leader *leader = xnew(struct leader);
	scoped(attr_map) struct attr_map map = {.fd = -1, .lock_fd = -1};
	struct leader_entry entry;
	struct leader_key key = {};

	for (enum leader_part part = 0; part < PART_COUNT; part++)
		leader->fds[part] = leader->link_fds[part] = -1;
	leader->token_fd = -1;
	leader->slot = LEADER_SLOTS;
	memcpy(&key, options->attr, MIN(options->attr_size, sizeof(key)));
	TRY(attr_map_lock(&map, options->attr_map));

	bool is_listed = attr_map_find(&map, &key, &entry);

	if (!is_listed || !join(leader, &entry)) {
		if (is_listed && errno != ENOENT)
			return error_os(errno, "can't join the shared counter");
		TRY(found(leader, options, &entry));
	}
	TRY(mapped_array_open(&leader->state_mapping, leader->fds[PART_STATE],
			      sizeof(struct leader_state)));
	TRY(mapped_array_open(&leader->cpus_mapping, leader->fds[PART_CPUS],
			      sizeof(struct leader_cpu)));
	leader->state = leader->state_mapping.data;
	leader->cpus = leader->cpus_mapping.data;
	leader->state->yet_to_count = options->attr->type == PERF_TYPE_SOFTWARE &&
				      options->attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
				      !options->attr->exclude_kernel;
	if (options->tasks)
		TRY(hold_hooks(leader, &entry));
	TRY(attr_map_put(&map, &key, &entry));
	if (options->tasks)
		TRY(claim_slot(leader, options->cpus) ?: follow_tasks(leader, options->tasks));
	*result = take(leader);
	return NULL;
}

struct sift_error *leader_follow_more(struct leader *leader, const char *attr_map,
				      const struct followed_tasks *tasks)
{
	scoped(attr_map) struct attr_map map = {.fd = -1, .lock_fd = -1};

	return attr_map_lock(&map, attr_map) ?: follow_tasks(leader, tasks);
}

struct sift_error *leader_read(const struct leader *leader, uint32_t cpu, struct count *count)
{
	const struct leader_cpu *figures = &leader->cpus[cpu];
	uint64_t version;
	bool counts;

	TRY(flush(leader, cpu, false, &counts));
	if (!counts)
		return error_new(
			"the shared counter doesn't count on CPU %u. If that came online later, "
			"give --bpf-attr-map another path. If the PMU is full, count fewer events",
			cpu);
	do {
		version = __atomic_load_n(&figures->whole_version, __ATOMIC_ACQUIRE);
		*count = leader->slot < LEADER_SLOTS ? figures->results[leader->slot]
						     : figures->whole;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (version & 1 ||
		 version != __atomic_load_n(&figures->whole_version, __ATOMIC_RELAXED));
	return NULL;
}

uint64_t leader_missed_tasks(const struct leader *leader)
{
	return leader->slot < LEADER_SLOTS ? leader->state->missed_tasks[leader->slot] : 0;
}

int leader_events_fd(const struct leader *leader)
{
	return leader->fds[PART_EVENTS];
}

void leader_close(struct leader *leader)
{
	if (!leader)
		return;
	if (leader->token_fd >= 0)
		__atomic_and_fetch(&leader->state->active, ~BIT(leader->slot), __ATOMIC_SEQ_CST);
	mapped_array_destroy(&leader->state_mapping);
	mapped_array_destroy(&leader->cpus_mapping);
	for (enum leader_part part = 0; part < PART_COUNT; part++) {
		fd_destroy(&leader->link_fds[part]);
		fd_destroy(&leader->fds[part]);
	}
	fd_destroy(&leader->token_fd);
	free(leader);
}
