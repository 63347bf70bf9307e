/* `stat report`: the records of `stat record`, ours or perf's, are credited as counters would be.
 */
#include <math.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/reader.h"
#include "record/stat/aggregation.h"
#include "record/stat/print.h"

/* No real recording comes near this. */
#define MOST_TOTALS (4 * MIB)

struct recount {
	struct stat_options *options;
	struct reader reader;
	struct counts counts;
	struct stat_printer printer;
	VEC(struct thread_map_entry) threads;
	VEC(struct stat_record) round;
	uint64_t since_start_ns;
	bool has_rounds;
};

static void recount_destroy(struct recount *recount)
{
	stat_printer_destroy(&recount->printer);
	counts_destroy(&recount->counts);
	reader_destroy(&recount->reader);
	vec_free(&recount->threads);
	vec_free(&recount->round);
}

/* To be freed. */
static char *harmless(const char *text, size_t room)
{
	scoped(out) struct out safe = {};

	out_safe(&safe, text, strnlen(text, room));
	return xstrdup(out_text(&safe));
}

/* NULL for an id that no event has, or one that came too late. */
static struct event_spec *spec_of(struct recount *recount, uint64_t id)
{
	const struct meta *meta = &recount->reader.meta;
	const struct event *event = meta_event_by_id(meta, id);
	event_specs *specs = &recount->options->events;

	while (!recount->has_rounds && specs->count < meta->events.count)
		event_specs_add(specs, 0, 0);
	return event && event->index < specs->count ? &specs->items[event->index] : NULL;
}

static void take_update(struct recount *recount, const struct record_header *header)
{
	const struct event_update_record *update = record_as(event_update, header);
	const size_t size = header->size - sizeof(*update);
	struct event_spec *spec = spec_of(recount, update->id);
	double scale;

	if (spec && update->subtype == UPDATE_UNIT && !spec->unit)
		spec->unit = harmless(update->data, size);
	if (spec && update->subtype == UPDATE_SCALE && size >= sizeof(scale)) {
		memcpy(&scale, update->data, sizeof(scale));
		spec->scale = isfinite(scale) ? scale : 1;
	}
}

static void take_threads(struct recount *recount, struct cursor body)
{
	for (uint64_t left = cursor_u64(&body);
	     left && cursor_left(&body) >= sizeof(*recount->threads.items); left--)
		vec_push(&recount->threads, *(const struct thread_map_entry *)cursor_take(
						    &body, sizeof(*recount->threads.items)));
}

/* The user's own aggregation wins. */
static void take_settings(struct recount *recount, struct cursor body)
{
	struct stat_options *options = recount->options;

	for (uint64_t left = cursor_u64(&body); left && !body.overrun && !recount->has_rounds;
	     left--) {
		const uint64_t setting = cursor_u64(&body), value = cursor_u64(&body);

		options->no_scale |= setting == STAT_SETTING_SCALE && !value;
		if (setting == STAT_SETTING_INTERVAL_MS)
			options->interval_ms = value;
		for (enum aggregation each = 0;
		     setting == STAT_SETTING_AGGREGATION && each < AGGREGATIONS; each++)
			if (!options->aggregation && each != AGGREGATE_CLUSTER &&
			    (uint64_t)aggregation_kinds[each].in_file == value)
				options->aggregation = each;
	}
}

/* The first round shows where each event counts. One that has no totals was not supported. */
static struct sift_error *lay_out(struct recount *recount)
{
	struct counts *counts = &recount->counts;

	spec_of(recount, 0);
	vec_each(event, &recount->reader.meta.events) {
		struct event_spec *spec = &counts->events->items[(*event)->index];

		spec->attr = (*event)->attr;
		spec->name = harmless((*event)->name, SIZE_MAX);
		spec->tool = equal(spec->name, tool_event_names[TOOL_DURATION]) ? TOOL_DURATION
										: TOOL_NOT;
		vec_push(&counts->unsupported, true);
	}
	vec_each(total, &recount->round) {
		struct event_spec *spec = spec_of(recount, total->id);

		counts->unsupported.items[spec - counts->events->items] = false;
		spec->has_cpus = total->cpu != ANY_CPU;
		vec_push(&spec->cpus, total->cpu);
	}
	TRY(meta_copy(&counts->host, &recount->reader.meta));
	counts_lay_out(counts);
	recount->has_rounds = true;
	return NULL;
}

static struct sift_error *credit(struct recount *recount, const struct stat_record *total)
{
	struct counts *counts = &recount->counts;
	const struct thread_map_entry *thread = total->thread < recount->threads.count
							? &recount->threads.items[total->thread]
							: NULL;
	scoped(memory) char *comm = thread ? xstrndup(thread->comm, sizeof(thread->comm)) : NULL;
	const uint32_t event = (uint32_t)(spec_of(recount, total->id) - counts->events->items);
	const uint32_t spot =
		counts_spot(counts, (int)total->cpu, thread ? (pid_t)thread->tid : -1, comm);

	counts_credit(
		counts, spot, 0, event,
		count_since((struct count){total->value, total->enabled_ns, total->running_ns},
			    counts->totals.items[spot * counts->events->count + event]));
	return counts->totals.count > MOST_TOTALS
		       ? error_damaged("it has counts of too many CPUs or threads")
		       : NULL;
}

static void print_totals(struct recount *recount)
{
	struct cursor words = meta_feature(&recount->reader.meta, FEATURE_CMDLINE);
	scoped(out) struct out title = {};

	for (uint32_t left = cursor_u32(&words); left && !words.overrun; left--)
		out_printf(&title, "%c%s", title.size ? ' ' : '\'', cursor_string(&words));
	out_str(&title, title.size ? "'" : "''");
	stat_print_totals(&recount->printer, out_text(&title), NULL);
}

static struct sift_error *end_round(struct recount *recount, bool is_final, uint64_t since_start_ns)
{
	if (!recount->has_rounds)
		TRY(lay_out(recount));
	vec_each(total, &recount->round)
		TRY(credit(recount, total));
	recount->round.count = 0;
	TRY(aggregation_check(&recount->counts));
	counts_end_run(&recount->counts, excess(since_start_ns, recount->since_start_ns));
	recount->since_start_ns = since_start_ns;
	if (!recount->counts.spots.count)
		return NULL;
	if (is_final)
		print_totals(recount);
	else
		stat_print_interval(&recount->printer, since_start_ns);
	counts_forget(&recount->counts);
	return NULL;
}

static struct sift_error *take_record(struct recount *recount, const struct record_header *header)
{
	const struct cursor body = cursor_over(header + 1, header->size - sizeof(*header));

	if (header->type == RECORD_EVENT_UPDATE)
		take_update(recount, header);
	else if (header->type == RECORD_THREAD_MAP)
		take_threads(recount, body);
	else if (header->type == RECORD_STAT_CONFIG)
		take_settings(recount, body);
	else if (header->type == RECORD_STAT && header->size >= sizeof(struct stat_record) &&
		 spec_of(recount, record_as(stat, header)->id))
		vec_push(&recount->round, *record_as(stat, header));
	else if (header->type == RECORD_STAT_ROUND &&
		 header->size >= sizeof(struct stat_round_record))
		return end_round(recount, record_as(stat_round, header)->is_final,
				 record_as(stat_round, header)->since_start_ns);
	return NULL;
}

static struct sift_error *read_all(struct recount *recount, const char *path)
{
	const struct record *record;

	TRY(reader_open(&recount->reader, path, &(struct reader_options){}));
	for (;;) {
		TRY(reader_next(&recount->reader, &record));
		if (!record)
			break;
		TRY(take_record(recount, record->header));
	}
	TRY(reader_damage(&recount->reader));
	return recount->counts.spots.count ? NULL
					   : error_new("it has no counts of 'stat record'. Samples "
						       "are for 'perfsift report'");
}

struct sift_error *stat_report(struct stat_options *options, const char *path)
{
	scoped(recount) struct recount recount = {options, .counts = {options, &options->events}};

	recount.printer = (struct stat_printer){options, &recount.counts};
	out_open(&recount.printer.out, options->output_fd);

	struct sift_error *error = read_all(&recount, path);
	scoped(error) struct sift_error *unwritten = out_finish(&recount.printer.out);

	return error ? error_context(error, "%s", equal(path, "-") ? "stdin" : path)
		     : take(unwritten);
}
