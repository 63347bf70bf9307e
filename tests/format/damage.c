#include <sys/mman.h>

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
	return reader_verdict(&reader);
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
	must_fail(reader_verdict(&reader), "offset");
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
