#include "record/target/remote.h"

#include <errno.h>
#include <poll.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

/* For both reading and writing, so that it neither waits for the other side nor ends with it. */
static struct sift_error *open_fifo(const char *path, int *fd)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
		return error_new("'%s' is not a FIFO. Make one for --control with mkfifo", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_advise(error_os(errno, "can't open '%s' for --control", path),
				      "Make it with mkfifo")
		       : NULL;
}

static struct sift_error *copy_descriptor(const char *number, int *fd)
{
	uint64_t given;

	if (!parse_u64(number, &given) || given > INT32_MAX)
		return error_usage("--control fd: takes the numbers of descriptors, not '%s'",
				   number);
	*fd = fcntl((int)given, F_DUPFD_CLOEXEC, 0);
	return *fd < 0 ? error_os(errno, "can't use descriptor %s for --control", number) : NULL;
}

struct sift_error *remote_open(struct remote *remote, const char *text)
{
	const bool is_fifo = starts_with(text, "fifo:");
	scoped(strings) string_vec names = {};
	int *const fds[] = {&remote->fd, &remote->ack_fd};

	*remote = (struct remote){true, -1, -1};
	if (is_fifo || starts_with(text, "fd:"))
		split(strchr(text, ':') + 1, ",", &names);
	if (!names.count || names.count > ARRAY_SIZE(fds))
		return error_usage(
			"--control takes fifo:CONTROL[,ACK] or fd:CONTROL[,ACK], not '%s'", text);
	for (size_t i = 0; i < names.count; i++)
		TRY((is_fifo ? open_fifo : copy_descriptor)(names.items[i], fds[i]));
	return NULL;
}

/* A descriptor that we were given shares its flags with its other users, so it may block. */
static bool is_ready(int fd, short events)
{
	return fd >= 0 && poll(&(struct pollfd){fd, events}, 1, 0) > 0;
}

static void read_more(struct remote *remote)
{
	if (remote->size == sizeof(remote->text) - 1 || !is_ready(remote->fd, POLLIN))
		return;

	const ssize_t size = read(remote->fd, remote->text + remote->size,
				  sizeof(remote->text) - 1 - remote->size);

	if (!size || (size < 0 && errno != EAGAIN && errno != EINTR))
		fd_destroy(&remote->fd);
	remote->size += (size_t)MAX(size, 0);
	remote->text[remote->size] = '\0';
}

static struct remote_command parse(char *line)
{
	static const char *const verbs[REMOTE_UNKNOWN] = {
		[REMOTE_ENABLE] = "enable",	[REMOTE_DISABLE] = "disable",
		[REMOTE_SNAPSHOT] = "snapshot", [REMOTE_STOP] = "stop",
		[REMOTE_EVLIST] = "evlist",	[REMOTE_PING] = "ping"};
	const size_t length = strcspn(line, " \t");
	const char *argument = line + length + strspn(line + length, " \t");

	for (enum remote_verb verb = 0; verb < REMOTE_UNKNOWN; verb++)
		if (strlen(verbs[verb]) == length && starts_with(line, verbs[verb]))
			return (struct remote_command){verb, *argument ? argument : NULL};
	return (struct remote_command){REMOTE_UNKNOWN, line};
}

/* A command ends with its line, with a NUL, or with all that has been written. */
bool remote_next(struct remote *remote, struct remote_command *command)
{
	for (; remote->is_open && (read_more(remote), remote->size);) {
		size_t length = strcspn(remote->text, "\r\n");
		const size_t taken = MIN(length + 1, remote->size);

		memcpy(remote->line, remote->text, length);
		memmove(remote->text, remote->text + taken, (remote->size -= taken) + 1);
		while (length && strchr(" \t", remote->line[length - 1]))
			length--;
		remote->line[length] = '\0';
		*command = parse(remote->line + strspn(remote->line, " \t"));
		if (length)
			return true;
	}
	return false;
}

/* With its NUL, as perf sends it. One that nobody reads is dropped. */
void remote_acknowledge(const struct remote *remote)
{
	static const char ack[] = "ack\n";

	if (is_ready(remote->ack_fd, POLLOUT) && write(remote->ack_fd, ack, sizeof(ack)) < 0)
		return;
}

void remote_destroy(struct remote *remote)
{
	if (!remote->is_open)
		return;
	fd_destroy(&remote->fd);
	fd_destroy(&remote->ack_fd);
}
