/* Random lives of tasks go through a rolling recording, and what it writes is read again. */
#include "record/sample/rolling/rolling.h"

#include <inttypes.h>

#include "base/text.h"
#include "replay/sequencer.h"
#include "tests/support/check.h"
#include "tests/support/random.h"

#define TASKS 24
#define FIRST_ID 100
#define SLOTS 4
#define STEPS_PER_INTERVAL 300
#define STEP_NS (5 * NS_PER_MS)

/* Its id is its index, so ids are used again. Names and maps are numbers that are used once. */
struct life {
	bool is_alive;
	uint32_t leader, name;
	uint32_t maps[SLOTS]; /* of a leader; 0: none */
};

struct expectation {
	uint32_t name, map;
};

struct world {
	uint64_t random, time;
	uint32_t serial;
	struct meta meta;
	struct life lives[TASKS];
	struct bytes batch;
	struct rolling rolling;
	struct account account;
	VEC(struct expectation) expected; /* by a sample's period, less 1 */
	uint64_t checked;
};

static void add(struct world *world, const struct record_header *header, size_t size,
		const char *text)
{
	const size_t start = bytes_begin_record(&world->batch, header, size);

	if (text)
		bytes_text(&world->batch, text);
	trailer_end_record(&world->batch, start, &world->meta.events.items[1]->attr.is,
			   &(struct sample){.id = 2, .time = world->time});
}

static void rename_task(struct world *world, uint32_t task, uint16_t misc)
{
	const struct comm_record comm = {
		{RECORD_COMM, misc}, FIRST_ID + world->lives[task].leader, FIRST_ID + task};
	scoped(memory) char *name = xformat("%u", world->lives[task].name = ++world->serial);

	add(world, &comm.header, sizeof(comm), name);
}

static uint64_t address_of(uint32_t slot)
{
	return UINT64_C(0x100000) * (slot + 1);
}

static void map(struct world *world, uint32_t leader, uint32_t slot)
{
	const struct mmap2_record record = {{RECORD_MMAP2, MODE_USER},
					    FIRST_ID + leader,
					    FIRST_ID + leader,
					    address_of(slot),
					    4096,
					    .protection = PROT_EXEC};
	scoped(memory) char *path =
		xformat("/absent/%u", world->lives[leader].maps[slot] = ++world->serial);

	add(world, &record.header, sizeof(record), path);
}

static void note_task(struct world *world, uint32_t type, uint32_t task, uint32_t parent)
{
	const struct task_record record = {{type},
					   FIRST_ID + world->lives[task].leader,
					   FIRST_ID + world->lives[parent].leader,
					   FIRST_ID + task,
					   FIRST_ID + parent,
					   world->time};

	add(world, &record.header, sizeof(record), NULL);
}

static void end_threads(struct world *world, uint32_t leader)
{
	for (uint32_t task = 0; task < TASKS; task++) {
		if (!world->lives[task].is_alive || world->lives[task].leader != leader ||
		    task == leader)
			continue;
		note_task(world, RECORD_EXIT, task, leader);
		world->lives[task].is_alive = false;
	}
}

static void take_sample(struct world *world, uint32_t task, uint32_t slot)
{
	const struct life *life = &world->lives[task];
	const struct {
		struct record_header header;
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time, period;
	} PACKED sample = {{RECORD_SAMPLE, MODE_USER, sizeof(sample)},
			   1,
			   address_of(slot),
			   FIRST_ID + life->leader,
			   FIRST_ID + task,
			   world->time,
			   world->expected.count + 1};

	if (!world->lives[life->leader].maps[slot])
		return;
	vec_push(&world->expected,
		 (struct expectation){life->name, world->lives[life->leader].maps[slot]});
	bytes_add(&world->batch, &sample, sizeof(sample));
	world->account.kept++;
}

static void step(struct world *world)
{
	const uint32_t task = (uint32_t)random_below(&world->random, TASKS);
	const uint32_t other = (uint32_t)random_below(&world->random, TASKS);
	const uint32_t slot = (uint32_t)random_below(&world->random, SLOTS);
	/* The higher a task's index, the more it is left alone, so some outlive the window. */
	const uint64_t dice = random_below(&world->random, 12 + task * task * 2);
	struct life *life = &world->lives[task];

	world->time += STEP_NS;
	if (!life->is_alive && world->lives[other].is_alive) {
		*life = world->lives[world->lives[other].leader];
		life->name = world->lives[other].name;
		life->leader = slot % 2 ? task : life->leader;
		note_task(world, RECORD_FORK, task, other);
	} else if (!life->is_alive) {
		return;
	} else if (dice < 2 && task != TASKS - 1) {
		end_threads(world, task);
		note_task(world, RECORD_EXIT, task, task);
		life->is_alive = false;
	} else if (dice < 3 && life->leader == task) {
		end_threads(world, task);
		memset(life->maps, 0, sizeof(life->maps));
		rename_task(world, task, MISC_COMM_EXEC);
	} else if (dice < 4) {
		rename_task(world, task, 0);
	} else if (dice < 9) {
		map(world, life->leader, slot);
	} else if (dice < 40) {
		take_sample(world, task, slot);
	}
}

static bool is_there(const void *world, uint32_t id)
{
	return ((const struct world *)world)->lives[id - FIRST_ID].is_alive;
}

static void world_open(struct world *world, struct rolling_limits limits)
{
	for (uint64_t id = 1; id <= 2; id++) {
		struct attr attr = {
			.is = {.type = PERF_TYPE_SOFTWARE,
			       .config = id == 1 ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_DUMMY,
			       .sample_period = 1,
			       .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
					      PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					      PERF_SAMPLE_PERIOD,
			       .sample_id_all = 1}};
		struct event *event;

		OK(meta_add_event(&world->meta, &attr, &event));
		OK(meta_add_id(&world->meta, event, id));
	}
	rolling_open(&world->rolling, &world->meta, limits);
	world->rolling.roll_call = (struct roll_call){is_there, world};
	world->lives[TASKS - 1] = (struct life){true, TASKS - 1};
	rename_task(world, TASKS - 1, 0);
	for (uint32_t slot = 0; slot < SLOTS; slot++)
		map(world, TASKS - 1, slot);
}

static void world_destroy(struct world *world)
{
	rolling_destroy(&world->rolling);
	meta_destroy(&world->meta);
	bytes_destroy(&world->batch);
	vec_free(&world->expected);
}

static void check_batch(void *context, struct worker *worker, const struct batch *batch)
{
	struct world *world = context;
	struct hit hit = {};

	for (size_t i = 0; i < batch->samples.count; i++, world->checked++) {
		worker_open_hit(worker, batch, i, &hit);

		const struct expectation expected = world->expected.items[hit.period - 1];
		const struct binary *binary = context_code_at(&hit.context, hit.sample.ip);

		if (strtoul(hit.context.scene->comm->raw, NULL, 10) != expected.name || !binary ||
		    strtoul(binary->short_name->raw, NULL, 10) != expected.map)
			cr_assert_fail("sample %" PRIu64 " is of %s in %s, not of %u in %u",
				       hit.period, hit.context.scene->comm->raw,
				       binary ? binary->short_name->raw : "nothing", expected.name,
				       expected.map);
	}
}

/* Ends an interval, and reads what is then written. */
static struct balance turn(struct world *world)
{
	const struct coverage_record coverage = {{RECORD_EVENT_COVERAGE, 0, sizeof(coverage)}, 1};
	scoped(fd) int fd = memfd_create("rolled", 0);
	char *input = "-";
	const struct replay_options options = {{&input, 1}, .rolling = {fd, 1}, .jobs = 1};
	const struct consumer consumer = {world, .work = check_batch, .only_adds = true};
	scoped(workshop) struct workshop workshop = {};
	scoped(replay) struct replay replay = {};

	rolling_add(&world->rolling, &world->batch);
	world->account.measured = coverage;
	rolling_take_account(&world->rolling, world->meta.events.items[0], &world->account);
	rolling_take_account(&world->rolling, world->meta.events.items[1],
			     &(struct account){.measured = {coverage.header, 2}});
	rolling_turn(&world->rolling, world->time, ROLLING_INTERVALS);
	OK(rolling_write(&world->rolling, fd, ENCODING_WRAPPED));
	workshop_open(&workshop, &options);
	OK(replay_open(&replay, &workshop, &options, &consumer));
	OK(replay_run(&replay));
	OK(replay_damage(&replay));

	const struct recording *recording = *replay.recordings.items;

	return ledger_balance(recording->ledger, *recording->meta->events.items);
}

Test(rolling, each_sample_keeps_its_names_while_the_side_band_stays_bounded)
{
	for (uint64_t seed = 1; seed <= 4; seed++) {
		scoped(world) struct world world = {seed, NS_PER_S};
		uint64_t taken[ROLLING_INTERVALS * 5 + 1] = {};
		size_t most_logged[2] = {};

		world_open(&world, (struct rolling_limits){seed % 2 ? 50 : 100000, MIB});
		for (size_t interval = 1; interval < ARRAY_SIZE(taken); interval++) {
			for (int i = 0; i < STEPS_PER_INTERVAL; i++)
				step(&world);
			taken[interval] = world.expected.count;

			const struct balance balance = turn(&world);
			size_t *most = &most_logged[2 * interval / ARRAY_SIZE(taken)];

			cr_assert_eq(balance.kept + balance.expired,
				     taken[interval] - taken[excess(interval, ROLLING_INTERVALS)]);
			cr_assert_leq(balance.kept, world.rolling.limits.samples);
			*most = MAX(*most, world.rolling.side_log.order.count);
		}
		cr_expect_gt(world.checked, 3000);
		cr_expect_lt(most_logged[1], most_logged[0] * 3 / 2);
	}
}

Test(rolling, an_eighth_of_the_older_samples_expires_in_each_interval)
{
	scoped(world) struct world world = {1, NS_PER_S};
	double expected = 20000;

	world_open(&world, (struct rolling_limits){100000, 16 * MIB});
	for (world.time += STEP_NS; world.expected.count < 20000;)
		take_sample(&world, TASKS - 1, 0);
	for (int interval = 0; interval < 8; interval++) {
		const uint64_t kept = turn(&world).kept;

		cr_expect_float_eq((double)kept, expected, expected / 40);
		expected *= 7.0 / 8;
	}
}
