#include "cli/progress.h"

#include <unistd.h>

#include "base/clock.h"

#define SHOW_AFTER_NS NS_PER_S
#define SHOW_EVERY_NS (200 * NS_PER_MS)

static void show(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	struct progress_line *line = context;
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - line->started_ns < SHOW_AFTER_NS || now - line->shown_ns < SHOW_EVERY_NS)
		return;
	line->shown_ns = now;
	if (done_bytes <= total_bytes)
		dprintf(STDERR_FILENO, "\rperfsift: reading, %.0f%%",
			percent_of(done_bytes, total_bytes));
	else
		dprintf(STDERR_FILENO, "\rperfsift: reading, %zu MB", (size_t)(done_bytes / MIB));
}

static void end(void *context)
{
	if (((const struct progress_line *)context)->shown_ns)
		dprintf(STDERR_FILENO, "\r\033[K");
}

void progress_line_attach(struct progress_line *line, struct replay_options *options,
			  bool prints_as_it_reads)
{
	*line = (struct progress_line){.started_ns = clock_ns(CLOCK_MONOTONIC)};
	if (!options->quiet && isatty(STDERR_FILENO) &&
	    !(prints_as_it_reads && isatty(STDOUT_FILENO)))
		options->progress = (struct progress){show, end, line};
}
