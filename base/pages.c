#include "base/pages.h"

#include "base/alloc.h"
#include "base/cleanup.h"

#define PAGES_PER_WORKER 4

struct page {
	struct job job;
	page_writer *write;
	void *context;
	size_t index;
	struct out text;
};

static void write_page(struct job *job, uint32_t worker)
{
	struct page *page = (struct page *)job;

	page->text.size = 0;
	page->write(page->context, page->index, worker, &page->text);
}

void pages_print(struct crew *crew, size_t count, page_writer *write, void *context,
		 struct out *out)
{
	const size_t workers = crew_size(crew);
	const size_t size = PAGES_PER_WORKER * workers;

	if (count < 2 || size <= PAGES_PER_WORKER) {
		for (size_t i = 0; i < count && !out->errnum; i++)
			write(context, i, crew_caller(crew), out);
		return;
	}

	scoped(memory) struct page *pages = xcalloc(size, sizeof(*pages));

	for (size_t sent = 0, done = 0; done < sent || (sent < count && !out->errnum); done++) {
		for (; sent < MIN(count, done + size) && !out->errnum; sent++) {
			struct page *page = &pages[sent % size];

			*page = (struct page){{write_page}, write, context, sent, page->text};
			page->text.colour = out->colour;
			crew_submit(crew, &page->job);
		}
		crew_wait(crew, &pages[done % size].job);
		out_pass_on(out, pages[done % size].text.data, pages[done % size].text.size);
	}
	for (size_t i = 0; i < size; i++)
		out_destroy(&pages[i].text);
}
