/* The recorder on one thread and a reader on another, which meet only in a queue. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/file.h"
#include "format/reader.h"
#include "record/sample/record.h"
#include "tests/support/check.h"

static void needs_events(void)
{
	const char *paranoid = "/proc/sys/kernel/perf_event_paranoid";

	if (access(paranoid, F_OK) < 0)
		cr_skip_test("needs a kernel with perf events");
	if (geteuid() && read_setting_number(paranoid, 3) > 2)
		cr_skip_test("needs root, or kernel.perf_event_paranoid of 2 or less");
}

TestSuite(live_queue, .timeout = 120);

/* The recorded command waits for a line at the gate, which only the viewer can give it. */
struct viewer {
	struct queue *queue;
	int gate[2];
	bool leaves_early;
	uint64_t samples;
	struct balance balance;
	struct sift_error *error;
};

static struct sift_error *view(struct viewer *viewer)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;

	TRY(reader_open_source(&reader, source_of_queue(viewer->queue),
			       &(struct reader_options){.ordered = true}));
	do {
		TRY(reader_next(&reader, &record));
		if (!record || record->header->type != RECORD_SAMPLE || viewer->samples++)
			continue;
		if (viewer->leaves_early)
			return NULL;
		if (write_all(viewer->gate[1], "\n", 1))
			return error_new("can't open the gate");
	} while (record);
	TRY(reader_damage(&reader));
	viewer->balance = ledger_balance(&reader.ledger, reader.meta.events.items[0]);
	return NULL;
}

static void *run_viewer(void *argument)
{
	struct viewer *viewer = argument;

	viewer->error = view(viewer);
	return NULL;
}

static struct requests take_no_request(const struct control *control)
{
	for (struct signalfd_siginfo info; read(control->fd, &info, sizeof(info)) > 0;)
		continue;
	return (struct requests){};
}

static void ignore_stage(const struct control *control, enum run_stage stage)
{
	(void)control, (void)stage;
}

/* Before any thread is started, so that none takes the signal. */
static int watch_children(void)
{
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &children, NULL);
	return signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
}

static struct sift_error *record_for(struct viewer *viewer, char *shell, int *exit_status)
{
	cr_assert_eq(pipe(viewer->gate), 0);
	viewer->queue = queue_new(4 * KIB);

	scoped(memory) char *script =
		xformat("read -r _ </proc/self/fd/%d; exit 7", viewer->gate[0]);
	char *const command[] = {shell, "-c", script, NULL};
	scoped(fd) int children = watch_children();
	const struct control control = {children, take_no_request, ignore_stage};
	struct record_options options = {.target = {.command = command, .control = &control},
					 .command_line = command,
					 .output = "the viewer",
					 .queue = viewer->queue,
					 .no_cache = true,
					 .period = 1,
					 .clock = CLOCK_MONOTONIC,
					 .quiet = true};
	pthread_t thread;

	OK(event_specs_parse(&options.events, "page-faults:u"));
	cr_assert_eq(pthread_create(&thread, NULL, run_viewer, viewer), 0);

	struct sift_error *error = record_run(&options, exit_status);

	cr_assert_eq(pthread_join(thread, NULL), 0);
	event_specs_destroy(&options.events);
	queue_free(viewer->queue);
	array_each(end, viewer->gate)
		fd_destroy(end);
	return error;
}

Test(live_queue, is_read_while_it_is_recorded_and_balances)
{
	struct viewer viewer = {};
	int exit_status = 0;

	needs_events();
	OK(record_for(&viewer, "sh", &exit_status));
	OK(viewer.error);
	cr_assert_eq(exit_status, 7);
	cr_assert(viewer.samples > 10 && viewer.balance.has_count);
	cr_assert_eq(viewer.samples + viewer.balance.lost, viewer.balance.count);
}

Test(live_queue, ends_the_recording_when_its_reader_leaves)
{
	struct viewer viewer = {.leaves_early = true};
	int exit_status = 0;

	needs_events();
	OK(record_for(&viewer, "sh", &exit_status));
	OK(viewer.error);
	cr_assert(viewer.samples == 1 && exit_status != 7);
}

Test(live_queue, ends_the_reading_when_the_recorder_fails)
{
	struct viewer viewer = {};
	int exit_status = 0;

	needs_events();
	must_fail(record_for(&viewer, "/nonexistent", &exit_status), "/nonexistent");
	cr_assert(viewer.error && !viewer.samples);
	sift_error_free(viewer.error);
}
