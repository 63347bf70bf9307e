#include <sys/mman.h>

#include "format/library/perfsift.h"
#include "format/records.h"
#include "tests/support/check.h"

static const uint64_t chain[] = {0x1010, 0x2020};

static int write_one_of_each(uint32_t encoding, bool finish)
{
	int fd = memfd_create("recording", 0);
	const struct sift_writer_options options = {sizeof(options), .encoding = encoding};
	const struct sift_event event = {sizeof(event), "ticks", "ip > 1", .has_callchains = 1};
	const struct sift_sample sample = {sizeof(sample), 10, 0x1010, 0, 7, 1, 2, 3, 0, chain, 2};
	const struct sift_drops filtered = {sizeof(filtered), 20, 5, 35};
	const struct sift_drops lost = {sizeof(lost), 30, 9};
	struct sift_writer *writer;

	OK(sift_writer_open(fd, &options, &writer));
	must_fail(sift_writer_add_sample(writer, 0, &sample), "no event 0");
	OK(sift_writer_add_event(writer, &event));
	OK(sift_writer_add_sample(writer, 0, &sample));
	must_fail(sift_writer_add_event(writer, &event), "before any record");
	OK(sift_writer_add_filtered(writer, 0, &filtered));
	OK(sift_writer_add_lost(writer, 0, &lost));
	OK(finish ? sift_writer_finish(writer) : sift_writer_flush(writer));
	sift_writer_close(writer);
	return fd;
}

Test(library, reads_what_it_wrote_in_each_encoding)
{
	for (uint32_t encoding = SIFT_WRAPPED; encoding <= SIFT_MISC_FLAG; encoding++) {
		scoped(fd) int fd = write_one_of_each(encoding, true);
		struct sift_sample sample = {sizeof(sample)};
		struct sift_drops drops = {sizeof(drops)};
		struct sift_ledger ledger = {sizeof(ledger)};
		struct sift_event event = {sizeof(event)};
		const struct sift_record *record;
		struct sift_reader *reader;

		OK(sift_reader_open(fd_path(fd).text, NULL, &reader));
		for (OK(sift_reader_next(reader, &record)); record;
		     OK(sift_reader_next(reader, &record))) {
			if (sift_record_sample(record, &sample))
				cr_assert_arr_eq(sample.callchain, chain, sizeof(chain));
			sift_record_filtered(record, &drops);
		}
		cr_expect(sample.time_ns == 10 && sample.period == 7 && sample.tid == 2 &&
			  sample.cpu == 3 && sample.callchain_count == 2);
		cr_expect_eq(drops.period, encoding == SIFT_MISC_FLAG ? 0 : 35);
		cr_assert(sift_reader_event(reader, 0, &event) &&
			  sift_reader_ledger(reader, 0, &ledger));
		cr_expect_str_eq(event.filter, "ip > 1");
		cr_expect(ledger.kept == 1 && ledger.filtered == 5 && ledger.lost == 9 &&
			  ledger.count == SIFT_UNKNOWN);
		cr_expect_not(sift_reader_event(reader, 1, &event));
		sift_reader_close(reader);
	}
}

Test(library, an_unfinished_recording_gives_its_records_and_then_an_error)
{
	scoped(fd) int fd = write_one_of_each(SIFT_WRAPPED, false);
	const struct sift_record *record;
	struct sift_reader *reader;
	struct sift_error *error;
	int samples = 0;

	OK(sift_reader_open(fd_path(fd).text, NULL, &reader));
	while (!(error = sift_reader_next(reader, &record)) && record)
		samples += sift_record_type(record) == RECORD_SAMPLE;
	cr_assert(samples == 1 && error && sift_error_status(error) == SIFT_DAMAGED);
	sift_error_free(error);
	sift_reader_close(reader);
}

Test(library, structs_of_older_and_newer_programs_work)
{
	scoped(fd) int fd = write_one_of_each(SIFT_WRAPPED, true);
	struct {
		struct sift_reader_options known;
		uint64_t newer;
	} options = {{sizeof(options)}, 1};
	struct sift_ledger ledger = {offsetof(struct sift_ledger, lost), .lost = 1234};
	struct sift_reader *reader;

	must_fail(sift_reader_open(fd_path(fd).text, &options.known, &reader), "lacks");
	options.newer = 0;
	OK(sift_reader_open(fd_path(fd).text, &options.known, &reader));
	cr_expect(sift_reader_ledger(reader, 0, &ledger) && ledger.lost == 1234);
	sift_reader_close(reader);
}
