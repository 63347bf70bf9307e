#include "cli/browse.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/notice.h"
#include "cli/screen/alarms.h"
#include "cli/screen/screen.h"
#include "cli/terminal.h"
#include "report/tui/loader.h"

struct sift_error *interface_settle(enum interface *interface, bool is_text_asked)
{
	if (*interface == INTERFACE_FITTING)
		*interface = !is_text_asked && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
					     tcgetpgrp(STDIN_FILENO) == getpgrp() &&
					     succeeded(screen_check())
				     ? INTERFACE_BROWSER
				     : INTERFACE_TEXT;
	else if (*interface == INTERFACE_BROWSER && !isatty(STDOUT_FILENO))
		*interface = INTERFACE_TEXT;
	return *interface == INTERFACE_BROWSER ? screen_check() : NULL;
}

bool inputs_have_pipe(const string_vec *inputs)
{
	struct stat status;

	vec_each(input, inputs)
		if (equal(*input, "-") || (stat(*input, &status) == 0 && S_ISFIFO(status.st_mode)))
			return true;
	return false;
}

struct sift_error *query_from_table(struct query *query, const struct table_options *table)
{
	*query = (struct query){.options = *table, .table = TABLE_NONE};
	query->options.keys = (sort_key_vec){};
	query->options.layout = NULL;
	return query_set_keys(query, &table->keys)
		       ? NULL
		       : error_usage("the browser takes %d sort keys at most", MAX_KEYS);
}

void note_stop(struct mailbox *mailbox)
{
	const struct remarks remarks = mailbox_remarks(mailbox);

	remark(&remarks,
	       "top was stopped for a while. If its target ran on, that is why samples were lost");
}

struct console {
	const struct session *session;
	int keys_fd;
	struct screen *screen;
	struct browser *browser;
};

static void console_destroy(struct console *console)
{
	screen_close(console->screen);
	if (console->browser && !console->session->is_quiet)
		browser_last_words(console->browser, &remarks_on_stderr);
	browser_free(console->browser);
	fd_destroy(&console->keys_fd);
}

static void show(void *context)
{
	const struct console *console = context;

	browser_draw(console->browser, screen_begin(console->screen));
	screen_show(console->screen);
}

/* False at the end. */
static bool heed_alarms(const struct console *console)
{
	const struct session *session = console->session;
	const unsigned int alarms = alarms_take();

	if (alarms & ALARM_CHILD && session->on_child)
		session->on_child(session->context);
	if (alarms & ALARM_SAVE && session->options.save_stem)
		browser_save(console->browser);
	if (alarms & ALARM_STOP && !(alarms & ALARM_END)) {
		screen_leave(console->screen);
		alarms_stop();
	}
	/* Others may have used the terminal meanwhile. */
	if (alarms & ALARM_WOKEN)
		screen_leave(console->screen);
	if (alarms & ALARM_WOKEN && session->options.save_stem)
		note_stop(session->mailbox);
	return !(alarms & ALARM_END);
}

/* Of keys that come faster than the screen can be drawn, only the last is drawn. */
static bool heed_keys(const struct console *console)
{
	for (uint32_t press; (press = screen_read(console->screen));)
		if (!browser_press(console->browser, press))
			return false;
	return true;
}

struct sift_error *session_run(const struct session *session, struct picture *first)
{
	scoped(console) struct console console = {
		session, isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					      : open("/dev/tty", O_RDONLY | O_CLOEXEC)};
	const int errnum = errno;
	struct browser_options options = session->options;

	options.show = show;
	options.context = &console;
	console.browser = browser_new(&options, session->mailbox, first);
	if (console.keys_fd < 0)
		return error_advise(error_os(errnum, "can't read the keyboard"), "Give --stdio");
	TRY(screen_open(&console.screen, console.keys_fd, colour_is_wanted()));
	for (bool has_mail = true; !has_mail || browser_check_mail(console.browser);) {
		struct pollfd fds[] = {{session->alarms_fd, POLLIN},
				       {console.keys_fd, POLLIN},
				       {session->mailbox->fd, POLLIN}};

		show(&console);
		poll(fds, ARRAY_SIZE(fds), -1);
		if (!heed_alarms(&console) || fds[1].revents & (POLLHUP | POLLERR | POLLNVAL) ||
		    (fds[1].revents && !heed_keys(&console)))
			break;
		has_mail = fds[2].revents;
	}
	return NULL;
}

static struct sift_error *browse_loading(const struct browser_options *options,
					 struct loader *loader)
{
	struct session session = {*options, loader->mailbox, .is_quiet = loader->options.quiet};
	scoped(delivery) struct delivery first = {loader_picture(loader)};

	TRY(alarms_open(&session.alarms_fd));
	mailbox_post_query(loader->mailbox, &options->query);
	TRY(loader_start(loader));

	struct sift_error *error = session_run(&session, take(first.picture));

	alarms_give_up_ending();
	/* It waits for a pipe or a server. */
	if (!loader_stop(loader)) {
		if (error)
			notice("%s", error->message);
		_exit(error ? (int)error->kind : EXIT_SUCCESS);
	}
	first = mailbox_take(loader->mailbox);
	return error ?: take(loader->mailbox->error);
}

struct sift_error *browse_recordings(const struct browser_options *options,
				     const struct replay_options *replay, struct profile_plan least)
{
	scoped(mailbox) struct mailbox mailbox = {.fd = -1};
	struct replay_options reading = *replay;
	scoped(workshop) struct workshop workshop = {};
	scoped(loader) struct loader loader = {};

	TRY(mailbox_open(&mailbox));
	remarks_go_to(&reading.remarks, mailbox_remarks(&mailbox));
	workshop_open(&workshop, &reading);

	struct sift_error *error = loader_open(&loader, &workshop, &reading, least, &mailbox)
					   ?: browse_loading(options, &loader);

	mailbox_pass_on_remarks(&mailbox, &remarks_on_stderr);
	return error;
}
