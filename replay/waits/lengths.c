#include "replay/waits/lengths.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/reader.h"

#define PIECE_FLAGS (WAIT_BEGAN_EARLIER | WAIT_GOES_ON)
/* On any clock but the monotonic one, the ends of two pieces meet only roughly. */
#define SLACK_NS NS_PER_MS

static bool is_piece(const struct sample *sample)
{
	return sample->weight3 & PIECE_FLAGS && sample->decoded_for &&
	       attr_is_of_waits(sample->decoded_for);
}

static struct wait_piece piece_of(const struct sample *wait)
{
	return (struct wait_piece){(uint64_t)wait->pid << 32 | wait->tid, wait_start(wait),
				   wait->time, wait->period, wait->weight3};
}

static bool may_have_waits(const struct reader *reader)
{
	vec_each(event, &reader->meta.events)
		if (attr_is_of_waits(&(*event)->attr.is))
			return true;
	return reader->input.is_pipe_mode;
}

void wait_pieces_add_file(wait_pieces *pieces, const char *path)
{
	scoped(reader) struct reader reader = {};
	struct stat status;

	if (equal(path, "-") || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !succeeded(reader_open(&reader, path, &(struct reader_options){})) ||
	    !may_have_waits(&reader))
		return;
	for (const struct record *record; succeeded(reader_next(&reader, &record)) && record;)
		if (record->header->type == RECORD_SAMPLE && is_piece(&record->sample))
			vec_push(pieces, piece_of(&record->sample));
}

COMPARISON(by_thread_and_end, struct wait_piece)
{
	return COMPARE(a->thread, b->thread) ?: COMPARE(a->end_ns, b->end_ns);
}

/* Windows that overlap hold the same piece. */
static bool is_of_same_wait(const struct wait_piece *earlier, const struct wait_piece *later)
{
	return earlier->thread == later->thread &&
	       (earlier->end_ns == later->end_ns ||
		(earlier->flags & WAIT_GOES_ON && later->flags & WAIT_BEGAN_EARLIER &&
		 later->start_ns <= earlier->end_ns + SLACK_NS));
}

void wait_pieces_join(wait_pieces *pieces)
{
	struct wait_piece *all = pieces->items;

	vec_sort(pieces, by_thread_and_end);
	for (size_t first = 0, end; first < pieces->count; first = end) {
		end = first + 1;
		while (end < pieces->count && is_of_same_wait(&all[end - 1], &all[end]))
			end++;
		for (size_t i = first; i < end; i++)
			all[i].whole_ns = all[end - 1].end_ns - all[first].start_ns;
	}
}

uint64_t wait_pieces_whole_ns(const wait_pieces *pieces, const struct sample *sample)
{
	if (!pieces->count || !is_piece(sample))
		return sample->period;

	const struct wait_piece wanted = piece_of(sample);
	const struct wait_piece *found =
		bsearch(&wanted, pieces->items, pieces->count, sizeof(wanted), by_thread_and_end);

	return found ? found->whole_ns : sample->period;
}
