/* Rounds that are made up go through a refinery. No binary exists, so only `dso` can tell of them.
 */
#include "replay/rewrite/refinery.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/mman.h>

#include "base/text.h"
#include "format/unwound.h"
#include "replay/stack/stack_end.h"
#include "tests/support/check.h"

#define CODE UINT64_C(0x100000)
#define SURVIVOR 7
#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)

struct plant {
	struct meta meta;
	struct filter filter;
	struct refinery *refinery;
	struct bytes round, out;
	struct drops dropped;
	char *remark; /* the last */
};

static void on_drops(void *context, uint32_t event, const struct filtered_record *drops,
		     struct bytes *out)
{
	struct plant *plant = context;

	(void)out;
	cr_assert_eq(event, 0);
	cr_assert_eq(drops->clause, 0);
	plant->dropped.count += drops->count;
	plant->dropped.period += drops->period;
}

static void on_remark(void *context, const char *text)
{
	struct plant *plant = context;

	free(plant->remark);
	plant->remark = xstrdup(text);
}

/* Without a filter, its samples come with a chain and an empty dump, and leave without the dump. */
static void plant_open(struct plant *plant, const char *filter)
{
	struct attr attr = {.is = {.type = PERF_TYPE_SOFTWARE,
				   .sample_type = FIELDS | (filter ? 0 : PERF_SAMPLE_CALLCHAIN),
				   .sample_id_all = true}};
	struct event *event;

	OK(meta_add_event(&plant->meta, &attr, &event));
	if (filter)
		OK(filter_parse(&plant->filter, filter, NULL));
	else
		attr.is.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	OK(refinery_open(
		&plant->refinery,
		&(struct refinery_options){&plant->meta,
					   &(struct refinery_event){attr, filter ? 0 : 100,
								    filter ? &plant->filter : NULL},
					   {on_remark, plant},
					   on_drops,
					   plant}));
}

static void plant_destroy(struct plant *plant)
{
	refinery_close(plant->refinery);
	meta_destroy(&plant->meta);
	filter_destroy(&plant->filter);
	bytes_destroy(&plant->round);
	bytes_destroy(&plant->out);
	free(plant->remark);
}

static void end_record(struct plant *plant, size_t start, uint64_t time)
{
	trailer_end_record(&plant->round, start, &plant->meta.events.items[0]->attr.is,
			   &(struct sample){.time = time});
}

static void add_map(struct plant *plant, uint32_t pid, uint64_t time, const char *path)
{
	const struct mmap2_record map = {{RECORD_MMAP2, MODE_USER}, pid, pid, CODE, 4096,
					 .protection = PROT_EXEC};
	const size_t start = bytes_begin_record(&plant->round, &map.header, sizeof(map));

	bytes_text(&plant->round, path);
	end_record(plant, start, time);
}

static void add_exit(struct plant *plant, uint32_t pid, uint64_t time)
{
	const struct task_record exit = {{RECORD_EXIT}, pid, 1, pid, 1, time};

	end_record(plant, bytes_begin_record(&plant->round, &exit.header, sizeof(exit)), time);
}

/* Returns where it starts, so that more can be added. */
static size_t add_sample(struct bytes *round, uint32_t pid, uint64_t time, uint64_t period)
{
	const struct record_header header = {RECORD_SAMPLE, MODE_USER};
	const size_t start = bytes_begin_record(round, &header, sizeof(header));

	bytes_u64(round, CODE);
	bytes_u32(round, pid);
	bytes_u32(round, pid);
	bytes_u64(round, time);
	bytes_u64(round, period);
	bytes_end_record(round, start);
	return start;
}

static void end_round(struct bytes *round)
{
	const struct record_header end = {RECORD_FINISHED_ROUND, 0, sizeof(end)};

	bytes_add(round, &end, sizeof(end));
}

static void submit(struct plant *plant)
{
	end_round(&plant->round);
	refinery_submit(plant->refinery, &plant->round);
}

/* The types of the records that come out, but of a sample its period. To be freed. */
static char *collect(struct plant *plant)
{
	char *text = xstrdup("");

	OK(refinery_collect(plant->refinery, &plant->out, true));
	cr_assert_eq(refinery_backlog_bytes(plant->refinery), 0);
	records_each(header, plant->out.data, plant->out.size) {
		scoped(memory) char *before = text;
		struct sample sample = {};

		if (header->type == RECORD_SAMPLE &&
		    sample_decode(&sample, &plant->meta.events.items[0]->attr.is, header))
			text = xformat("%s%" PRIu64 " ", before, sample.period);
		else
			text = xformat("%s%s ", before,
				       header->type == RECORD_MMAP2 ? "map" : "end");
	}
	return text;
}

Test(refinery, judges_in_the_order_of_time_and_keeps_the_order_of_arrival)
{
	scoped(plant) struct plant plant = {};

	plant_open(&plant, "dso == wanted");
	add_sample(&plant.round, SURVIVOR, 50, 1);
	add_sample(&plant.round, SURVIVOR, 30, 2);
	add_sample(&plant.round, SURVIVOR, 20, 4);
	add_sample(&plant.round, SURVIVOR, 5, 8);
	add_map(&plant, SURVIVOR, 40, "/absent/other");
	add_map(&plant, SURVIVOR, 10, "/absent/wanted");
	submit(&plant);
	add_sample(&plant.round, SURVIVOR, 70, 16);
	add_map(&plant, SURVIVOR, 60, "/absent/wanted");
	submit(&plant);

	scoped(memory) char *records = collect(&plant);

	cr_assert_str_eq(records, "2 4 map map end 16 map end ");
	cr_assert_eq(plant.dropped.count, 2);
	cr_assert_eq(plant.dropped.period, 9);
}

Test(refinery, tells_at_the_end_of_a_name_that_never_came)
{
	scoped(plant) struct plant plant = {};

	plant_open(&plant, "dso == wnated");
	add_map(&plant, SURVIVOR, 10, "/absent/wanted");
	add_sample(&plant.round, SURVIVOR, 20, 1);
	submit(&plant);
	OK(refinery_collect(plant.refinery, &plant.out, true));
	refinery_close(take(plant.refinery));
	cr_assert(plant.remark && strstr(plant.remark, "wanted"), "%s", plant.remark);
}

static void add_unwound_sample(struct bytes *round, bool has_empty_dump)
{
	const uint64_t chain[] = {3, PERF_CONTEXT_USER, CODE, CODE + 9};
	const size_t start = add_sample(round, SURVIVOR, 20, 1);

	bytes_add(round, chain, sizeof(chain));
	if (has_empty_dump) {
		bytes_u64(round, PERF_SAMPLE_REGS_ABI_64);
		bytes_u64(round, 0);
	}
	bytes_end_record(round, start);
	unwound_mark((struct record_header *)(round->data + start), UNWOUND_IN_KERNEL,
		     STACK_TOO_DEEP);
}

Test(refinery, leaves_a_chain_from_the_kernel_as_it_is)
{
	scoped(plant) struct plant plant = {};
	scoped(bytes) struct bytes expected = {};

	plant_open(&plant, NULL);
	add_unwound_sample(&plant.round, true);
	submit(&plant);
	add_unwound_sample(&expected, false);
	end_round(&expected);
	OK(refinery_collect(plant.refinery, &plant.out, true));
	cr_assert_eq(plant.out.size, expected.size);
	cr_assert_arr_eq(plant.out.data, expected.data, expected.size);
}

/* Each runs a program of its own. Returns the bytes of heap that are then in use. */
static size_t pass_processes(struct plant *plant, uint32_t first, uint32_t end)
{
	const uint32_t per_round = 250;

	for (uint32_t pid = first; pid < end; pid++) {
		scoped(memory) char *path = xformat("/absent/%u", pid);
		const uint64_t time = pid * NS_PER_MS;

		add_map(plant, pid, time, path);
		add_sample(&plant->round, pid, time + 1, 1);
		add_sample(&plant->round, SURVIVOR, time + 2, 2);
		add_exit(plant, pid, time + 3);
		if ((pid + 1) % per_round)
			continue;
		submit(plant);
		plant->out.size = 0;
		OK(refinery_collect(plant->refinery, &plant->out, true));
	}

	const struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

Test(refinery, forgets_the_processes_that_ended_and_not_the_one_that_lives)
{
	const uint32_t first = 1000, step = 2500, steps = 20;
	scoped(plant) struct plant plant = {};
	size_t most_bytes[2] = {}; /* in each half */

	plant_open(&plant, "dso == survivor");
	add_map(&plant, SURVIVOR, 1, "/absent/survivor");
	for (uint32_t i = 0; i < steps; i++) {
		const size_t bytes =
			pass_processes(&plant, first + i * step, first + (i + 1) * step);

		most_bytes[i >= steps / 2] = MAX(most_bytes[i >= steps / 2], bytes);
	}
	cr_assert_eq(plant.dropped.count, (uint64_t)step * steps);
	cr_assert_eq(plant.dropped.period, (uint64_t)step * steps);
	cr_assert_leq(most_bytes[1], most_bytes[0] + most_bytes[0] / 2, "%zu, then %zu",
		      most_bytes[0], most_bytes[1]);
}
