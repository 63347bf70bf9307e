#include <sys/mman.h>
#include <zlib.h>

#include "base/file.h"
#include "format/limits.h"
#include "format/reader.h"
#include "tests/support/check.h"
#include "tests/support/random.h"
#include "tests/support/synthetic.h"

/* Appends where each sample ends. */
static struct sift_error *read_all(int fd, u64_vec *ends)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;

	ends->count = 0;
	TRY(reader_open(&reader, fd_path(fd).text, &(struct reader_options){}));
	do {
		TRY(reader_next(&reader, &record));
		if (record && record->header->type == RECORD_SAMPLE)
			vec_push(ends, record->offset + record->header->size);
	} while (record);
	return reader_damage(&reader);
}

static int write_synthetic(size_t records, struct writer_options options, u64_vec *ends)
{
	scoped(synthetic) struct synthetic made;

	synthetic_make(&made, 7, records, ENCODING_WRAPPED);

	int fd = synthetic_write(&made, &options);

	OK(read_all(fd, ends));
	cr_assert_eq(ends->count, made.samples.count);
	return fd;
}

static void cut_everywhere(struct writer_options options)
{
	scoped(memory) u64_vec ends = {};
	scoped(memory) u64_vec read = {};
	scoped(fd) int fd = write_synthetic(25, options, &ends);
	size_t whole = ends.count;

	for (off_t size = lseek(fd, 0, SEEK_END) - 1; size >= 8; size--) {
		cr_assert_eq(ftruncate(fd, size), 0);
		while (whole && ends.items[whole - 1] > (uint64_t)size)
			whole--;

		scoped(error) struct sift_error *error = read_all(fd, &read);

		cr_assert_eq(read.count, whole, "cut at %ld", (long)size);
		/* Until its first filter description, a pipe cut between records is a whole one. */
		if (error || whole || !options.pipe_mode)
			cr_assert(error && error->kind == SIFT_ERROR_DAMAGED, "cut at %ld: %s",
				  (long)size, error ? error->message : "no error");
	}
}

Test(damage, a_file_cut_at_any_byte_gives_every_whole_record)
{
	cut_everywhere((struct writer_options){});
	cut_everywhere((struct writer_options){.swapped = true});
}

Test(damage, a_pipe_cut_at_any_byte_gives_every_whole_record)
{
	cut_everywhere((struct writer_options){.pipe_mode = true});
}

Test(damage, a_bad_record_in_the_middle_costs_little_more_than_itself)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		scoped(memory) u64_vec ends = {};
		scoped(memory) u64_vec read = {};
		scoped(fd) int fd = write_synthetic(200, (struct writer_options){}, &ends);
		uint64_t random = seed, at = ends.items[random_below(&random, ends.count - 20)];
		uint64_t garbage = seed % 2 ? 0 : random_next(&random);

		cr_assert_eq(pwrite_all(fd, &garbage, sizeof(garbage), at), 0);
		must_fail(read_all(fd, &read), "skipped");
		cr_assert_geq(read.count + 2, ends.count, "seed %d: %zu of %zu", (int)seed,
			      read.count, ends.count);
	}
}

/* Gives the offset of each sample's compressed record, with a hash of its bytes in the low half. */
static struct sift_error *read_samples(int fd, u64_vec *hashes)
{
	scoped(reader) struct reader reader = {};
	const struct record *record;

	hashes->count = 0;
	TRY(reader_open(&reader, fd_path(fd).text, &(struct reader_options){}));
	do {
		TRY(reader_next(&reader, &record));
		if (record && record->header->type == RECORD_SAMPLE)
			vec_push(hashes,
				 record->offset << 32 | crc32(0, (const uint8_t *)record->header,
							      record->header->size));
	} while (record);
	return reader_damage(&reader);
}

/* Appends where the data of each compressed record starts and ends. */
static void find_compressed(int fd, u64_vec *bounds)
{
	struct section data;
	struct record_header header;

	cr_assert(pread_all(fd, &data, sizeof(data), offsetof(struct file_header, data)));
	for (uint64_t at = data.offset; at < data.offset + data.size; at += header.size) {
		cr_assert(pread_all(fd, &header, sizeof(header), at));
		if (header.type != RECORD_COMPRESSED)
			continue;
		vec_push(bounds, at + sizeof(header));
		vec_push(bounds, at + header.size);
	}
}

static void flip(int fd, uint64_t bit)
{
	uint8_t byte;

	cr_assert(pread_all(fd, &byte, 1, bit / 8));
	byte ^= 1U << bit % 8;
	cr_assert_eq(pwrite_all(fd, &byte, 1, bit / 8), 0);
}

/* What is read is what was written, but for one gap of at most `frame_samples`, which is reported.
 */
static void read_with_a_flip(int fd, uint64_t bit, const u64_vec *whole, size_t frame_samples)
{
	scoped(memory) u64_vec read = {};
	size_t same = 0;

	flip(fd, bit);

	scoped(error) struct sift_error *error = read_samples(fd, &read);
	const size_t gap = whole->count - read.count;

	flip(fd, bit);
	cr_assert(read.count <= whole->count && gap <= frame_samples, "bit %lu: %zu of %zu",
		  (unsigned long)bit, read.count, whole->count);
	cr_assert(error ? error->kind == SIFT_ERROR_DAMAGED : !gap, "bit %lu: %s",
		  (unsigned long)bit, error ? error->message : "no error");
	while (same < read.count && read.items[same] == whole->items[same])
		same++;
	while (same < read.count && read.items[same] == whole->items[same + gap])
		same++;
	cr_assert_eq(same, read.count, "bit %lu: a sample that was not written",
		     (unsigned long)bit);
}

Test(damage, any_flipped_bit_of_compressed_data_costs_at_most_its_frame_and_is_reported)
{
	scoped(memory) u64_vec ends = {};
	scoped(memory) u64_vec whole = {};
	scoped(memory) u64_vec bounds = {};
	scoped(fd) int fd = write_synthetic(24, (struct writer_options){.zstd_level = 1}, &ends);

	OK(read_samples(fd, &whole));
	find_compressed(fd, &bounds);
	cr_assert_geq(bounds.count, 2 * 3);
	for (size_t i = 0; i < bounds.count; i += 2) {
		size_t frame_samples = 0;

		vec_each(sample, &whole)
			frame_samples +=
				(*sample >> 32) + sizeof(struct record_header) == bounds.items[i];
		for (uint64_t bit = 0; bit < 32; bit++) /* of the record's type */
			read_with_a_flip(fd,
					 (bounds.items[i] - sizeof(struct record_header)) * 8 + bit,
					 &whole, frame_samples);
		for (uint64_t bit = bounds.items[i] * 8; bit < bounds.items[i + 1] * 8; bit++)
			read_with_a_flip(fd, bit, &whole, frame_samples);
	}
}

/* Random samples of every size up to the largest, whose frame takes two records. */
static int write_noise(size_t count)
{
	const struct attr attr = {
		.is = {.type = PERF_TYPE_SOFTWARE, .sample_type = PERF_SAMPLE_RAW}};
	const struct record_header header = {RECORD_SAMPLE, MODE_USER};
	scoped(synthetic) struct synthetic made = {.random = 7};
	struct event *event;

	OK(meta_add_event(&made.meta, &attr, &event));
	for (size_t i = 0; i < count; i++) {
		const uint32_t most_words = MAX_RECORD_BYTES / 8 - 2;
		uint32_t words = i % 3 ? random_below(&made.random, most_words / 2) : most_words;
		size_t start = bytes_begin_record(&made.records, &header, sizeof(header));

		bytes_u32(&made.records, 4 + 8 * words);
		bytes_u32(&made.records, 0);
		while (words--)
			bytes_u64(&made.records, random_next(&made.random));
		bytes_end_record(&made.records, start);
	}
	return synthetic_write(&made, &(struct writer_options){.zstd_level = 1});
}

Test(damage, nothing_gets_out_of_a_damaged_frame_that_takes_two_records)
{
	scoped(memory) u64_vec whole = {};
	scoped(memory) u64_vec bounds = {};
	scoped(fd) int fd = write_noise(7);
	uint64_t random = 1;

	OK(read_samples(fd, &whole));
	find_compressed(fd, &bounds);
	cr_assert(whole.count == 7 && bounds.count >= 2 * 8);
	for (size_t i = 0; i < bounds.count; i += 2) {
		const uint64_t first = bounds.items[i] * 8, bits = bounds.items[i + 1] * 8 - first;

		/* All of the headers and the checksum, and some of what lies between. */
		for (uint64_t bit = 0; bit < 96; bit++) {
			read_with_a_flip(fd, first + bit, &whole, 2);
			read_with_a_flip(fd, first + bits - 1 - bit, &whole, 2);
			read_with_a_flip(fd, first + random_below(&random, bits), &whole, 2);
		}
	}
}

Test(damage, a_file_that_shrinks_while_it_is_read_is_cut_short)
{
	scoped(memory) u64_vec ends = {};
	scoped(fd) int fd = write_synthetic(100000, (struct writer_options){}, &ends);
	scoped(reader) struct reader reader = {};
	const struct record *record;

	OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){.ordered = true}));
	OK(reader_next(&reader, &record));
	cr_assert_eq(ftruncate(fd, 5000), 0);
	while (record)
		OK(reader_next(&reader, &record));
	must_fail(reader_damage(&reader), "offset");
}

Test(damage, a_header_that_claims_more_events_than_it_has_is_refused)
{
	scoped(memory) u64_vec ends = {};
	scoped(fd) int fd = write_synthetic(10, (struct writer_options){}, &ends);
	uint64_t attr_size, section_size;

	cr_assert(pread_all(fd, &attr_size, 8, 16));
	section_size = attr_size * (MAX_EVENTS + 1);
	cr_assert_eq(pwrite_all(fd, &section_size, 8, 32), 0);
	must_fail(read_all(fd, &ends), "list of events");
}

Test(damage, a_broken_feature_costs_no_sample)
{
	scoped(memory) u64_vec ends = {};
	scoped(memory) u64_vec read = {};
	scoped(fd) int fd = write_synthetic(50, (struct writer_options){}, &ends);
	const uint64_t nowhere = UINT64_MAX / 3;
	uint64_t data[2];

	cr_assert(pread_all(fd, data, sizeof(data), 40));
	cr_assert_eq(pwrite_all(fd, &nowhere, 8, data[0] + data[1]), 0);
	must_fail(read_all(fd, &read), "feature");
	cr_assert_eq(read.count, ends.count);
}

Test(damage, the_number_of_events_has_a_limit)
{
	scoped(meta) struct meta meta = {};
	struct event *event;

	for (int i = 0; i < MAX_EVENTS; i++)
		OK(meta_add_event(&meta, &(struct attr){}, &event));
	must_fail(meta_add_event(&meta, &(struct attr){}, &event), "16384");
}
