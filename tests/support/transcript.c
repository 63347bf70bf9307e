#include "tests/support/transcript.h"

#include "tests/support/check.h"

void transcript_take(struct transcript *transcript, struct reader *reader, struct sift_error *error)
{
	const struct record *record;

	while (!error && !(error = reader_next(reader, &record)) && record) {
		const uint64_t hash = hash_bytes(record->header, record->header->size);

		vec_push(&transcript->records,
			 hash_mix(hash_mix(hash, record->offset),
				  record->event ? record->event->index + 1 : 0));
		transcript->samples += record->header->type == RECORD_SAMPLE;
	}
	transcript->error = error ?: reader_damage(reader);
}

void transcript_of_fd(struct transcript *transcript, int fd, const struct reader_options *options)
{
	scoped(reader) struct reader reader = {};

	transcript_take(transcript, &reader, reader_open(&reader, fd_path(fd).text, options));
}

static const char *message_of(const struct sift_error *error)
{
	return error ? error->message : "no error";
}

void transcripts_must_agree(const struct transcript *a, const struct transcript *b, uint64_t seed)
{
	cr_assert(!strcmp(message_of(a->error), message_of(b->error)), "seed %d: '%s' and '%s'",
		  (int)seed, message_of(a->error), message_of(b->error));
	cr_assert(!a->error || a->error->kind == b->error->kind, "seed %d", (int)seed);
	cr_assert_eq(a->records.count, b->records.count, "seed %d: %zu and %zu records", (int)seed,
		     a->records.count, b->records.count);
	cr_assert(!a->records.count || !memcmp(a->records.items, b->records.items,
					       a->records.count * sizeof(uint64_t)),
		  "seed %d: the records differ", (int)seed);
}

void transcript_destroy(struct transcript *transcript)
{
	vec_free(&transcript->records);
	sift_error_free(transcript->error);
}
