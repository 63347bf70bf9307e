/*
 * libperfsift reads and writes perf.data, with its ledger of kept, filtered and lost samples.
 *
 * It never prints and never exits. A function that can fail returns NULL, or an error that the
 * caller frees. Each struct starts with its own size, which the caller sets: structs only grow at
 * the end, so a program keeps working with a later library. One thread at a time may use a handle.
 */
#ifndef PERFSIFT_H
#define PERFSIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIFT_UNKNOWN UINT64_MAX /* a figure or a time that the recording doesn't hold */
#define SIFT_NONE UINT32_MAX	/* no event, any CPU, or an unknown clause */

const char *sift_version(void);

struct sift_error;

/* The values are perfsift's exit statuses. */
enum sift_status {
	SIFT_FAILED = 1,
	SIFT_MISUSED = 2,
	SIFT_DAMAGED = 3,
};

enum sift_status sift_error_status(const struct sift_error *error);
/* It may quote the recording: escape it before it reaches a terminal. */
const char *sift_error_message(const struct sift_error *error);
void sift_error_free(struct sift_error *error);

struct sift_event {
	size_t size;
	const char *name;
	const char *filter; /* NULL without one */
	uint64_t config;    /* `type` and `config` are those of struct perf_event_attr */
	uint32_t type;
	uint32_t has_callchains;
};

/* A field that the event doesn't sample is 0, except for time (SIFT_UNKNOWN) and cpu, pid and tid
 * (SIFT_NONE). */
struct sift_sample {
	size_t size;
	uint64_t time_ns, ip, addr, period;
	uint32_t pid, tid, cpu;
	uint32_t in_kernel;
	const uint64_t *callchain; /* leaf first, with the kernel's PERF_CONTEXT_ markers */
	size_t callchain_count;
};

/* Samples that were filtered or lost in the interval that ends at time_ns. */
struct sift_drops {
	size_t size;
	uint64_t time_ns, count;
	uint64_t period; /* the sum of theirs; 0: unknown */
	uint32_t cpu;
	uint32_t clause; /* of filtered ones: the first that failed, from 0 */
};

struct sift_ledger {
	size_t size;
	uint64_t kept, filtered, lost, throttles;
	uint64_t count;	  /* the kernel's own counter */
	uint64_t expired; /* were kept, until a rolling recording let them go */
};

/* Reading */

struct sift_reader;
struct sift_record;

struct sift_reader_options {
	size_t size;
	uint64_t in_time_order; /* otherwise in the file's order, which is faster */
};

/* `path` is a file, a FIFO, the folder of `perf record --threads`, or "-". `options` may be NULL.
 */
struct sift_error *sift_reader_open(const char *path, const struct sift_reader_options *options,
				    struct sift_reader **reader);
/*
 * Sets *record, which lasts until the next call, or to NULL at the end. Damage doesn't stop the
 * reading: it comes as a SIFT_DAMAGED error at the end, after all that could be read.
 */
struct sift_error *sift_reader_next(struct sift_reader *reader, const struct sift_record **record);
/*
 * Events are numbered from 0; false past the last. A pipe announces them as it is read, and a
 * filter is known once its record was. The strings last until the next sift_reader_next().
 */
bool sift_reader_event(const struct sift_reader *reader, uint32_t index, struct sift_event *event);
/* The ledger of what was read so far, which is final at the end. */
bool sift_reader_ledger(const struct sift_reader *reader, uint32_t index,
			struct sift_ledger *ledger);
/* What was lost and belongs to no event. */
uint64_t sift_reader_lost_unattributed(const struct sift_reader *reader);
void sift_reader_close(struct sift_reader *reader);

/* PERF_RECORD_SAMPLE and so on. Compressed and wrapped records come out opened. */
uint32_t sift_record_type(const struct sift_record *record);
/* The whole record, in this machine's byte order. It may be unaligned. */
const uint8_t *sift_record_bytes(const struct sift_record *record, size_t *size_bytes);
/* The number of its event, or SIFT_NONE. */
uint32_t sift_record_event(const struct sift_record *record);
/* These two return false for a record of another type. */
bool sift_record_sample(const struct sift_record *record, struct sift_sample *sample);
bool sift_record_filtered(const struct sift_record *record, struct sift_drops *drops);

/* Writing */

struct sift_writer;

enum sift_encoding {
	SIFT_WRAPPED,
	SIFT_BARE,
	SIFT_MISC_FLAG,
};

struct sift_writer_options {
	size_t size;
	uint32_t pipe_mode; /* needed where `fd` can't seek */
	uint32_t encoding;  /* enum sift_encoding */
	int64_t zstd_level; /* 0: don't compress */
};

struct sift_map {
	size_t size;
	uint64_t time_ns, start, length, offset;
	const char *path;
	uint64_t pid;
};

/* `fd` stays the caller's. `options` may be NULL. */
struct sift_error *sift_writer_open(int fd, const struct sift_writer_options *options,
				    struct sift_writer **writer);
/* Events come before all else, and are numbered from 0. A filter is stored as one clause. */
struct sift_error *sift_writer_add_event(struct sift_writer *writer,
					 const struct sift_event *event);
struct sift_error *sift_writer_add_comm(struct sift_writer *writer, uint64_t time_ns, uint32_t pid,
					uint32_t tid, const char *comm);
/* Executable memory of a process. */
struct sift_error *sift_writer_add_map(struct sift_writer *writer, const struct sift_map *map);
struct sift_error *sift_writer_add_sample(struct sift_writer *writer, uint32_t event,
					  const struct sift_sample *sample);
struct sift_error *sift_writer_add_filtered(struct sift_writer *writer, uint32_t event,
					    const struct sift_drops *drops);
struct sift_error *sift_writer_add_lost(struct sift_writer *writer, uint32_t event,
					const struct sift_drops *drops);
/*
 * Writes what was added, so that a reader sees it. It also promises that nothing added from now on
 * is older than what was added before the previous flush, which bounds a reader's memory.
 */
struct sift_error *sift_writer_flush(struct sift_writer *writer);
/* Writes the closing totals. Without them a recording reads as incomplete. */
struct sift_error *sift_writer_finish(struct sift_writer *writer);
void sift_writer_close(struct sift_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
