#include <sys/mman.h>

#include "format/reader.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"

#define MAPS 20000
#define PIECE_BYTES 65000

static const struct perf_event_attr *add_event(struct synthetic *made)
{
	const struct attr attr = {
		.is = {.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, .sample_id_all = 1}};
	struct event *event;

	OK(meta_add_event(&made->meta, &attr, &event));
	return &event->attr.is;
}

static const char *path_of(uint64_t map)
{
	static const char *const paths[] = {"/opt/none/app", "[vdso]", "//anon", "/a",
					    "anon_inode:x"};

	return paths[map % ARRAY_SIZE(paths)];
}

static bool is_short(uint64_t map)
{
	return map % 3;
}

/* The later a map is in the file, the earlier is its time, so ordering must keep them all. */
static int write_maps(bool has_trailers)
{
	scoped(synthetic) struct synthetic made = {};
	const struct perf_event_attr *attr = add_event(&made);

	made.meta.events.items[0]->attr.is.sample_id_all = has_trailers;
	for (uint64_t i = 0; i < MAPS; i++) {
		const struct mmap2_record map = {
			.header = {RECORD_MMAP2, i % 2 ? MISC_MMAP_DATA : 0},
			.start = i,
			.generation = ~i,
			.protection = PROT_READ | PROT_WRITE};
		size_t start = bytes_begin_record(&made.records, &map.header,
						  sizeof(map) - (is_short(i) ? 8 : 0));

		bytes_text(&made.records, path_of(i));
		trailer_end_record(&made.records, start, attr, &(struct sample){.time = MAPS - i});
	}
	return synthetic_write(&made, &(struct writer_options){});
}

static void check_maps(bool has_trailers, bool ordered)
{
	scoped(fd) int fd = write_maps(has_trailers);
	scoped(reader) struct reader reader = {};
	const struct record *record;

	OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){.ordered = ordered}));
	for (uint64_t seen = 0; seen < MAPS; seen++) {
		OK(reader_next(&reader, &record));

		const struct mmap2_record *map = record_as(mmap2, record->header);
		const uint64_t i = ordered && has_trailers ? MAPS - 1 - seen : seen;
		const uint32_t protection = !is_short(i) ? PROT_READ | PROT_WRITE
					    : i % 2	 ? 0
							 : PROT_EXEC;

		cr_assert(map->start == i && map->generation == ~i &&
			  map->protection == protection && !strcmp(map->path, path_of(i)) &&
			  record->sample.time == (has_trailers ? MAPS - i : NO_TIME));
		cr_assert_lt((size_t)((const uint8_t *)map - reader_chunk(&reader)->data),
			     CHUNK_BYTES);
	}
	OK(reader_next(&reader, &record));
	cr_assert_null(record);
	OK(reader_damage(&reader));
}

Test(dialect, an_mmap2_without_protection_and_flags_reads_like_any_other)
{
	for (int mode = 0; mode < 4; mode++)
		check_maps(mode & 1, mode & 2);
}

/* As simpleperf does, it leaves the size unpadded. */
static void add_record(struct bytes *records, uint32_t type, const uint8_t *body, size_t size)
{
	const struct record_header header = {type, 0, (uint16_t)(sizeof(header) + size)};

	bytes_add(records, &header, sizeof(header));
	bytes_add(records, body, size);
}

static void add_in_pieces(struct bytes *records, uint32_t type, const struct bytes *body)
{
	scoped(bytes) struct bytes whole = {};
	const size_t size = sizeof(struct record_header) + body->size;
	const struct record_header header = {type, (uint16_t)(size >> 16), (uint16_t)size};

	bytes_add(&whole, &header, sizeof(header));
	bytes_add(&whole, body->data, body->size);
	for (size_t at = 0; at < size; at += PIECE_BYTES)
		add_record(records, RECORD_SIMPLEPERF_SPLIT, whole.data + at,
			   MIN(PIECE_BYTES, size - at));
	add_record(records, RECORD_SIMPLEPERF_SPLIT_END, NULL, 0);
}

/* Of a recording with that tracing data, between two large records of another type. */
static struct sift_error *read_tracing_data(uint32_t type, uint32_t size, uint32_t stated_size)
{
	scoped(synthetic) struct synthetic made = {.random = size};
	scoped(bytes) struct bytes body = {};
	scoped(bytes) struct bytes other = {};
	scoped(reader) struct reader reader = {};
	const struct record *record;
	uint32_t ends = 0;

	add_event(&made);
	bytes_u32(&body, stated_size);
	while (body.size < sizeof(size) + size)
		bytes_add(&body, &(uint8_t){(uint8_t)random_next(&made.random)}, 1);
	bytes_zeros(&other, 100000);
	add_in_pieces(&made.records, RECORD_SIMPLEPERF_KALLSYMS, &other);
	if (size > PIECE_BYTES)
		add_in_pieces(&made.records, type, &body);
	else
		add_record(&made.records, type, body.data, body.size);
	add_in_pieces(&made.records, RECORD_SIMPLEPERF_KALLSYMS, &other);

	scoped(fd) int fd = synthetic_write(&made, &(struct writer_options){});

	OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){}));
	for (OK(reader_next(&reader, &record)); record; OK(reader_next(&reader, &record)))
		ends += record->header->type == RECORD_SIMPLEPERF_SPLIT_END;
	cr_assert_eq(ends, size > PIECE_BYTES ? 3 : 2);

	const struct cursor read = meta_feature(&reader.meta, FEATURE_TRACING_DATA);

	cr_assert_eq(cursor_left(&read), stated_size == size ? size : 0);
	cr_assert(!memcmp(read.at, body.data + sizeof(size), cursor_left(&read)));
	return reader_damage(&reader);
}

Test(dialect, the_tracing_data_of_simpleperf_is_found_in_each_of_its_forms)
{
	OK(read_tracing_data(RECORD_TRACING_DATA, 2794, 2794));
	OK(read_tracing_data(RECORD_SIMPLEPERF_TRACING_DATA, 5738, 5738));
	OK(read_tracing_data(RECORD_SIMPLEPERF_TRACING_DATA, 200001, 200001));
}

Test(dialect, tracing_data_that_claims_more_than_it_has_is_damage)
{
	must_fail(read_tracing_data(RECORD_SIMPLEPERF_TRACING_DATA, 100, 101), "tracing data");
	must_fail(read_tracing_data(RECORD_SIMPLEPERF_TRACING_DATA, 70000, UINT32_MAX),
		  "tracing data");
}
