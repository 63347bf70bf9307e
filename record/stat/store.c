#include "record/stat/store.h"

#include "base/cleanup.h"
#include "record/stat/aggregation.h"
#include "record/stat/metrics.h"

#define CPU_MAP_IS_LIST 0
/* A record's size has 16 bits. */
#define MOST_THREADS                                                                               \
	((UINT16_MAX - sizeof(struct thread_map_record)) / sizeof(struct thread_map_entry))

/* They are made up, as a total may be of several counters, or of none. */
static uint64_t id_of(size_t event)
{
	return event + 1;
}

static void add_update(struct bytes *records, size_t event, enum event_update subtype,
		       const void *data, size_t size)
{
	const struct event_update_record record = {
		{.type = RECORD_EVENT_UPDATE}, subtype, id_of(event)};
	const size_t start = bytes_begin_record(records, &record.header, sizeof(record));

	bytes_add(records, data, size);
	bytes_end_record(records, start);
}

static struct sift_error *describe_event(struct count_store *store, size_t index)
{
	const struct event_spec *spec = &store->counts->events->items[index];
	const char *unit = event_is_clock(spec) ? "msec" : spec->unit;
	const double scale = event_is_clock(spec) ? 1e-6 : spec->scale;
	struct meta *meta = &store->counts->host;
	struct attr attr = spec->attr;
	struct event *event;

	attr.is.sample_type = PERF_SAMPLE_IDENTIFIER;
	TRY(meta_add_event(meta, &attr, &event));
	TRY(meta_add_id(meta, event, id_of(index)));
	if (unit)
		add_update(&store->records, index, UPDATE_UNIT, unit, strlen(unit) + 1);
	if (scale != 1)
		add_update(&store->records, index, UPDATE_SCALE, &scale, sizeof(scale));
	return event_set_name(event, spec->name, SIZE_MAX);
}

/* The spots are all CPUs or all threads. The other map then has one entry, which is -1. */
static void add_maps(struct bytes *records, const struct counts *counts)
{
	const bool on_cpus = counts->spots.items->cpu >= 0;
	const struct thread_map_record threads = {{.type = RECORD_THREAD_MAP},
						  on_cpus ? 1 : counts->spots.count};
	const uint16_t cpus[] = {CPU_MAP_IS_LIST, on_cpus ? (uint16_t)counts->spots.count : 1};
	size_t start = bytes_begin_record(records, &threads.header, sizeof(threads));

	for (size_t i = 0; i < threads.count; i++) {
		struct thread_map_entry entry = {(uint64_t)counts->spots.items[i].tid};

		snprintf(entry.comm, sizeof(entry.comm), "%s", counts->spots.items[i].comm ?: "");
		bytes_add(records, &entry, sizeof(entry));
	}
	bytes_end_record(records, start);
	start = bytes_begin_record(records, &(struct record_header){RECORD_CPU_MAP},
				   sizeof(struct record_header));
	bytes_add(records, cpus, sizeof(cpus));
	for (size_t i = 0; i < cpus[1]; i++)
		bytes_add(records, &(uint16_t){(uint16_t)counts->spots.items[i].cpu},
			  sizeof(uint16_t));
	bytes_end_record(records, start);
}

static void add_settings(struct bytes *records, const struct stat_options *options)
{
	const uint64_t settings[][2] = {{STAT_SETTING_AGGREGATION,
					 (uint64_t)aggregation_kinds[options->aggregation].in_file},
					{STAT_SETTING_INTERVAL_MS, options->interval_ms},
					{STAT_SETTING_SCALE, !options->no_scale}};
	const size_t start = bytes_begin_record(
		records, &(struct record_header){RECORD_STAT_CONFIG}, sizeof(struct record_header));

	bytes_u64(records, ARRAY_SIZE(settings));
	bytes_add(records, settings, sizeof(settings));
	bytes_end_record(records, start);
}

struct sift_error *count_store_open(struct count_store *store, struct counts *counts)
{
	if (counts->spots.count > MOST_THREADS)
		return error_new("a recording holds the counts of %zu threads at most. Count whole "
				 "CPUs, with -a",
				 MOST_THREADS);
	store->counts = counts;
	TRY(destination_open(&store->destination, counts->options->recording));
	meta_set_feature(&counts->host, FEATURE_STAT);
	for (size_t i = 0; i < counts->events->count; i++)
		TRY(describe_event(store, i));
	add_maps(&store->records, counts);
	add_settings(&store->records, counts->options);
	return writer_open(&store->writer, store->destination.fd, &counts->host,
			   &(struct writer_options){.pipe_mode = store->destination.is_stream});
}

static void add_totals(struct count_store *store, size_t event)
{
	const struct counts *counts = store->counts;
	const struct event_spec *spec = &counts->events->items[event];

	for (size_t i = 0; !counts->unsupported.items[event] && i < counts->spots.count; i++) {
		const int cpu = counts->spots.items[i].cpu;
		const struct count *total =
			&counts->totals.items[i * counts->events->count + event];
		const struct stat_record record = {{RECORD_STAT, 0, sizeof(record)},
						   id_of(event),
						   (uint32_t)cpu,
						   cpu < 0 ? (uint32_t)i : 0,
						   total->value,
						   total->enabled_ns,
						   total->running_ns};

		if (cpu < 0 || event_spec_counts_on(spec, cpu))
			bytes_add(&store->records, &record, sizeof(record));
	}
}

struct sift_error *count_store_add(struct count_store *store, uint64_t since_start_ns)
{
	const struct stat_round_record round = {{RECORD_STAT_ROUND, 0, sizeof(round)},
						!store->counts->options->interval_ms,
						since_start_ns};

	for (size_t event = 0; event < store->counts->events->count; event++)
		add_totals(store, event);
	bytes_add(&store->records, &round, sizeof(round));
	TRY(bytes_check(&store->records));
	TRY(writer_write(&store->writer, store->records.data, store->records.size));
	store->records.size = 0;
	return store->rounds++ ? NULL : destination_commit(&store->destination, true);
}

struct sift_error *count_store_finish(struct count_store *store)
{
	return writer_finish(&store->writer);
}

void count_store_destroy(struct count_store *store)
{
	if (!store->counts)
		return;
	writer_destroy(&store->writer);
	destination_destroy(&store->destination);
	bytes_destroy(&store->records);
}
