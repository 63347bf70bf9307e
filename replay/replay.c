#include "replay/replay.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/cpus.h"
#include "replay/sequencer.h"
#include "replay/trials.h"
#include "replay/unpacked.h"

/* Enough that no worker runs dry while the sequencer lends a hand. */
#define BATCHES_PER_WORKER 3

void workshop_open(struct workshop *workshop, const struct replay_options *options)
{
	uint64_t jobs = options->jobs ?: usable_cpus();

	workshop->crew = crew_new((uint32_t)MIN(jobs, MAX_WORKERS));
	if (!workshop->crew)
		out_of_memory();
	workshop->binaries = binaries_new(&options->symbols, workshop->crew, &options->remarks);
}

void workshop_destroy(struct workshop *workshop)
{
	crew_free(workshop->crew);
	binaries_free(workshop->binaries);
}

static struct sift_error *check_readable(const char *path, const char *option)
{
	if (path && access(path, R_OK) < 0)
		return error_os(errno, "can't read '%s', which %s names", path, option);
	return NULL;
}

struct sift_error *replay_check_options(const struct replay_options *options)
{
	TRY(check_readable(options->symbols.kallsyms, "--kallsyms"));
	TRY(check_readable(options->symbols.vmlinux, "-k"));
	return check_readable(options->symbols.symfs, "--symfs");
}

static struct sift_error *add_input(struct replay *replay, const char *path)
{
	vec_push(&replay->archives, (struct unpacked){});

	struct unpacked *archive = &vec_last(&replay->archives);
	struct sift_error *error = unpacked_open(archive, path);

	vec_push(&replay->chronicle.inputs, (struct chronicled){path, archive->recording ?: path});
	return error ? error_context(error, "%s", path) : NULL;
}

static struct sift_error *open_input(struct replay *replay, const struct chronicled *input)
{
	struct sequencer *sequencer = sequencer_new(replay, (uint32_t)replay->sequencers.count);

	vec_push(&replay->sequencers, sequencer);
	vec_push(&replay->recordings, sequencer_recording(sequencer));
	TRY(sequencer_open(sequencer, input->path));
	if (input->path != input->name)
		((struct recording *)sequencer_recording(sequencer))->name = input->name;
	return NULL;
}

struct sift_error *replay_open(struct replay *replay, const struct workshop *workshop,
			       const struct replay_options *options,
			       const struct consumer *consumer)
{
	*replay = (struct replay){
		.options = options,
		.consumer = consumer,
		.workshop = *workshop,
		.chronicle = {.time = options->selection.time,
			      .keeps_repeats = consumer->keeps_repeats,
			      .joins_pieces = refilter_asks_for_period(options->filter)},
		.workers = xcalloc(crew_size(workshop->crew), sizeof(*replay->workers)),
		.parser_lock = PTHREAD_MUTEX_INITIALIZER};
	TRY(replay_check_options(options));
	vec_each(path, &options->inputs)
		TRY(add_input(replay, *path));
	TRY(chronicle_settle(&replay->chronicle));
	vec_each(input, &replay->chronicle.inputs)
		TRY(open_input(replay, input));
	return NULL;
}

uint32_t replay_slots(const struct replay *replay)
{
	uint32_t workers = crew_size(replay->workshop.crew);
	size_t at_once =
		consumer_reads_in_turn(replay->consumer) ? 1 : replay->chronicle.inputs.count;

	/* With an input for each thread, a batch is best left where its records are in the cache.
	 */
	return at_once >= workers ? MIN(workers, 2)
				  : BATCHES_PER_WORKER * workers / (uint32_t)at_once;
}

struct worker *replay_worker(struct replay *replay, uint32_t index)
{
	if (likely(replay->workers[index]))
		return replay->workers[index];

	struct worker *worker = replay->workers[index] = xnew(struct worker);

	worker->index = index;
	worker->parser_lock = &replay->parser_lock;
	worker->stack = (struct stack){.max_stack = replay->options->max_stack,
				       .with_inlines = !replay->options->no_inlines,
				       .needs_lines = replay->consumer->needs_lines,
				       .needs_ends = replay->consumer->needs_ends};
	resolver_open(&worker->resolver);
	return worker;
}

struct pass {
	struct replay *replay;
	struct sift_error **errors; /* by input */
};

static void run_sequencer(void *context, size_t index, uint32_t worker)
{
	const struct pass *pass = context;

	pass->errors[index] = sequencer_run(pass->replay->sequencers.items[index], worker == 0);
}

struct sift_error *replay_run(struct replay *replay)
{
	const struct progress *progress = &replay->options->progress;
	const size_t count = replay->sequencers.count;
	scoped(memory) struct sift_error **errors = xcalloc(count, sizeof(*errors));
	const bool in_turn = consumer_reads_in_turn(replay->consumer);
	struct pass pass = {replay, errors};
	struct sift_error *first = NULL;

	if (!in_turn)
		crew_each(replay->workshop.crew, count, run_sequencer, &pass);
	for (size_t i = 0; in_turn && i < count && !(i && errors[i - 1]); i++)
		run_sequencer(&pass, i, 0);
	if (progress->end)
		progress->end(progress->context);
	for (size_t i = 0; i < count; i++) {
		if (errors[i] && !first)
			first = error_context(errors[i], "%s", replay->recordings.items[i]->name);
		else
			sift_error_free(errors[i]);
	}
	if (first)
		return first;
	trials_tell_findings(replay);
	if (replay->consumer->out && replay->consumer->out->errnum)
		return NULL;
	return chronicle_check_met(&replay->chronicle, replay_recordings(replay),
				   replay->options->quiet ? NULL : &replay->options->remarks);
}

struct gaps replay_gaps(const struct replay *replay)
{
	struct gaps sum = {};

	for (uint32_t i = 0; i < crew_size(replay->workshop.crew); i++)
		if (replay->workers[i])
			gaps_add(&sum, &replay->workers[i]->gaps);
	return sum;
}

struct sift_error *replay_damage(const struct replay *replay)
{
	const struct out *out = replay->consumer->out;

	for (size_t i = 0; i < replay->sequencers.count && !(out && out->errnum); i++) {
		struct sift_error *error =
			reader_damage(sequencer_reader(replay->sequencers.items[i]));

		if (error)
			return error_context(error, "%s", replay->recordings.items[i]->name);
	}
	return NULL;
}

void replay_destroy(struct replay *replay)
{
	vec_each(sequencer, &replay->sequencers)
		sequencer_free(*sequencer);
	for (uint32_t i = 0; replay->workers && i < crew_size(replay->workshop.crew); i++) {
		if (replay->workers[i])
			worker_destroy(replay->workers[i]);
		free(replay->workers[i]);
	}
	vec_each(archive, &replay->archives)
		unpacked_destroy(archive);
	vec_free(&replay->archives);
	chronicle_destroy(&replay->chronicle);
	free(replay->workers);
	vec_free(&replay->sequencers);
	vec_free(&replay->recordings);
}
