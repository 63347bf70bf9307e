/*
 * Mostly no thread is born while we attach, and there is nothing to decide. Otherwise we start
 * again, and open each thread's events between two markers: inherited dummy events that report
 * every switch to their task. A new thread that shows the second marker has inherited everything;
 * one that shows neither, nothing; and if it shows only the first, its parent is attached anew.
 */
#include "record/target/attach.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/table.h"
#include "record/events/open.h"
#include "record/ring.h"
#include "record/target/proc.h"

#define MAX_PASSES 100
#define MARKER_RING_PAGES 64
#define FIRST_RUN_WAIT_MS 200

struct attachment {
	pid_t tid;
	bool closed;
	VEC(int) markers;
};

struct attach {
	const struct attacher *attacher;
	u32_vec cpus;
	VEC(struct ring) rings;
	VEC(struct attachment) attachments;
	struct table markers;  /* id -> attachment * 2, plus 1 for a second marker */
	struct table evidence; /* tid -> the best marker that it has shown */
	struct table settled;  /* tid -> the attachment that covers it */
	struct bytes records;
	bool lost_evidence;
};

struct marker_record {
	struct record_header header;
	uint32_t pid, tid;
	uint64_t id;
} PACKED;

static void close_markers(struct attachment *attachment)
{
	vec_each(fd, &attachment->markers)
		close(*fd);
	vec_free(&attachment->markers);
}

static void attach_destroy(struct attach *attach)
{
	vec_each(attachment, &attach->attachments)
		close_markers(attachment);
	vec_each(ring, &attach->rings)
		ring_destroy(ring);
	vec_free(&attach->attachments);
	vec_free(&attach->rings);
	vec_free(&attach->cpus);
	table_destroy(&attach->markers);
	table_destroy(&attach->evidence);
	table_destroy(&attach->settled);
	bytes_destroy(&attach->records);
}

static struct attr marker_attr(void)
{
	return (struct attr){.is = {.type = PERF_TYPE_SOFTWARE,
				    .config = PERF_COUNT_SW_DUMMY,
				    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_ID,
				    .inherit = 1,
				    .exclude_kernel = 1,
				    .sample_id_all = 1,
				    .context_switch = 1}};
}

static struct sift_error *explain_marker(int cause, pid_t tid)
{
	struct sift_error *error = error_os(cause, "can't follow new threads of %d", tid);

	if (cause != EMFILE)
		return error;
	return error_advise(error, "Raise the limit (ulimit -n), or name fewer threads with -t");
}

static struct sift_error *open_markers(struct attach *attach, uint32_t marker)
{
	struct attachment *attachment = &attach->attachments.items[marker / 2];
	const struct attr attr = marker_attr();

	vec_each(ring, &attach->rings) {
		int fd = event_open(&attr, (struct counter_site){attachment->tid, ring->cpu, -1},
				    -1);
		uint64_t id;

		if (fd < 0 && (errno == ESRCH || errno == EACCES))
			return NULL;
		if (fd >= 0)
			vec_push(&attachment->markers, fd);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
			return explain_marker(errno, attachment->tid);
		TRY(ring_connect(ring, fd));
		table_put(&attach->markers, id, marker);
	}
	return NULL;
}

static bool is_open(const struct attach *attach, uint32_t attachment)
{
	return attachment < attach->attachments.count &&
	       !attach->attachments.items[attachment].closed;
}

static void gather_evidence(struct attach *attach)
{
	attach->records.size = 0;
	vec_each(ring, &attach->rings)
		ring_read(ring, ring_head(ring), &attach->records);
	records_each(header, attach->records.data, attach->records.size) {
		attach->lost_evidence |= header->type == RECORD_LOST;
		if (header->type != RECORD_SWITCH)
			continue;

		const struct marker_record *record = record_as(marker, header);
		uint32_t marker = table_get(&attach->markers, record->id);
		uint32_t best = table_get(&attach->evidence, record->tid);

		if (is_open(attach, marker / 2) && (marker % 2 || !is_open(attach, best / 2)))
			table_put(&attach->evidence, record->tid, marker);
	}
}

static struct sift_error *open_thread(struct attach *attach, pid_t tid)
{
	uint32_t index = (uint32_t)attach->attachments.count;

	vec_push(&attach->attachments, (struct attachment){.tid = tid});
	table_put(&attach->settled, (uint64_t)tid, index);
	TRY(open_markers(attach, 2 * index));
	TRY(attach->attacher->open(attach->attacher->context, tid));
	TRY(open_markers(attach, 2 * index + 1));
	gather_evidence(attach);
	return NULL;
}

/* A thread shows its markers when it first runs. */
static void wait_for_first_run(pid_t tid)
{
	for (int waited_ms = 0; waited_ms < FIRST_RUN_WAIT_MS; waited_ms++) {
		scoped(memory) char *times = read_setting("/proc/%d/schedstat", tid);

		if (times && *times != '0')
			return;
		usleep(1000);
		if (!times)
			return;
	}
}

static struct sift_error *settle(struct attach *attach, pid_t tid, bool *changed)
{
	if (is_open(attach, table_get(&attach->settled, (uint64_t)tid)))
		return NULL;
	wait_for_first_run(tid);
	gather_evidence(attach);

	uint32_t marker = table_get(&attach->evidence, (uint64_t)tid);

	if (is_open(attach, marker / 2) && marker % 2) {
		table_put(&attach->settled, (uint64_t)tid, marker / 2);
		return NULL;
	}
	*changed = true;
	if (!is_open(attach, marker / 2))
		return open_thread(attach, tid);

	struct attachment *parent = &attach->attachments.items[marker / 2];

	attach->attacher->close(attach->attacher->context, parent->tid);
	close_markers(parent);
	parent->closed = true;
	return NULL;
}

static struct sift_error *attach_with_markers(const struct target *target,
					      const struct attacher *attacher)
{
	scoped(attach) struct attach attach = {.attacher = attacher};
	const struct attr attr = marker_attr();
	bool changed = true;

	proc_online_cpus(&attach.cpus);
	vec_each(cpu, &attach.cpus) {
		vec_push(&attach.rings, (struct ring){});
		TRY(ring_open(&vec_last(&attach.rings), (int)*cpu, MARKER_RING_PAGES, &attr.is));
	}
	for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
		scoped(memory) u32_vec tids = {};

		/* A clone that began before its parent was attached has time to show up. */
		usleep(pass ? 2000 : 0);
		target_threads(target, &tids);
		changed = false;
		vec_each(tid, &tids)
			TRY(settle(&attach, (pid_t)*tid, &changed));
	}
	if (changed || attach.lost_evidence)
		remark(&target->options->remarks,
		       "the target makes threads so fast that some born while attaching may be "
		       "missed "
		       "or counted twice");
	return NULL;
}

static bool has_newcomer(const u32_vec *before, const u32_vec *after)
{
	size_t at = 0;

	vec_each(tid, after) {
		while (at < before->count && before->items[at] < *tid)
			at++;
		if (at == before->count || before->items[at] != *tid)
			return true;
	}
	return false;
}

struct sift_error *attach_to_threads(const struct target *target, const struct attacher *attacher)
{
	scoped(memory) u32_vec before = {};
	scoped(memory) u32_vec after = {};

	target_threads(target, &before);
	vec_each(tid, &before)
		TRY(attacher->open(attacher->context, (pid_t)*tid));
	if (target->options->no_inherit)
		return NULL;
	usleep(1000);
	target_threads(target, &after);
	if (!has_newcomer(&before, &after))
		return NULL;
	vec_each(tid, &before)
		attacher->close(attacher->context, (pid_t)*tid);
	return attach_with_markers(target, attacher);
}
