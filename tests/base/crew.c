#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/pages.h"
#include "tests/support/check.h"

TestSuite(crew, .timeout = 120);

#define STEPS 50

static const uint32_t sizes[] = {1, 2, 16};

struct grid {
	struct crew *crew;
	atomic_int visits[STEPS][STEPS], strangers;
};

struct grid_row {
	struct grid *grid;
	size_t row;
};

static void visit_cell(void *context, size_t column, uint32_t worker)
{
	const struct grid_row *row = context;

	row->grid->visits[row->row][column]++;
	row->grid->strangers += worker != crew_caller(row->grid->crew);
}

static void visit_row(void *context, size_t row, uint32_t worker)
{
	struct grid *grid = context;

	(void)worker;
	crew_each(grid->crew, STEPS, visit_cell, &(struct grid_row){grid, row});
}

Test(crew, takes_each_step_of_nested_loops_once)
{
	array_each(size, sizes) {
		struct grid grid = {.crew = crew_new(*size)};

		crew_each(grid.crew, STEPS, visit_row, &grid);
		for (size_t i = 0; i < STEPS * STEPS; i++)
			cr_assert_eq(grid.visits[i / STEPS][i % STEPS], 1);
		cr_expect_eq(grid.strangers, 0);
		crew_free(grid.crew);
	}
}

/* Each step ends only once all have begun. */
static void meet(void *barrier, size_t index, uint32_t worker)
{
	(void)index, (void)worker;
	pthread_barrier_wait(barrier);
}

Test(crew, has_all_its_workers_at_work_at_once)
{
	struct crew *crew = crew_new(16);
	pthread_barrier_t barrier;

	cr_assert_eq(pthread_barrier_init(&barrier, NULL, 16), 0);
	crew_each(crew, 16, meet, &barrier);
	cr_expect_eq(pthread_barrier_destroy(&barrier), 0);
	crew_free(crew);
}

static void write_number(void *context, size_t index, uint32_t worker, struct out *page)
{
	(void)context, (void)worker;
	out_repeat(page, ' ', (ptrdiff_t)(index * 7919 % 5000));
	out_u64(page, index, 0);
}

Test(crew, pages_come_out_in_order)
{
	scoped(out) struct out expected = {};

	for (size_t i = 0; i < 1000; i++)
		write_number(NULL, i, 0, &expected);
	array_each(size, sizes) {
		struct crew *crew = crew_new(*size);
		scoped(out) struct out text = {};

		pages_print(crew, 1000, write_number, NULL, &text);
		cr_expect(strcmp(out_text(&text), out_text(&expected)) == 0);
		crew_free(crew);
	}
}
