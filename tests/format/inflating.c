/* Whatever a crew does ahead of the reader, nothing may tell of it. */
#include <sys/mman.h>

#include "base/file.h"
#include "format/body.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"
#include "tests/support/transcript.h"

#define SEEDS 16
#define DAMAGES_PER_SEED 12
#define SAMPLE_COPIES 6

TestSuite(inflating, .timeout = 600);

enum style {
	STYLE_OURS,
	STYLE_OURS_SWAPPED,
	STYLE_PERF,
	STYLE_PERF_PADDED, /* in COMPRESSED2 records */
	STYLES,
};

struct packed {
	struct bytes bytes; /* of the whole recording */
	u64_vec starts;	    /* of its outer records */
	uint64_t samples;
};

static void packed_destroy(struct packed *packed)
{
	bytes_destroy(&packed->bytes);
	vec_free(&packed->starts);
}

static bool ends_a_run(const struct record_header *header)
{
	const struct record_header *inner = body_unwrap((struct record_header *)header) ?: header;

	return inner->type == RECORD_FINISHED_ROUND || inner->type == RECORD_FILTERED_SAMPLES;
}

/* Makes the runs of the kernel's records long and short, and worth compressing. */
static void lengthen_runs(struct synthetic *made)
{
	struct bytes records = {};
	uint32_t rarity = 1;

	records_each(header, made->records.data, made->records.size) {
		if (ends_a_run(header) && random_below(&made->random, rarity))
			continue;
		if (ends_a_run(header))
			rarity = 1U << random_below(&made->random, 8);
		for (int i = 0; i < (header->type == RECORD_SAMPLE ? SAMPLE_COPIES : 1); i++)
			bytes_add(&records, header, header->size);
	}
	bytes_destroy(&made->records);
	made->records = records;
}

/* In pieces that end anywhere, also inside a block. */
static void add_run(struct bytes *records, ZSTD_CCtx *zstd, ZSTD_inBuffer run, enum style style,
		    uint64_t *random)
{
	for (size_t left = run.size; left;) {
		const struct record_header header = {style == STYLE_PERF ? RECORD_COMPRESSED
									 : RECORD_COMPRESSED2};
		uint8_t piece[60 * KIB];
		ZSTD_outBuffer out = {piece, 1 + random_below(random, sizeof(piece)), 0};

		left = ZSTD_compressStream2(zstd, &out, &run, ZSTD_e_flush);
		cr_assert_not(ZSTD_isError(left));

		const size_t start = bytes_begin_record(records, &header, sizeof(header));

		if (style == STYLE_PERF_PADDED)
			bytes_u64(records, out.pos);
		bytes_add(records, piece, out.pos);
		((struct record_header *)(records->data + start))->size =
			(uint16_t)(records->size - start);
		if (style == STYLE_PERF_PADDED)
			bytes_end_record(records, start);
	}
}

static void compress_as_perf(struct synthetic *made, enum style style)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct bytes records = {};
	ZSTD_inBuffer run = {made->records.data};

	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	records_each(header, made->records.data, made->records.size) {
		if (record_is_from_kernel(header->type)) {
			run.size += header->size;
			continue;
		}
		add_run(&records, zstd, run, style, &made->random);
		bytes_add(&records, header, header->size);
		run = (ZSTD_inBuffer){(const uint8_t *)header + header->size};
	}
	ZSTD_freeCCtx(zstd);
	bytes_destroy(&made->records);
	made->records = records;
}

static void pack(struct packed *packed, uint64_t seed, size_t records)
{
	const enum style style = seed % STYLES;
	const struct writer_options options = {.pipe_mode = true,
					       .swapped = style == STYLE_OURS_SWAPPED,
					       .zstd_level = style < STYLE_PERF};
	scoped(synthetic) struct synthetic made;

	synthetic_make(&made, seed, records, ENCODING_WRAPPED);
	lengthen_runs(&made);
	if (style >= STYLE_PERF)
		compress_as_perf(&made, style);

	scoped(fd) int fd = synthetic_write(&made, &options);

	*packed = (struct packed){.samples = made.samples.count * SAMPLE_COPIES};
	packed->bytes.data = (uint8_t *)read_fd(fd, &packed->bytes.size);
	for (size_t at = sizeof(struct pipe_header); at < packed->bytes.size;) {
		struct record_header header = *(struct record_header *)(packed->bytes.data + at);

		if (options.swapped)
			swap_record_header(&header);
		vec_push(&packed->starts, at);
		at += header.size;
	}
}

static int file_of(const struct bytes *bytes)
{
	const int fd = memfd_create("recording", 0);

	cr_assert_eq(write_all(fd, bytes->data, bytes->size), 0);
	return fd;
}

/* The record still leads to the next, but what it holds has no end. */
static void shorten(struct bytes *bytes, size_t start)
{
	struct record_header *header = (struct record_header *)(bytes->data + start);
	const size_t end = start + header->size, cut = excess(header->size, sizeof(*header)) / 2;

	if (end > bytes->size)
		return;
	header->size -= cut;
	memmove(bytes->data + end - cut, bytes->data + end, bytes->size - end);
	bytes->size -= cut;
}

/* Half of the time it hits the start of a record, where a byte decides the most. */
static void spoil(struct bytes *bytes, const u64_vec *starts, uint64_t *random)
{
	const size_t start = starts->items[random_below(random, starts->count)];
	const size_t at = random_below(random, 2) ? start + random_below(random, 24)
						  : random_below(random, bytes->size);
	const size_t span = 1 + random_below(random, BIT(random_below(random, 17)));

	if (MAX(at + span, start + sizeof(struct record_header)) > bytes->size)
		return;
	switch (random_below(random, 8)) {
	case 0:
		memset(bytes->data + at, 0, span);
		break;
	case 1:
		memmove(bytes->data + at, bytes->data + at + span, bytes->size - at - span);
		bytes->size -= span;
		break;
	case 2:
		bytes->size = MAX(at, bytes->size / 2);
		break;
	case 3:
	case 4:
		shorten(bytes, start);
		break;
	default:
		bytes->data[at] ^= 1U << random_below(random, 8);
	}
}

Test(inflating, gives_the_same_records_and_damage_with_any_crew)
{
	struct crew *crews[] = {crew_new(1), crew_new(2), crew_new(16)};
	uint32_t damaged = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		scoped(packed) struct packed packed;
		uint64_t random = seed;

		pack(&packed, seed, 3000);
		for (uint64_t attempt = 0; attempt <= DAMAGES_PER_SEED; attempt++) {
			struct reader_options options = {.ordered = attempt % 2};
			scoped(transcript) struct transcript alone = {};
			scoped(bytes) struct bytes bytes = {};

			bytes_add(&bytes, packed.bytes.data, packed.bytes.size);
			for (uint64_t left = attempt; left; left /= 2)
				spoil(&bytes, &packed.starts, &random);

			scoped(fd) int fd = file_of(&bytes);

			transcript_of_fd(&alone, fd, &options);
			cr_assert(attempt || (!alone.error && alone.samples == packed.samples));
			damaged += alone.error != NULL;
			array_each(crew, crews) {
				scoped(transcript) struct transcript helped = {};

				options.crew = *crew;
				transcript_of_fd(&helped, fd, &options);
				transcripts_must_agree(&alone, &helped, seed * 1000 + attempt);
			}
		}
	}
	cr_assert_gt(damaged, SEEDS * DAMAGES_PER_SEED / 2);
	array_each(crew, crews)
		crew_free(*crew);
}

struct reading {
	struct crew *crew;
	int fd;
	uint64_t samples, helped_samples, wanted_samples;
	bool is_sound;
};

struct kept_record {
	const struct record_header *header;
	struct chunk *chunk;
	uint64_t hash;
};

static bool is_helped(const struct reader *reader)
{
	const struct inflater *inflater = &reader->lanes.items[0].stream.inflater;

	return inflater->relay || inflater->window.is_shared;
}

/* It holds on to some records, and leaves once it has had enough. */
static void read_some_samples(void *context, size_t index, uint32_t worker)
{
	struct reading *reading = (struct reading *)context + index;
	scoped(reader) struct reader reader = {};
	scoped(memory) VEC(struct kept_record) kept = {};
	const struct record *record;

	(void)worker;
	reading->is_sound = succeeded(reader_open(&reader, fd_path(reading->fd).text,
						  &(struct reader_options){.crew = reading->crew}));
	while (reading->is_sound && reading->samples < reading->wanted_samples) {
		reading->is_sound = succeeded(reader_next(&reader, &record)) && record;
		if (!reading->is_sound || record->header->type != RECORD_SAMPLE)
			continue;
		reading->helped_samples += is_helped(&reader);
		if (reading->samples++ % 1000 == 0)
			vec_push(&kept, (struct kept_record){
						record->header, chunk_hold(reader_chunk(&reader)),
						hash_bytes(record->header, record->header->size)});
	}
	vec_each(old, &kept) {
		reading->is_sound &= hash_bytes(old->header, old->header->size) == old->hash;
		chunk_release(old->chunk);
	}
}

Test(inflating, is_shared_by_readers_in_a_loop_of_the_crew_which_keep_records_and_may_leave_early)
{
	struct crew *crew = crew_new(4);
	struct reading readings[2 * STYLES];

	for (uint64_t seed = 0; seed < ARRAY_SIZE(readings); seed++) {
		scoped(packed) struct packed packed;

		pack(&packed, seed, 5000);
		readings[seed] =
			(struct reading){crew, file_of(&packed.bytes),
					 .wanted_samples = packed.samples / (1 + seed / STYLES)};
	}
	crew_each(crew, ARRAY_SIZE(readings), read_some_samples, readings);
	array_each(reading, readings) {
		cr_assert(reading->is_sound);
		cr_assert_eq(reading->helped_samples, reading->wanted_samples);
		close(reading->fd);
	}
	crew_free(crew);
}

/* The next part is written only when the reader has run dry. */
struct feeder {
	const struct bytes *bytes;
	size_t given;
	struct queue *queue;
	const struct transcript *transcript;
	u64_vec samples_when_idle;
};

static void feed(void *context)
{
	struct feeder *feeder = context;
	const size_t size = MIN(feeder->bytes->size / 5, feeder->bytes->size - feeder->given);

	vec_push(&feeder->samples_when_idle, feeder->transcript->samples);
	cr_assert_eq(queue_write(feeder->queue, feeder->bytes->data + feeder->given, size), 0);
	feeder->given += size;
	if (!size)
		queue_end_writing(feeder->queue);
}

static u64_vec read_live(const struct packed *packed, struct crew *crew)
{
	scoped(transcript) struct transcript transcript = {};
	struct feeder feeder = {&packed->bytes, 0, queue_new(packed->bytes.size), &transcript};
	const struct reader_options options = {.idle = {feed, &feeder}, .crew = crew};
	struct reader reader = {};

	feed(&feeder);
	transcript_take(&transcript, &reader,
			reader_open_source(&reader, source_of_queue(feeder.queue), &options));
	reader_destroy(&reader);
	queue_free(feeder.queue);
	OK(transcript.error);
	cr_assert_eq(vec_last(&feeder.samples_when_idle), packed->samples);
	return feeder.samples_when_idle;
}

Test(inflating, gives_all_that_has_come_before_it_waits_for_more)
{
	struct crew *crew = crew_new(16);

	for (uint64_t seed = 0; seed < STYLES; seed++) {
		scoped(packed) struct packed packed;

		pack(&packed, seed, 3000);

		scoped(memory) u64_vec alone = read_live(&packed, NULL);
		scoped(memory) u64_vec helped = read_live(&packed, crew);

		cr_assert_eq(alone.count, helped.count);
		cr_assert_arr_eq(alone.items, helped.items, alone.count * sizeof(uint64_t));
	}
	crew_free(crew);
}
