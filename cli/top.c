/* Joins a rolling recorder, on a thread of its own, to the browser or to text. */
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/browse.h"
#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/recording_thread.h"
#include "cli/screen/alarms.h"
#include "cli/screen/rescue.h"
#include "cli/terminal.h"
#include "report/tui/live.h"

#define DEFAULT_INTERVAL_NS (2 * NS_PER_S)
#define LEAST_INTERVAL_S 0.1
#define MOST_INTERVAL_S 3600
#define PIPED_ROWS 15
#define TIME_QUANTUM_NS NS_PER_S

struct settings {
	struct sampling_settings sampling;
	struct table_settings table;
	struct replay_options replay;
	enum interface interface;
	const char *save_stem;
	struct browser_options browsing;
	bool forgets, hides_kernel, hides_user;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	event_specs_destroy(&settings->sampling.record.events);
	table_settings_destroy(&settings->table);
	strings_destroy(&settings->replay.inputs);
}

OPTION_HANDLER(set_interval)
{
	char *end;
	const double seconds = strtod(value, &end);

	if (*end || !(seconds >= LEAST_INTERVAL_S && seconds <= MOST_INTERVAL_S))
		return error_usage("-d takes seconds from %g to %d, not '%s'", LEAST_INTERVAL_S,
				   MOST_INTERVAL_S, value);
	settings->sampling.record.rolling.interval_ns = (uint64_t)(seconds * NS_PER_S);
	return NULL;
}

static const struct option options[] = {
	{'d', "delay", "SECONDS", "between refreshes (default: 2)", CALLS(set_interval)},
	{'z', "zero", NULL, "start each refresh from nothing; otherwise old samples fade",
	 SETS(forgets)},
	{'E', "entries", "N", "rows of text (default: what fits a terminal, or else 15)",
	 NUMBER(table.options.max_rows, UINT32_MAX)},
	{'K', "hide_kernel_symbols", NULL, "leave out the kernel", SETS(hides_kernel)},
	{'U', "hide_user_symbols", NULL, "leave out user space", SETS(hides_user)},
	{'o', "output", "FILE", "the key w and SIGUSR2 save to FILE.TIME (default: perf.data)",
	 TEXT(save_stem)},
	{0, "stdio", NULL, "print text at each refresh, as into a pipe",
	 BECOMES(interface, INTERFACE_TEXT), .config = "!tui.*"},
	{0, "tui", NULL, "browse, as is the default on a terminal",
	 BECOMES(interface, INTERFACE_BROWSER)},
	{0, "buildid-cache", NULL, "keep the sampled binaries in the cache, as record does",
	 CLEARS(sampling.record.no_cache)},
	{0, "comms", "LIST", "only these commands", TEXT(replay.selection.comms)},
	{0, "dsos", "LIST", "only these binaries", TEXT(replay.selection.dsos)},
	{0, "symbols", "LIST", "only these functions", TEXT(replay.selection.symbols)},
	{0, "force", NULL, "use JIT maps whoever owns them", SETS(replay.symbols.force)},
	{0, "objdump", "PATH", NULL, IGNORED},
	{0, "addr2line", "PATH", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "no-source", NULL, NULL, SETS(browsing.listing.no_source), .age = WITH_THE_ALIAS},
	{0, "overwrite", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

struct viewer {
	const struct settings *settings;
	struct session session;
	struct recording_thread *recording;
	struct delivery latest;
	struct terminal terminal;
	bool has_screen; /* the text goes to a terminal */
	int keys_fd;	 /* of the text; -1: it has none */
};

static void viewer_destroy(struct viewer *viewer)
{
	rescue_disarm();
	delivery_destroy(&viewer->latest);
	terminal_destroy(&viewer->terminal);
}

static void save(const struct viewer *viewer)
{
	scoped(memory) char *path = NULL;
	scoped(error) struct sift_error *error =
		viewer->latest.picture
			? live_save(viewer->latest.picture, viewer->settings->save_stem, &path)
			: error_new("there is nothing to save yet");

	notice(error ? "%s" : "wrote %s", error ? error->message : path);
}

/* Keys come as they are typed, and unseen. */
static void take_keyboard(const struct viewer *viewer)
{
	struct termios modes;

	if (viewer->keys_fd < 0 || tcgetattr(viewer->keys_fd, &modes) < 0)
		return;
	rescue_prepare(viewer->keys_fd);
	rescue_arm("");
	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	tcsetattr(viewer->keys_fd, TCSANOW, &modes);
}

/* Until there is a new picture, which becomes the latest. False if there are no more. */
static bool await_picture(struct viewer *viewer)
{
	struct mailbox *mailbox = viewer->session.mailbox;

	for (;;) {
		struct pollfd fds[] = {{viewer->session.alarms_fd, POLLIN},
				       {viewer->keys_fd, POLLIN},
				       {mailbox->fd, POLLIN}};
		const bool is_closed = mailbox_acknowledge(mailbox);
		const struct delivery delivery = mailbox_take(mailbox);
		char key = 0;

		if (delivery.picture) {
			delivery_destroy(&viewer->latest);
			viewer->latest = delivery;
		}
		if (delivery.picture || is_closed)
			return delivery.picture;
		poll(fds, ARRAY_SIZE(fds), -1);
		if (fds[1].revents && read(viewer->keys_fd, &key, 1) < 1)
			viewer->keys_fd = -1;

		const unsigned int alarms = alarms_take();

		if (alarms & ALARM_CHILD)
			recording_thread_wake(viewer->recording);
		if (alarms & ALARM_WOKEN)
			note_stop(mailbox);
		if (alarms & ALARM_SAVE || key == 'w')
			save(viewer);
		if (alarms & ALARM_END || key == 'q') {
			recording_thread_stop(viewer->recording);
			alarms_give_up_ending();
		} else if (alarms & ALARM_STOP) {
			rescue_disarm();
			alarms_stop();
			take_keyboard(viewer);
		}
	}
}

/* On a terminal it takes the place of the last, and is cut to fit. */
static void print_picture(struct viewer *viewer)
{
	const struct picture *picture = viewer->latest.picture;
	struct table_options table = viewer->settings->table.options;
	struct out *out = &viewer->terminal.out;
	scoped(out) struct out text = {.colour = out->colour};
	struct winsize size = {};

	if (viewer->has_screen)
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	table.max_rows = table.max_rows ?: size.ws_row ?: PIPED_ROWS;
	tables_print(&picture->profile, picture->recordings, &table, &viewer->settings->replay,
		     &text);

	const char *end = out_text(&text);

	for (size_t left = size.ws_row ? size.ws_row - 1U : SIZE_MAX; left && *end; left--)
		end = strchr(end, '\n') + 1;
	out_str(out, viewer->has_screen ? "\033[H\033[2J\033[?7l" : "");
	out_bytes(out, text.data, (size_t)(end - text.data));
	out_str(out, viewer->has_screen ? "\033[?7h" : "");
	out_flush(out);
}

static struct sift_error *view_text(struct viewer *viewer)
{
	const bool has_command = *viewer->recording->options->target.command;

	terminal_open(&viewer->terminal, COLOUR_WHEN_AUTO, false);
	viewer->has_screen = isatty(STDOUT_FILENO) && !equal(getenv("TERM") ?: "dumb", "dumb");
	if (viewer->has_screen && !has_command && tcgetpgrp(STDIN_FILENO) == getpgrp())
		viewer->keys_fd = STDIN_FILENO;
	take_keyboard(viewer);
	while (!viewer->terminal.out.errnum && await_picture(viewer)) {
		TRY(layout_check(&viewer->settings->table.layout,
				 viewer->latest.picture->recordings));
		print_picture(viewer);
		if (!viewer->has_screen)
			mailbox_pass_on_remarks(viewer->session.mailbox, &remarks_on_stderr);
	}
	if (viewer->latest.picture)
		picture_remark(viewer->latest.picture, &remarks_on_stderr);
	return out_finish(&viewer->terminal.out);
}

/* The screen is taken only when there is something to show, so that an error stays in sight. */
static struct sift_error *view_browser(struct viewer *viewer)
{
	if (!await_picture(viewer) || viewer->recording->is_stopped)
		return NULL;
	return session_run(&viewer->session, take(viewer->latest.picture));
}

static void end_pictures(void *live, struct sift_error *error)
{
	live_end(live, error);
}

static struct sift_error *view(const struct settings *settings, struct session session,
			       struct recording_thread *recording, struct live *live)
{
	scoped(viewer) struct viewer viewer = {settings, session, recording, .keys_fd = -1};
	struct sift_error *error = recording_thread_start(recording, end_pictures, live);

	if (error) {
		live_end(live, NULL);
		return error;
	}
	error = settings->interface == INTERFACE_BROWSER ? view_browser(&viewer)
							 : view_text(&viewer);
	recording_thread_stop(recording);
	rescue_disarm();
	alarms_give_up_ending();
	recording_thread_join(recording);
	return error;
}

static struct sift_error *settle(struct settings *settings, struct invocation *invocation)
{
	struct record_options *record = &settings->sampling.record;
	struct table_options *table = &settings->table.options;

	if (record->branch_sample_type)
		settings->table.layout.lens.mode = LENS_BRANCHES;
	TRY(table_settle(&settings->table));
	TRY(wall_settle(&settings->replay, &table->keys, &settings->table.layout.lens));
	TRY(layout_check_spelling(&settings->table.layout));
	vec_each(key, &table->keys)
		record->sample_type |=
			(*key)->sample_type & ~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
							  PERF_SAMPLE_BRANCH_STACK);
	if (settings->interface == INTERFACE_BROWSER && table_needs_text(&settings->table))
		return error_usage(
			"the browser doesn't have all these columns and keys. Leave out --tui");
	if (settings->replay.wall.is_on)
		event_specs_add_made(&record->events, MADE_WAITS);
	TRY(sampling_settle(&settings->sampling));
	TRY(interface_settle(&settings->interface, table_needs_text(&settings->table)));
	if (settings->hides_kernel && settings->hides_user)
		return error_usage("-K and -U leave nothing to show. Give one of them");
	table->hidden = settings->hides_kernel ? HIDE_KERNEL
			: settings->hides_user ? HIDE_USER
					       : HIDE_NOTHING;
	table->relative |= table->hidden != HIDE_NOTHING;
	record->all_cgroups |= tables_need(table).details & DETAIL_CGROUP;
	if (settings->interface == INTERFACE_BROWSER || tables_need(table).details & DETAIL_CPU)
		record->sample_type |= PERF_SAMPLE_CPU;
	record->command_line = invocation->command_line;
	record->target.command = invocation->words;
	record->target.streams =
		settings->interface == INTERFACE_BROWSER ? STREAMS_NONE : STREAMS_OURS;
	if (settings->interface == INTERFACE_BROWSER)
		shorten_names_by_default(&settings->replay);
	vec_push(&settings->replay.inputs, xstrdup("-"));
	settings->replay.jobs = 1;
	return replay_check_options(&settings->replay);
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.sampling.record = {.output = "top",
				    .clock = CLOCK_MONOTONIC,
				    .no_cache = true,
				    .rolling.interval_ns = DEFAULT_INTERVAL_NS},
		.table = TABLE_SETTINGS("dso,sym"),
		.replay.max_stack = DEFAULT_MAX_STACK,
		.save_stem = "perf.data",
	};
	struct record_options *record = &settings.sampling.record;
	scoped(mailbox) struct mailbox mailbox = {.fd = -1};
	scoped(live) struct live live = {};
	scoped(recording_thread) struct recording_thread recording = {};
	struct session session = {
		.mailbox = &mailbox, .on_child = recording_thread_wake, .context = &recording};

	TRY(recording_thread_open(&recording, record));
	settings.sampling.table = &settings.table;
	TRY(options_parse(invocation, &settings));
	TRY(settle(&settings, invocation));
	session.options = settings.browsing;
	TRY(query_from_table(&session.options.query, &settings.table.options));
	TRY(mailbox_open(&mailbox));

	struct profile_plan plan = tables_need(&settings.table.options);
	atomic_bool forgets = settings.forgets;

	plan.time_quantum_ns = TIME_QUANTUM_NS;
	plan.merges_namesakes =
		settings.replay.symbols.style.is_short && plan.grain == GRAIN_FUNCTION;
	if (settings.interface == INTERFACE_BROWSER)
		plan = picture_plan(plan, &settings.replay);
	session.options.save_stem = settings.save_stem;
	session.options.forgets = &forgets;
	record->rolling =
		(struct rolling_options){record->rolling.interval_ns, &forgets, live_add, &live};
	settings.replay.remarks = mailbox_remarks(&mailbox);
	remarks_go_to(&record->target.remarks, settings.replay.remarks);
	TRY(alarms_open(&session.alarms_fd));
	TRY(live_start(&live, &settings.replay, &plan, &mailbox));

	struct sift_error *error = view(&settings, session, &recording, &live);

	live_destroy(&live);
	mailbox_pass_on_remarks(&mailbox, &remarks_on_stderr);
	invocation->exit_status = recording.exit_status;
	return error ?: take(mailbox.error);
}

const struct command top_command = {
	.name = "top",
	.summary = "show where samples are falling now, and whether to trust them",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description = "Samples as record does, and shows the profile of the last moments in the "
		       "browser of report, or as text. At each refresh, one in eight of the older "
		       "samples expires. What is shown can be saved as a recording.",
	.groups = {{options, 0},
		   {sampling_option_table, offsetof(struct settings, sampling)},
		   {further_sampling_table, offsetof(struct settings, sampling), WITH_THE_ALIAS},
		   {target_option_table, offsetof(struct settings, sampling.record.target)},
		   {table_option_table, offsetof(struct settings, table)},
		   {annotation_option_table, offsetof(struct settings, browsing)},
		   {wall_option_table, offsetof(struct settings, replay)},
		   {stack_option_table, offsetof(struct settings, replay)}},
	.examples = {{"The whole machine, for a second",
		      "perfsift top --stdio -d 0.5 --timeout 1000"},
		     {"A command, with call chains",
		      "perfsift top --stdio -g -- perfsift test -w noploop 0.2"}},
	.lacks = {{" --stitch-lbr ", NO_STITCHING},
		  {" --branch-history ", NO_BLOCKS},
		  {" -D --dump-symtab ", "-v tells which files give the names"},
		  {" -f --count-filter ", "use --percent-limit"},
		  {" --sym-annotate ", "in the browser, the key a annotates a function"},
		  {" --switch-on --switch-off --show-on-off-events ",
		   "the sample that switches may have expired. Record, and give it to report"}},
	.run = run,
};
