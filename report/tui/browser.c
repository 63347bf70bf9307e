/* The stack of panes, and what all of them share. */
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "report/tui/live.h"
#include "report/tui/pane.h"
#include <fcntl.h>

#define KEYS_WIDTH 15

static void browser_pop(struct browser *browser)
{
	struct pane *pane = browser->panes[--browser->pane_count];

	if (pane->kind->forget)
		pane->kind->forget(browser, pane);
	if (pane->kind->destroy)
		pane->kind->destroy(pane);
	free(pane);
}

void browser_push(struct browser *browser, struct pane *pane)
{
	/* Only following calls goes this deep, and then the latest gives way. */
	if (browser->pane_count == MAX_PANES)
		browser_pop(browser);
	browser->panes[browser->pane_count++] = pane;
}

void leave_pane(struct browser *browser, uint32_t press)
{
	(void)press;
	if (browser->pane_count > 1)
		browser_pop(browser);
	else
		browser->is_done = true;
}

static void forget_projection(struct browser *browser)
{
	for (size_t i = 0; i < browser->pane_count; i++)
		if (browser->panes[i]->kind->forget)
			browser->panes[i]->kind->forget(browser, browser->panes[i]);
}

static void forget_picture(struct browser *browser)
{
	free(take(browser->stand_ins));
	splitter_destroy(&browser->outward);
	splitter_destroy(&browser->inward);
	listing_kit_destroy(&browser->kit);
	browser->kit = (struct listing_kit){};
	delivery_destroy(&browser->shown);
}

void browser_project(const struct browser *browser, struct delivery *delivery)
{
	if (!delivery->projection)
		delivery->projection = projection_new(delivery->picture, &browser->query);
	else if (delivery->projection->query.edition != browser->query.edition)
		projection_ask(delivery->projection, &browser->query);
}

void browser_requery(struct browser *browser, bool only_narrows)
{
	forget_projection(browser);
	browser->query.edition++;
	mailbox_post_query(browser->mailbox, &browser->query);
	if (only_narrows)
		projection_narrow(browser->shown.projection, &browser->query);
	browser_project(browser, &browser->shown);
}

static void move_on(struct browser *browser)
{
	if (!browser->next.picture || browser->is_frozen)
		return;
	for (size_t i = browser->pane_count; i--;) {
		struct pane *pane = browser->panes[i];

		if (pane->kind->can_follow &&
		    !pane->kind->can_follow(browser, pane, &browser->next))
			return;
	}
	browser_project(browser, &browser->next);
	forget_projection(browser);
	forget_picture(browser);
	browser->shown = browser->next;
	browser->next = (struct delivery){};
	if (browser->shown.picture->stage == PICTURE_WHOLE && browser->options.annotated &&
	    !code_pane_open_named(browser, browser->options.annotated))
		browser->is_done = *browser->options.missed_annotated = true;
}

bool browser_check_mail(struct browser *browser)
{
	browser->has_ended = mailbox_acknowledge(browser->mailbox);

	const struct delivery delivery = mailbox_take(browser->mailbox);

	if (delivery.picture) {
		delivery_destroy(&browser->next);
		browser->next = delivery;
	}
	move_on(browser);
	return !browser->is_done;
}

struct browser *browser_new(const struct browser_options *options, struct mailbox *mailbox,
			    struct picture *first)
{
	struct browser *browser = xnew(struct browser);

	*browser = (struct browser){*options, mailbox, options->query, {first}};
	browser_requery(browser, false);
	table_pane_open(browser);
	return browser;
}

void browser_free(struct browser *browser)
{
	if (!browser)
		return;
	while (browser->pane_count)
		browser_pop(browser);
	forget_picture(browser);
	delivery_destroy(&browser->next);
	out_destroy(&browser->message);
	strings_destroy(&browser->written);
	free(browser);
}

void browser_draw(struct browser *browser, struct canvas *canvas)
{
	const struct area area = banner_draw(browser, canvas, browser_top(browser)->kind->hints);
	size_t first = browser->pane_count - 1;

	while (browser->panes[first]->kind->is_overlay)
		first--;
	browser->page_rows = MAX(area.height - 1, 1);
	for (size_t i = first; i < browser->pane_count; i++)
		browser->panes[i]->kind->draw(browser, browser->panes[i], area);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	scoped(memory) char *text = xformat_arguments(format);

	browser->message.size = 0;
	out_safe_str(&browser->message, text);
}

static bool is_offered(const struct browser *browser, const struct key_binding *binding)
{
	return !(binding->flags & BINDING_LIVE) || browser->options.save_stem;
}

static const struct key_binding *find_binding(const struct browser *browser, uint32_t press)
{
	array_each(table, browser_top(browser)->kind->bindings) {
		for (const struct key_binding *binding = *table; binding && binding->run;
		     binding++) {
			array_each(bound, binding->presses)
				if (*bound == press && is_offered(browser, binding))
					return binding;
		}
	}
	return NULL;
}

bool browser_press(struct browser *browser, uint32_t press)
{
	const struct key_binding *binding = press ? find_binding(browser, press) : NULL;

	if (binding && binding->flags & BINDING_SLOW) {
		browser_say(browser, "Working...");
		browser->options.show(browser->options.context);
	}
	browser->message.size = 0;
	if (binding)
		binding->run(browser, press);
	else if (browser_top(browser)->kind->type)
		browser_top(browser)->kind->type(browser, press);
	move_on(browser);
	return !browser->is_done;
}

bool browser_can_read(struct browser *browser, const struct binary *binary)
{
	binary = binary ?: binaries_find_overwritten(browser->shown.picture->binaries);
	if (!binary || !binary_is_overwritten(binary))
		return true;
	browser_say(browser, "%s has been overwritten. %s", binary->short_name->raw,
		    browser->options.save_stem ? "Its code can't be shown"
					       : "Open the recording again");
	return false;
}

struct splitter *browser_splitter(struct browser *browser, bool inward)
{
	const struct profile *profile = &browser->shown.picture->profile;
	struct splitter *splitter = inward ? &browser->inward : &browser->outward;
	const uint32_t *stand_ins = browser->shown.picture->stand_ins ?: browser->stand_ins;

	if (!stand_ins)
		stand_ins = browser->stand_ins = call_tree_stand_ins(profile);
	*splitter = (struct splitter){profile, inward, stand_ins, splitter->slots};
	return splitter;
}

struct focus browser_focus(struct browser *browser)
{
	size_t i = browser->pane_count - 1;

	while (!browser->panes[i]->kind->focus)
		i--;
	return browser->panes[i]->kind->focus(browser, browser->panes[i]);
}

static void note_written(struct browser *browser, char *path)
{
	vec_push(&browser->written, path);
	browser_say(browser, "Wrote %s", path);
}

void browser_write_file(struct browser *browser, const char *stem, struct out *text)
{
	for (unsigned int number = 0;; number++) {
		scoped(memory) char *path = xformat("%s.%u", stem, number);
		scoped(fd) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		const int errnum = fd < 0 ? errno : write_all(fd, text->data, text->size);

		if (errnum == EEXIST)
			continue;
		if (errnum)
			browser_say(browser, "Can't write to %s: %s", path, strerror(errnum));
		else
			note_written(browser, take(path));
		return;
	}
}

void browser_save(struct browser *browser)
{
	scoped(memory) char *path = NULL;
	scoped(error) struct sift_error *error =
		live_save(browser->shown.picture, browser->options.save_stem, &path);

	if (error)
		browser_say(browser, "%s", error->message);
	else
		note_written(browser, take(path));
}

void browser_last_words(const struct browser *browser, const struct remarks *remarks)
{
	if (browser->options.annotated && *browser->options.missed_annotated)
		return;
	picture_remark(browser->next.picture ?: browser->shown.picture, remarks);
	vec_each(path, &browser->written)
		remark(remarks, "wrote %s", *path);
}

static void show_help(struct browser *browser, uint32_t press)
{
	scoped(out) struct out text = {};

	(void)press;
	array_each(table, browser_top(browser)->kind->bindings) {
		for (const struct key_binding *binding = *table; binding && binding->run;
		     binding++) {
			if (!is_offered(browser, binding))
				continue;
			out_padded(&text, binding->keys, strlen(binding->keys), -KEYS_WIDTH);
			out_printf(&text, "  %s\n", binding->help);
		}
	}
	out_printf(&text, "%-*s  stop, or end, from anywhere\n", KEYS_WIDTH, "Ctrl-Z Ctrl-C");
	text_pane_open(browser, "Keys", &text);
}

static void show_verdict(struct browser *browser, uint32_t press)
{
	const struct picture *picture = browser->shown.picture;
	scoped(out) struct out text = {};

	(void)press;
	if (picture->stage == PICTURE_PARTIAL)
		out_str(&text, "There is a verdict when all has been read.\n\n");
	if (picture->details.size)
		out_bytes(&text, picture->details.data, picture->details.size);
	if (browser->has_ended && browser->mailbox->error) {
		out_safe_str(&text, browser->mailbox->error->message);
		out_char(&text, '\n');
	}
	if (picture->notes.size)
		out_bytes(&text, picture->notes.data, picture->notes.size);
	mailbox_print_remarks(browser->mailbox, &text);
	text_pane_open(browser, "The ledger, the verdict and notes", &text);
}

static void show_header(struct browser *browser, uint32_t press)
{
	const struct out *header = &browser->shown.picture->header;
	scoped(out) struct out text = {};

	(void)press;
	if (header->size)
		out_bytes(&text, header->data, header->size);
	else
		out_str(&text, "The header is shown when all has been read.\n");
	text_pane_open(browser, "Header", &text);
}

static void freeze(struct browser *browser, uint32_t press)
{
	(void)press;
	browser->is_frozen = !browser->is_frozen;
}

static void toggle_forgetting(struct browser *browser, uint32_t press)
{
	const bool forgets = !*browser->options.forgets;

	(void)press;
	*browser->options.forgets = forgets;
	browser_say(browser, forgets ? "Each refresh starts from nothing" : "Old samples fade");
}

static void save(struct browser *browser, uint32_t press)
{
	(void)press;
	browser_save(browser);
}

const struct key_binding common_bindings[] = {
	{{'v'}, "v", "the ledger, the whole verdict, and notes", show_verdict},
	{{'i'}, "i", "the recording's header", show_header},
	{{'w'}, "w", "write the samples on the screen as a recording", save, BINDING_LIVE},
	{{'f'}, "f", "freeze the screen, or let it go on", freeze, BINDING_LIVE},
	{{'z'},
	 "z",
	 "start each refresh from nothing, or let samples fade",
	 toggle_forgetting,
	 BINDING_LIVE},
	{{'?', 'h', PRESS_F1}, "? h F1", "these keys", show_help},
	{{'q'}, "q", "go back; in the table, end", leave_pane},
	{},
};
