#include "report/tui/mailbox.h"

#include <sys/eventfd.h>

#include "base/lock.h"
#include "base/text.h"

#define MAX_REMARKS 100

struct sift_error *mailbox_open(struct mailbox *mailbox)
{
	const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	*mailbox = (struct mailbox){fd, PTHREAD_MUTEX_INITIALIZER};
	return fd < 0 ? error_os(errno, "can't make an eventfd") : NULL;
}

void delivery_destroy(struct delivery *delivery)
{
	projection_free(take(delivery->projection));
	picture_free(take(delivery->picture));
}

void mailbox_destroy(struct mailbox *mailbox)
{
	delivery_destroy(&mailbox->waiting);
	strings_destroy(&mailbox->remarks);
	sift_error_free(take(mailbox->error));
	fd_destroy(&mailbox->fd);
}

static void hear(void *context, const char *text)
{
	struct mailbox *mailbox = context;
	scoped(out) struct out safe = {};

	out_safe_str(&safe, text);
	hold(&mailbox->lock);
	vec_each(known, &mailbox->remarks)
		if (equal(*known, out_text(&safe)))
			return;
	if (mailbox->remarks.count < MAX_REMARKS)
		vec_push(&mailbox->remarks, xstrdup(out_text(&safe)));
	eventfd_write(mailbox->fd, 1);
}

struct remarks mailbox_remarks(struct mailbox *mailbox)
{
	return (struct remarks){hear, mailbox};
}

static bool read_query(struct mailbox *mailbox, struct query *query)
{
	hold(&mailbox->lock);
	*query = mailbox->query;
	return mailbox->has_query;
}

static struct delivery exchange(struct mailbox *mailbox, struct delivery delivery)
{
	hold(&mailbox->lock);

	const struct delivery before = mailbox->waiting;

	mailbox->waiting = delivery;
	return before;
}

void mailbox_deliver(struct mailbox *mailbox, struct picture *picture)
{
	struct query query;
	struct projection *projection =
		read_query(mailbox, &query) ? projection_new(picture, &query) : NULL;
	scoped(delivery) struct delivery unread =
		exchange(mailbox, (struct delivery){picture, projection});

	eventfd_write(mailbox->fd, 1);
}

void mailbox_close(struct mailbox *mailbox, struct sift_error *error)
{
	hold(&mailbox->lock);
	mailbox->is_closed = true;
	mailbox->error = error;
	eventfd_write(mailbox->fd, 1);
}

void mailbox_post_query(struct mailbox *mailbox, const struct query *query)
{
	hold(&mailbox->lock);
	mailbox->query = *query;
	mailbox->has_query = true;
}

struct delivery mailbox_take(struct mailbox *mailbox)
{
	return exchange(mailbox, (struct delivery){});
}

bool mailbox_acknowledge(struct mailbox *mailbox)
{
	eventfd_t count;

	hold(&mailbox->lock);
	eventfd_read(mailbox->fd, &count);
	return mailbox->is_closed;
}

void mailbox_pass_on_remarks(struct mailbox *mailbox, const struct remarks *remarks)
{
	hold(&mailbox->lock);
	for (; mailbox->passed_on < mailbox->remarks.count; mailbox->passed_on++)
		remark(remarks, "%s", mailbox->remarks.items[mailbox->passed_on]);
}

size_t mailbox_print_remarks(struct mailbox *mailbox, struct out *out)
{
	hold(&mailbox->lock);
	vec_each(text, &mailbox->remarks)
		if (out)
			out_printf(out, "%s\n", *text);
	return mailbox->remarks.count;
}
