#include "replay/rewrite/live_replay.h"

#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/cpus.h"
#include "format/body.h"
#include "replay/describer.h"
#include "replay/judge.h"
#include "replay/rewrite/renewal.h"

/* More would only take the CPUs from what is being measured. */
#define MOST_WORKERS 16
#define SAMPLES_PER_STEP 128
/* So much growth is never worth loading all again: in binaries, and in binaries_bulk(). */
#define TOLERATED_BINARIES 2000
#define TOLERATED_BULK 500000
/* What fills the limit in less time than this is in use, and not left over. */
#define SHORTEST_GENERATION_NS (30 * NS_PER_S)
/* A file that was being written when it was wanted may be there now. */
#define SEARCH_AGAIN_NS NS_PER_S

/* A record that waits for its turn. */
struct pending {
	uint64_t time, arrival;
	const struct record_header *header; /* of the side band, a copy that is ours */
	struct round *round;		    /* of a sample */
	size_t outcome;
};

struct hand {
	struct worker worker;
	struct rewriter rewriter;
	struct bytes rewritten;
	VEC(struct judge *) judges; /* by event; NULL until one is needed */
};

/* Of a sample in the batch. */
struct result {
	struct pending sample;
	const struct hand *hand;
	size_t offset; /* in what that has rewritten; or NOT_REWRITTEN */
	uint32_t clause;
};

struct live_replay {
	const struct treatments *treatments;
	struct remarks remarks;
	struct symbol_options symbols;
	struct recording recording;
	struct crew *crew;
	struct hand **hands; /* each is made by its own thread */
	struct machine machine;
	VEC(struct findings) findings; /* by event, of the hands that were dismissed */

	VEC(struct pending) pending;
	uint64_t arrivals, latest, latest_sample; /* of all that has been pending */
	struct batch batch;
	VEC(struct result) results;

	size_t most_binaries, most_bulk;
	uint64_t renewed_ns, searched_ns;
};

struct live_replay *live_replay_new(const struct treatments *treatments,
				    const struct remarks *remarks)
{
	const struct meta *meta = &treatments->raw;
	struct live_replay *replay = xnew(struct live_replay);
	struct origin origin = describer_origin(meta);
	struct utsname here = {};

	*replay = (struct live_replay){.treatments = treatments,
				       .remarks = *remarks,
				       .symbols = {.is_live = true, .skips_debug_info = true},
				       .crew = crew_new((uint32_t)MIN(usable_cpus(), MOST_WORKERS)),
				       .most_binaries = TOLERATED_BINARIES,
				       .most_bulk = TOLERATED_BULK,
				       .renewed_ns = clock_ns(CLOCK_MONOTONIC)};
	if (!replay->crew)
		out_of_memory();
	replay->hands = xcalloc(crew_size(replay->crew), sizeof(*replay->hands));
	vec_each(event, &treatments->events) {
		/* Only that term sees inlined calls. */
		if (event->filter && event->filter->late_kinds & KIND_BIT(TERM_STACK))
			replay->symbols.skips_debug_info = false;
		replay->batch.shares_jit_clock |=
			event->raw.is.use_clockid && event->raw.is.clockid == CLOCK_MONOTONIC;
	}
	vec_extend(&replay->findings, treatments->events.count);
	uname(&here);
	replay->recording.unwinder = architecture_find(
		meta->has_feature[FEATURE_ARCH] ? meta_string(meta, FEATURE_ARCH) : here.machine);
	replay->batch.recording = &replay->recording;
	machine_open(&replay->machine,
		     binaries_new(&replay->symbols, replay->crew, &replay->remarks), meta, 0);
	origin.owner = geteuid();
	origin.is_rolling = true;
	/* Whoever would fetch one may be waiting for us. */
	origin.fetches_jvm_maps = false;
	replay->machine.origin = binaries_add_origin(replay->machine.binaries, &origin);
	return replay;
}

static struct hand *hand_of(struct live_replay *replay, uint32_t index)
{
	if (replay->hands[index])
		return replay->hands[index];

	struct hand *hand = replay->hands[index] = xnew(struct hand);

	hand->worker.index = index;
	resolver_open(&hand->worker.resolver);
	return hand;
}

/* With them goes all that they remember of the binaries. */
static void dismiss_hands(struct live_replay *replay)
{
	for (uint32_t i = 0; i < crew_size(replay->crew); i++) {
		scoped(memory) struct hand *hand = take(replay->hands[i]);

		if (!hand)
			continue;
		for (size_t event = 0; event < hand->judges.count; event++) {
			struct judge *judge = hand->judges.items[event];

			if (judge)
				findings_add(&replay->findings.items[event], judge_findings(judge));
			judge_free(judge);
		}
		vec_free(&hand->judges);
		worker_destroy(&hand->worker);
		rewriter_destroy(&hand->rewriter);
		bytes_destroy(&hand->rewritten);
	}
}

static struct judge *judge_of(struct hand *hand, const struct filter *filter, uint32_t event)
{
	vec_extend(&hand->judges, event + 1);
	if (!hand->judges.items[event])
		hand->judges.items[event] = judge_new(filter);
	return hand->judges.items[event];
}

/* A filter is shown the sample that a reader will find, so that the two can't disagree. */
static void refine(const struct treatments *treatments, struct hand *hand, const struct hit *hit,
		   struct result *result)
{
	const struct refinery_event *treatment = &treatments->events.items[hit->event->index];
	const struct event *event = treatments->written.events.items[hit->event->index];
	struct bytes *out = &hand->rewritten;
	const size_t start = out->size;

	if (treatment_unwinds(treatment, hit->header, &hit->sample))
		rewrite_unwinding(&hand->rewriter, hit,
				  &(struct rewriting){&event->attr.is, treatment->unwound_frames,
						      UNWOUND_IN_RECORDER},
				  out);
	else if (treatment->unwound_frames)
		rewrite_plainly(hit->header, &hit->sample, &event->attr.is, out);
	if (out->failed)
		out_of_memory();
	if (treatment->filter) {
		struct hit written = *hit;

		if (out->size > start)
			written.header = (const struct record_header *)(out->data + start);
		written.event = event;
		written.is_unwound = unwound_by(written.header) != UNWOUND_NOT;
		sample_decode(&written.sample, &event->attr.is, written.header);
		result->clause =
			judge_hit(judge_of(hand, treatment->filter, event->index), &written, true);
	}
	if (filter_drops(result->clause))
		out->size = start;
	result->hand = hand;
	result->offset = out->size > start ? start : NOT_REWRITTEN;
}

static void refine_some(void *context, size_t step, uint32_t worker)
{
	struct live_replay *replay = context;
	struct hand *hand = hand_of(replay, worker);
	const size_t end = MIN((step + 1) * SAMPLES_PER_STEP, replay->results.count);
	struct hit hit = {};

	for (size_t i = step * SAMPLES_PER_STEP; i < end; i++) {
		worker_open_hit(&hand->worker, &replay->batch, i, &hit);
		refine(replay->treatments, hand, &hit, &replay->results.items[i]);
	}
}

static void hand_back(const struct result *result)
{
	struct round *round = result->sample.round;
	struct outcome *outcome = &round->outcomes.items[result->sample.outcome];

	round->waiting--;
	outcome->clause = result->clause;
	if (result->offset == NOT_REWRITTEN)
		return;

	const struct record_header *header =
		(const struct record_header *)(result->hand->rewritten.data + result->offset);

	outcome->offset = round->rewritten.size;
	bytes_add(&round->rewritten, header, header->size);
}

static void work_on_batch(struct live_replay *replay)
{
	struct batch *batch = &replay->batch;

	batch->closed_ns = clock_ns(CLOCK_MONOTONIC);
	if (batch->closed_ns - replay->searched_ns >= SEARCH_AGAIN_NS) {
		replay->searched_ns = batch->closed_ns;
		if (binaries_forget_missing(replay->machine.binaries))
			dismiss_hands(replay);
	}
	binaries_roll(replay->machine.binaries, replay->results.items->sample.time);
	crew_each(replay->crew, (replay->results.count + SAMPLES_PER_STEP - 1) / SAMPLES_PER_STEP,
		  refine_some, replay);
	vec_each(result, &replay->results)
		hand_back(result);
	for (uint32_t i = 0; i < crew_size(replay->crew); i++)
		if (replay->hands[i])
			replay->hands[i]->rewritten.size = 0;
	vec_each(scene, &batch->scenes)
		scene_destroy(scene);
	batch->first_number += batch->samples.count;
	batch->scenes.count = batch->samples.count = replay->results.count = 0;
}

static void add_to_batch(struct live_replay *replay, const struct pending *pending,
			 struct sample *sample)
{
	const struct event *event = meta_event_of(&replay->treatments->raw, pending->header, false);
	struct machine *machine = &replay->machine;
	struct batch *batch = &replay->batch;

	sample_decode(sample, &event->attr.is, pending->header);

	struct thread *thread = machine_thread(machine, sample->pid, sample->tid);

	if (thread->scene >= batch->scenes.count ||
	    !machine_looks_like(machine, thread, NULL, &batch->scenes.items[thread->scene])) {
		thread->scene = (uint32_t)batch->scenes.count;
		vec_push(&batch->scenes, machine_scene(machine, thread, NULL));
	}
	vec_push(&batch->samples, (struct batched){pending->header, event, event, sample->period,
						   thread->scene, .is_chosen_task = true});
	vec_push(&replay->results, (struct result){*pending, .clause = FILTER_KEPT});
}

static void apply(struct live_replay *replay, const struct record_header *header, uint64_t time)
{
	machine_update(&replay->machine, &(struct record){header, .sample.time = time});
}

static void renew_if_grown(struct live_replay *replay)
{
	struct binaries *old = replay->machine.binaries;
	const bool is_bulky =
		binaries_bulk(old) + replay->machine.identities.by_inode.count > replay->most_bulk;

	if (!is_bulky && binaries_count(old) <= replay->most_binaries)
		return;

	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct binaries *binaries = binaries_new(&replay->symbols, replay->crew, &replay->remarks);

	dismiss_hands(replay);
	machine_renew(&replay->machine, binaries);
	binaries_free(old);
	if (is_bulky && now - replay->renewed_ns < SHORTEST_GENERATION_NS)
		replay->most_bulk *= 2;
	replay->most_bulk = MAX(replay->most_bulk, 2 * binaries_bulk(binaries));
	replay->most_binaries = 2 * binaries_count(binaries) + TOLERATED_BINARIES;
	replay->renewed_ns = now;
}

COMPARISON(by_time, struct pending)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

static void release_until(struct live_replay *replay, uint64_t time)
{
	vec_sort(&replay->pending, by_time);

	const size_t count = vec_count_up_to(&replay->pending, time, time);
	struct pending *const pending = replay->pending.items;
	struct sample sample = {};

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		if (pending[i].round) {
			add_to_batch(replay, &pending[i], &sample);
			continue;
		}
		apply(replay, pending[i].header, pending[i].time);
		free((void *)pending[i].header);
	}
	replay->pending.count -= count;
	memmove(pending, pending + count, replay->pending.count * sizeof(*pending));
	if (replay->results.count)
		work_on_batch(replay);
	renew_if_grown(replay);
}

static void hold_back(struct live_replay *replay, struct pending pending)
{
	pending.arrival = replay->arrivals++;
	replay->latest = MAX(replay->latest, pending.time);
	vec_push(&replay->pending, pending);
}

static void take_sample(struct live_replay *replay, struct round *round,
			const struct record_header *header, struct sample *sample)
{
	const struct event *event = meta_event_of(&replay->treatments->raw, header, false);
	const struct refinery_event *treatment =
		event ? &replay->treatments->events.items[event->index] : NULL;

	if (!treatment || (!treatment->filter && unwound_by(header) != UNWOUND_NOT) ||
	    !sample_decode(sample, &event->attr.is, header) ||
	    (!treatment->filter && !treatment_unwinds(treatment, header, sample)))
		return;
	hold_back(replay, (struct pending){sample->time, 0, header, round, round->outcomes.count});
	replay->latest_sample = MAX(replay->latest_sample, sample->time);
	vec_push(&round->outcomes, (struct outcome){header, NOT_REWRITTEN, FILTER_KEPT});
	round->waiting++;
}

/*
 * Each file of a recording starts by describing all processes. A fork that is made up for one that
 * we know would part its first thread from the others.
 */
static bool is_told_again(struct machine *machine, const struct record_header *header)
{
	const struct task_record *fork = record_as(task, header);

	return header->type == RECORD_FORK &&
	       machine_thread(machine, fork->pid, fork->tid)->space->maps.root;
}

static void take_other(struct live_replay *replay, const struct record_header *header)
{
	struct sample trailer;

	switch (header->type) {
	case RECORD_MAP_IDENTITY:
		trailer.time = record_as(map_identity, header)->time;
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
	case RECORD_KSYMBOL:
		trailer_decode(&trailer,
			       &meta_event_of(&replay->treatments->raw, header, false)->attr.is,
			       header);
		break;
	default:
		return;
	}
	if (trailer.time && trailer.time != NO_TIME)
		hold_back(replay, (struct pending){trailer.time, 0,
						   memcpy(xreallocarray(NULL, header->size, 1),
							  header, header->size)});
	else if (!is_told_again(&replay->machine, header))
		apply(replay, header, trailer.time);
}

void live_replay_add(struct live_replay *replay, struct round *round)
{
	const uint64_t final = replay->latest;
	struct sample sample = {};

	records_each(header, round->in.data, round->in.failed ? 0 : round->in.size)
		if (header->type == RECORD_SAMPLE)
			take_sample(replay, round, header, &sample);
		else
			take_other(replay, body_unwrap((struct record_header *)header) ?: header);
	release_until(replay, final);
}

void live_replay_flush(struct live_replay *replay)
{
	/* Side band that is later than these may be later than the next round's too. */
	release_until(replay, replay->latest_sample);
}

void live_replay_tell_findings(struct live_replay *replay)
{
	const struct treatments *treatments = replay->treatments;
	size_t filters = 0;

	dismiss_hands(replay);
	vec_each(event, &treatments->events)
		filters += event->filter != NULL;
	vec_each(event, &treatments->written.events) {
		const struct findings *findings = &replay->findings.items[(*event)->index];

		/* Of an event that had no sample there is nothing to tell. */
		if (findings->by_pattern.count)
			findings_tell(findings, treatments->events.items[(*event)->index].filter,
				      filters > 1 ? (*event)->name : NULL, &replay->remarks);
	}
}

void live_replay_free(struct live_replay *replay)
{
	if (!replay)
		return;
	vec_each(pending, &replay->pending)
		if (!pending->round)
			free((void *)pending->header);
	dismiss_hands(replay);
	vec_each(findings, &replay->findings)
		findings_destroy(findings);
	vec_free(&replay->findings);
	machine_destroy(&replay->machine);
	crew_free(replay->crew);
	binaries_free(replay->machine.binaries);
	vec_free(&replay->pending);
	vec_free(&replay->batch.samples);
	vec_free(&replay->batch.scenes);
	vec_free(&replay->results);
	free(replay->hands);
	free(replay);
}
