/* What every recording begins with. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "record/sample/recorder.h"

struct sift_error *recorder_check_expirable(const struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		if (track->event->attr.is.sample_type & PERF_SAMPLE_READ)
			return error_usage("with :S, each sample weighs what was counted since the "
					   "one before, so none can expire. Leave it out, or use "
					   "'perfsift record' without --keep-last");
	return NULL;
}

static void open_account(struct recorder *recorder, struct track *track)
{
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	const struct sieve *sieve = &track->sieve;
	struct account *account = &track->account;
	uint32_t flags = (account->desc_flags & DESC_OWN_RING) |
			 (spec->filter ? sieve_engine_flags(sieve) : 0);

	account_destroy(account);
	account->desc_flags = flags | (spec->unwound_frames ? DESC_UNWOUND : 0);
	if (spec->filter && !event_spec_counts_hits(spec))
		account->desc_flags |= DESC_FILTERED_UNKNOWN;
	account->filter = spec->filter ? xstrdup(spec->filter) : NULL;
	for (size_t i = sieve->guards; i < sieve->filter.clauses.count; i++)
		vec_push(&account->clauses,
			 (struct clause){.text = xstrdup(sieve->filter.clauses.items[i])});
	account->measured = measure_settings(recorder, track);
}

/* Tells a reader each counter's CPU, which the samples of a task don't hold. */
static void index_counters(struct recorder *recorder)
{
	const size_t per_record = 1024;
	scoped(memory) VEC(struct id_index_entry) entries = {};

	vec_each(ring, &recorder->rings) {
		vec_each(feed, &ring->feeds) {
			const struct counter *counter = feed->counter;

			if (feed->is_listed)
				vec_push(&entries,
					 (struct id_index_entry){
						 counter->id,
						 (uint64_t)(ring - recorder->rings.items) -
							 feed->track->first_ring,
						 (uint64_t)counter->cpu, (uint64_t)counter->tid});
		}
	}
	for (size_t first = 0; first < entries.count; first += per_record) {
		struct id_index_record record = {{.type = RECORD_ID_INDEX},
						 MIN(per_record, entries.count - first)};
		size_t start = bytes_begin_record(&recorder->batch, &record.header, sizeof(record));

		bytes_add(&recorder->batch, entries.items + first,
			  record.count * sizeof(*entries.items));
		bytes_end_record(&recorder->batch, start);
	}
}

static void synthesize(struct recorder *recorder)
{
	const struct synthesis synthesis = recorder_synthesis(recorder);
	size_t start = recorder->batch.size;
	bool samples_kernel = false;

	vec_each(track, &recorder->tracks)
		samples_kernel |= !track->event->attr.is.exclude_kernel;
	if (samples_kernel) {
		modules_begin(&recorder->modules, clock_ns(recorder->options->clock));
		synthesize_kernel(&synthesis, !recorder->options->no_bpf_events);
	}
	synthesize_tasks(&synthesis, &recorder->target, &recorder->family);
	if (synthesis.side_band->attr.is.cgroup && !(synthesis.left_out & SYNTHESIZE_CGROUPS))
		synthesize_cgroups(&synthesis);
	recorder_take_in(recorder, recorder->rings.items, start);
	bytes_add_mark(&recorder->batch, RECORD_FINISHED_INIT);
}

void recorder_open_accounts(struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		open_account(recorder, track);
}

void recorder_describe_start(struct recorder *recorder)
{
	index_counters(recorder);
	synthesize(recorder);
}

struct sift_error *recorder_pass_start(struct recorder *recorder)
{
	if (!recorder->refinery)
		TRY(output_open_refinery(recorder));
	if (recorder->refinery || record_rolls(recorder->options))
		output_end_round(recorder);
	output_pass_on(recorder, false);
	return NULL;
}
