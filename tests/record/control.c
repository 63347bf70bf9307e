#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "record/sample/record.h"
#include "tests/support/check.h"

struct run {
	struct record_options options;
	struct sift_error *error;
	uint32_t outcomes, remarks;
	uint64_t written_bytes;
	bool blocks_signals;
};

static struct requests take_requests(const struct control *control)
{
	eventfd_t count;

	return (struct requests){.stop = eventfd_read(control->fd, &count) == 0};
}

static void stop_once_begun(const struct control *control, enum run_stage stage)
{
	if (stage == RUN_BEGUN)
		eventfd_write(control->fd, 1);
}

static void on_remark(void *context, const char *text)
{
	((struct run *)context)->remarks += strstr(text, "the shortest period") != NULL;
}

static void on_closed(void *context, const struct record_outcome *outcome)
{
	struct run *run = context;
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	run->blocks_signals = sigismember(&blocked, SIGINT);
	run->written_bytes = outcome->written_bytes;
	run->outcomes++;
}

static void *record_on_thread(void *context)
{
	struct run *run = context;
	int status;

	run->error = record_run(&run->options, &status);
	return NULL;
}

Test(control, a_recorder_on_a_thread_stops_on_request_and_prints_nothing,
     .init = cr_redirect_stderr)
{
	char *const command[] = {"sleep", "1000", NULL};
	scoped(fd) int requests = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	const struct control control = {requests, take_requests, stop_once_begun};
	char output[] = "/tmp/perfsift-control-XXXXXX";
	struct run run = {.options = {
				  .target = {.command = command,
					     .control = &control,
					     .remarks = {on_remark, &run}},
				  .output = output,
				  .command_line = command,
				  .period = 1,
				  .no_cache = true,
				  .clock = CLOCK_MONOTONIC,
				  .listener = {on_closed, &run},
			  }};
	pthread_t thread;

	if (read_setting_number("/proc/sys/kernel/perf_event_paranoid", 9) > (geteuid() ? 2 : 8))
		cr_skip_test("needs root, or kernel.perf_event_paranoid of 2 or less");
	cr_assert_eq(close(mkstemp(output)), 0);
	OK(event_specs_parse(&run.options.events, "cpu-clock:u"));
	cr_assert_eq(pthread_create(&thread, NULL, record_on_thread, &run), 0);
	pthread_join(thread, NULL);
	unlink(output);
	event_specs_destroy(&run.options.events);
	OK(run.error);
	cr_assert_eq(run.outcomes, 1);
	cr_assert_eq(run.remarks, 1);
	cr_assert_gt(run.written_bytes, 0);
	cr_assert_not(run.blocks_signals);
	cr_assert_stderr_eq_str("");
}
