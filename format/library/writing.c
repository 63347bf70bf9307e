#include "format/library/perfsift.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "format/extension.h"
#include "format/library/sized.h"
#include "format/limits.h"
#include "format/sample.h"
#include "format/writer.h"

#define BATCH_BYTES MIB
#define MAX_TEXT_BYTES 30000
#define MAX_CALLCHAIN 8000
#define SAMPLED_FIELDS                                                                             \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct sampled_fields {
	struct record_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, addr;
	uint32_t cpu, reserved;
	uint64_t period;
} PACKED;

struct sift_writer {
	struct sift_writer_options options;
	int fd;
	struct meta meta;
	struct ledger ledger;
	struct writer inner;
	struct bytes batch;
	bool started, finished;
};

static enum encoding encoding_of(const struct sift_writer *writer)
{
	return (enum encoding)writer->options.encoding;
}

struct sift_error *sift_writer_open(int fd, const struct sift_writer_options *options,
				    struct sift_writer **writer)
{
	struct sift_writer_options chosen = {};

	*writer = NULL;
	if (options)
		TRY(SIZED_TAKE(chosen, options));
	if (chosen.encoding > SIFT_MISC_FLAG)
		return error_usage("there is no encoding %u", chosen.encoding);
	if (chosen.zstd_level < 0 || chosen.zstd_level > ZSTD_maxCLevel())
		return error_usage("zstd levels go from 1 to %d", ZSTD_maxCLevel());
	if (!(*writer = calloc(1, sizeof(**writer))))
		return error_no_memory();
	(*writer)->options = chosen;
	(*writer)->fd = fd;
	return NULL;
}

static struct sift_error *check_text(const char *text, const char *what)
{
	if (!text || strlen(text) > MAX_TEXT_BYTES)
		return error_usage("%s is missing, or longer than %d bytes", what, MAX_TEXT_BYTES);
	return NULL;
}

static struct sift_error *set_filter(struct account *account, const char *filter)
{
	if (!vec_try_push(&account->clauses, (struct clause){}) ||
	    !(account->clauses.items[0].text = strdup(filter)) ||
	    !(account->filter = strdup(filter)))
		return error_no_memory();
	return NULL;
}

struct sift_error *sift_writer_add_event(struct sift_writer *writer, const struct sift_event *event)
{
	struct sift_event given = {};
	struct event *added;

	TRY(SIZED_TAKE(given, event));
	TRY(check_text(given.name, "the event's name"));
	TRY(check_text(given.filter ?: "", "the filter"));
	if (writer->started)
		return error_usage("add the events before any record");

	const struct attr attr = {
		.is = {.type = given.type,
		       .config = given.config,
		       .sample_period = 1,
		       .sample_type =
			       SAMPLED_FIELDS | (given.has_callchains ? PERF_SAMPLE_CALLCHAIN : 0),
		       .read_format = FORMAT_LOST,
		       .sample_id_all = 1}};

	TRY(meta_add_event(&writer->meta, &attr, &added));
	TRY(ledger_track_events(&writer->ledger, &writer->meta));
	TRY(meta_add_id(&writer->meta, added, added->index + 1));
	TRY(event_set_name(added, given.name, strlen(given.name) + 1));

	struct account *account = &writer->ledger.accounts.items[added->index];

	account->desc_flags = DESC_OWN_RING;
	account->totals_flags = TOTALS_HAS_LOST;
	return given.filter ? set_filter(account, given.filter) : NULL;
}

static struct sift_error *write_batch(struct sift_writer *writer)
{
	TRY(bytes_check(&writer->batch));
	TRY(writer_write(&writer->inner, writer->batch.data, writer->batch.size));
	writer->batch.size = 0;
	return NULL;
}

/* Gets ready for one more record of an event. */
static struct sift_error *prepare(struct sift_writer *writer, uint32_t event)
{
	if (writer->finished)
		return error_usage("the recording is already finished");
	if (event >= writer->ledger.accounts.count)
		return error_usage("there is no event %u. Add it first", event);
	if (writer->started)
		return writer->batch.size >= BATCH_BYTES ? write_batch(writer) : NULL;
	/* A writer that fails to start takes nothing more. */
	writer->started = writer->finished = true;
	TRY(writer_open(&writer->inner, writer->fd, &writer->meta,
			&(struct writer_options){.pipe_mode = writer->options.pipe_mode,
						 .zstd_level = (int)writer->options.zstd_level}));
	writer->finished = false;
	vec_each(each, &writer->meta.events)
		extension_add_description(&writer->batch, encoding_of(writer), *each,
					  &writer->ledger.accounts.items[(*each)->index]);
	return NULL;
}

/* `text` may be NULL. */
static struct sift_error *add_with_trailer(struct sift_writer *writer, uint32_t event,
					   const struct record_header *fixed, size_t size,
					   const char *text, struct sample trailer)
{
	TRY(prepare(writer, event));

	size_t start = bytes_begin_record(&writer->batch, fixed, size);

	if (text)
		bytes_text(&writer->batch, text);
	trailer.id = event + 1;
	trailer_end_record(&writer->batch, start, &writer->meta.events.items[event]->attr.is,
			   &trailer);
	return bytes_check(&writer->batch);
}

struct sift_error *sift_writer_add_comm(struct sift_writer *writer, uint64_t time_ns, uint32_t pid,
					uint32_t tid, const char *comm)
{
	const struct comm_record record = {{.type = RECORD_COMM}, pid, tid};

	TRY(check_text(comm, "the task's name"));
	return add_with_trailer(writer, 0, &record.header, sizeof(record), comm,
				(struct sample){.pid = pid, .tid = tid, .time = time_ns});
}

struct sift_error *sift_writer_add_map(struct sift_writer *writer, const struct sift_map *map)
{
	struct sift_map given = {};

	TRY(SIZED_TAKE(given, map));
	TRY(check_text(given.path, "the map's path"));

	const uint32_t pid = (uint32_t)given.pid;
	const struct mmap2_record record = {.header = {.type = RECORD_MMAP2, .misc = MODE_USER},
					    .pid = pid,
					    .tid = pid,
					    .start = given.start,
					    .length = given.length,
					    .offset = given.offset,
					    .protection = PROT_READ | PROT_EXEC,
					    .flags = MAP_PRIVATE};

	return add_with_trailer(writer, 0, &record.header, sizeof(record), given.path,
				(struct sample){.pid = pid, .tid = pid, .time = given.time_ns});
}

struct sift_error *sift_writer_add_sample(struct sift_writer *writer, uint32_t event,
					  const struct sift_sample *sample)
{
	struct sift_sample given = {};

	TRY(SIZED_TAKE(given, sample));
	TRY(prepare(writer, event));

	const struct event *inner = writer->meta.events.items[event];
	const bool has_callchains = inner->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN;

	if (given.callchain_count > (has_callchains ? MAX_CALLCHAIN : 0))
		return error_usage("a call chain needs has_callchains, and %d entries at most",
				   MAX_CALLCHAIN);

	const struct sampled_fields fields = {
		.header = {RECORD_SAMPLE, given.in_kernel ? MODE_KERNEL : MODE_USER},
		.id = event + 1,
		.ip = given.ip,
		.pid = given.pid,
		.tid = given.tid,
		.time = given.time_ns,
		.addr = given.addr,
		.cpu = given.cpu,
		.period = given.period};
	size_t start = bytes_begin_record(&writer->batch, &fields.header, sizeof(fields));

	if (has_callchains)
		bytes_u64(&writer->batch, given.callchain_count);
	if (given.callchain_count)
		bytes_add(&writer->batch, given.callchain,
			  given.callchain_count * sizeof(uint64_t));
	bytes_end_record(&writer->batch, start);
	ledger_add_sample(&writer->ledger, inner, given.period);
	return bytes_check(&writer->batch);
}

struct sift_error *sift_writer_add_filtered(struct sift_writer *writer, uint32_t event,
					    const struct sift_drops *drops)
{
	struct sift_drops given = {};

	TRY(SIZED_TAKE(given, drops));
	TRY(prepare(writer, event));

	struct account *account = &writer->ledger.accounts.items[event];
	const struct filtered_record record = {.id = event + 1,
					       .time = given.time_ns,
					       .cpu = given.cpu,
					       .clause = account->filter ? 0 : UNKNOWN_CLAUSE,
					       .count = given.count,
					       .period = given.period};

	account_add_filtered(account, &record);
	extension_add_filtered(&writer->batch, encoding_of(writer), &record);
	return bytes_check(&writer->batch);
}

struct sift_error *sift_writer_add_lost(struct sift_writer *writer, uint32_t event,
					const struct sift_drops *drops)
{
	struct sift_drops given = {};

	TRY(SIZED_TAKE(given, drops));

	const struct lost_record record = {{.type = RECORD_LOST}, event + 1, given.count};

	TRY(add_with_trailer(writer, event, &record.header, sizeof(record), NULL,
			     (struct sample){.time = given.time_ns, .cpu = given.cpu}));
	writer->ledger.accounts.items[event].total_lost += given.count;
	return NULL;
}

struct sift_error *sift_writer_flush(struct sift_writer *writer)
{
	const struct record_header round = {RECORD_FINISHED_ROUND, 0, sizeof(round)};

	TRY(prepare(writer, 0));
	bytes_add(&writer->batch, &round, sizeof(round));
	return write_batch(writer);
}

struct sift_error *sift_writer_finish(struct sift_writer *writer)
{
	TRY(prepare(writer, 0));
	writer->finished = true;
	vec_each(event, &writer->meta.events) {
		struct account *account = &writer->ledger.accounts.items[(*event)->index];

		account->total_filtered = account->filtered;
		extension_add_closing_loss(&writer->batch, *event, account->total_lost);
		extension_add_totals(&writer->batch, encoding_of(writer), *event, account);
	}
	TRY(write_batch(writer));
	return writer_finish(&writer->inner);
}

void sift_writer_close(struct sift_writer *writer)
{
	if (!writer)
		return;
	writer_destroy(&writer->inner);
	bytes_destroy(&writer->batch);
	ledger_destroy(&writer->ledger);
	meta_destroy(&writer->meta);
	free(writer);
}
