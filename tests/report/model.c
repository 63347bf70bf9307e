/* The profile, and what is promised to the views that will be built on it. */
#include "base/file.h"
#include "report/views/table/table.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"

#define RECORDING SOURCE_FOLDER "tests/recordings/coverage.data"
#define STACKS 3000
#define DEEPEST 12

TestSuite(model, .timeout = 120);

Test(model, stacks_come_back_as_they_went_in_and_equal_ones_are_one)
{
	scoped(stacks) struct stacks stacks = {};
	static uint32_t places[STACKS][DEEPEST];
	static struct stack_id ids[STACKS];
	static struct stack_search searches[STACKS];
	uint64_t random = 1;

	for (size_t i = 0; i < STACKS; i++) {
		searches[i] = (struct stack_search){places[i], 1 + random_below(&random, DEEPEST),
						    &ids[i]};
		for (uint32_t at = 0; at < searches[i].left; at++)
			places[i][at] = 1 + random_below(&random, 2);
	}
	for (size_t first = 0; first < STACKS; first += 30)
		stacks_intern(&stacks, searches + first, 30);
	for (size_t i = 0; i < STACKS; i++) {
		uint32_t read[DEEPEST], depth = ids[i].depth;

		cr_assert(depth && places[i][depth - 1] && (depth == DEEPEST || !places[i][depth]));
		stacks_read(&stacks, ids[i], read);
		for (uint32_t at = 0; at < depth; at++)
			cr_assert(read[at] == places[i][depth - 1 - at] &&
				  stacks_place(&stacks, ids[i], at) == read[at]);
		for (size_t other = 0; other < i; other++)
			if (!memcmp(places[i], places[other], sizeof(places[i])) !=
			    !memcmp(&ids[i], &ids[other], sizeof(ids[i])))
				cr_assert_fail("stacks %zu and %zu", i, other);
	}
}

/* A replay, and the profile that it has made. */
struct reading_of {
	struct replay_options options;
	struct consumer consumer;
	struct replay replay;
	struct profile profile;
};

static void reading_of_destroy(struct reading_of *reading)
{
	profile_destroy(&reading->profile);
	replay_destroy(&reading->replay);
	strings_destroy(&reading->options.inputs);
}

static void read_profile(struct reading_of *reading, const struct workshop *workshop,
			 struct profile_plan plan, const char *path)
{
	scoped(gaps) struct gaps gaps = {};

	reading->options.max_stack = DEFAULT_MAX_STACK;
	reading->options.quiet = true;
	vec_push(&reading->options.inputs, xstrdup(path));
	reading->consumer = (struct consumer){&reading->profile, .work = profile_work};
	profile_open(&reading->profile, &plan, binaries_names(workshop->binaries), workshop->crew);
	OK(replay_open(&reading->replay, workshop, &reading->options, &reading->consumer));
	OK(replay_run(&reading->replay));
	OK(replay_damage(&reading->replay));
	profile_finish(&reading->profile, replay_recordings(&reading->replay), &gaps);
}

static char *table_of(const struct reading_of *reading, const struct table_options *options)
{
	scoped(out) struct out text = {};

	tables_print(&reading->profile, replay_recordings(&reading->replay), options,
		     &reading->options, &text);
	cr_expect(strchr(out_text(&text), '%'), "the table is empty");
	return xstrdup(out_text(&text));
}

static const struct profile_plan finest = {.grain = GRAIN_LINE,
					   .instructions = INSTRUCTIONS_ALL,
					   .details = DETAIL_COMM | DETAIL_PID | DETAIL_TID |
						      DETAIL_CPU | DETAIL_STACKS};

Test(model, one_profile_gives_each_table_without_reading_again)
{
	static const char *const sorts[] = {"comm,dso,sym", "dso", "tid,cpu", "srcline",
					    "tgid,srcfile"};
	scoped(workshop) struct workshop workshop = {};
	scoped(reading_of) struct reading_of once = {.options.jobs = 3};

	workshop_open(&workshop, &once.options);
	read_profile(&once, &workshop, finest, RECORDING);
	array_each(sort, sorts) {
		struct table_options options = {
			.children = true, .show_samples = true, .graph.style = GRAPH_NONE};
		scoped(reading_of) struct reading_of again = {};

		OK(sort_keys_parse(&options.keys, *sort));
		read_profile(&again, &workshop, tables_need(&options), RECORDING);

		scoped(memory) char *projected = table_of(&once, &options);
		scoped(memory) char *direct = table_of(&again, &options);

		cr_expect_str_eq(projected, direct);
		vec_free(&options.keys);
	}
}

Test(model, two_profiles_share_the_binaries_that_have_build_ids)
{
	scoped(workshop) struct workshop workshop = {};
	scoped(reading_of) struct reading_of before = {};
	scoped(reading_of) struct reading_of after = {};
	size_t shared = 0;

	workshop_open(&workshop, &before.options);
	read_profile(&before, &workshop, finest, RECORDING);
	read_profile(&after, &workshop, finest, RECORDING);

	const struct recording *one = *before.replay.recordings.items,
			       *other = *after.replay.recordings.items;

	cr_assert_eq(one->binaries.count, other->binaries.count);
	for (size_t i = 0; i < one->binaries.count; i++) {
		const struct binary *binary = one->binaries.items[i];

		cr_expect_eq(binary == other->binaries.items[i],
			     binary->is.id.size && binary->is.kind != BINARY_MODULE);
		shared += binary == other->binaries.items[i];
	}
	cr_expect_gt(shared, 0);
}

Test(model, a_queue_in_memory_gives_the_profile_that_a_file_does)
{
	scoped(synthetic) struct synthetic made = {};
	scoped(workshop) struct workshop workshop = {};
	struct table_options options = {.graph.style = GRAPH_NONE};
	size_t size;

	synthetic_make(&made, 7, 5000, ENCODING_WRAPPED);

	scoped(fd) int fd = synthetic_write(&made, &(struct writer_options){.pipe_mode = true});
	scoped(memory) char *bytes = read_file(fd_path(fd).text, &size);
	struct queue *queue = queue_new(size);

	cr_assert_eq(queue_write(queue, (const uint8_t *)bytes, size), 0);
	queue_end_writing(queue);
	OK(sort_keys_parse(&options.keys, "sym"));
	{
		scoped(reading_of) struct reading_of from_file = {.options.jobs = 4};
		scoped(reading_of) struct reading_of from_queue = {.options.queue = queue};

		workshop_open(&workshop, &from_file.options);
		read_profile(&from_file, &workshop, finest, fd_path(fd).text);
		read_profile(&from_queue, &workshop, finest, "-");

		scoped(memory) char *one = table_of(&from_file, &options);
		scoped(memory) char *other = table_of(&from_queue, &options);

		cr_expect_str_eq(one, other);
	}
	vec_free(&options.keys);
	queue_free(queue);
}
