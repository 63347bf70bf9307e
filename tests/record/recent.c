/* What rolls off the flight recorder's window, and when. */
#include "record/sample/rolling/recent.h"

#include "tests/support/check.h"

#define WINDOW_NS 200

/* Ends a stretch, and returns since when the window then has all records. */
static uint64_t turn(struct recent *window, uint64_t end_ns, uint64_t closed_ns)
{
	recent_turn(window, end_ns, closed_ns);
	recent_trim(window, (struct recent_limits){WINDOW_NS, UINT64_MAX});
	return recent_end_ns(window) - recent_length_ns(window);
}

Test(recent, a_stretch_rolls_off_once_the_later_ones_fill_the_window)
{
	struct meta meta = {};
	struct recent window;

	recent_open(&window, &meta, 1000);
	cr_assert_eq(turn(&window, 1100, 1100), 1000);
	cr_assert_eq(turn(&window, 1299, 1299), 1000);
	cr_assert_eq(turn(&window, 1300, 1300), 1100);
	recent_destroy(&window);
}

/* The recorder is stopped at 1100, and reads what happened until 2000 into the first stretch. */
Test(recent, a_stretch_that_was_closed_late_stays_as_long_as_its_last_record)
{
	struct meta meta = {};
	struct recent window;

	recent_open(&window, &meta, 1000);
	cr_assert_eq(turn(&window, 1100, 2000), 1000);
	cr_assert_eq(turn(&window, 2050, 2050), 1000);
	cr_assert_eq(turn(&window, 2199, 2199), 1000);
	cr_assert_eq(turn(&window, 2200, 2200), 1100);
	recent_destroy(&window);
}
