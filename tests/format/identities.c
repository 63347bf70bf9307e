#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "format/archive.h"
#include "format/reader.h"
#include "format/saved.h"
#include "tests/support/check.h"
#include "tests/support/synthetic.h"

Test(identities, a_fingerprint_is_as_the_format_says)
{
	scoped(fd) int fd = memfd_create("file", 0);

	cr_assert_eq(write_all(fd, "..123456789..", 13), 0);

	const struct fingerprint found = fingerprint_of(fd, (struct extent){2, 9});

	/* The check values of CRC-32 and Adler-32. */
	cr_assert(fingerprint_equal(&found, &(struct fingerprint){9, 0xcbf43926091e01de, 0}));
	cr_assert_eq(fingerprint_of(fd, (struct extent){2, 12}).size, 0);
}

Test(identities, read_back_in_every_encoding_and_byte_order)
{
	for (unsigned int mode = 0; mode < 6; mode++) {
		const enum encoding encoding = (enum encoding)(mode / 2);
		scoped(synthetic) struct synthetic made = {};
		scoped(reader) struct reader reader = {};
		const struct record *record;
		unsigned int found = 0;

		synthetic_make(&made, 1, 10, encoding);

		const struct map_identity_record told = {
			.header = {RECORD_MAP_IDENTITY, 0, sizeof(told)},
			.id = event_first_id(made.meta.events.items[0]),
			.time = 2,
			.pid = 3,
			.flags = IDENTITY_EMBEDDED,
			.start = 4,
			.elf_offset = 5,
			.fingerprint = {6, 7, 8},
			.build_id_size = 20,
			.build_id = "nineteen characters"};

		extension_add(&made.records, encoding, &told.header, sizeof(told));

		scoped(fd) int fd =
			synthetic_write(&made, &(struct writer_options){.swapped = mode & 1});

		OK(reader_open(&reader, fd_path(fd).text, &(struct reader_options){}));
		do {
			OK(reader_next(&reader, &record));
			found += record && record->header->size == sizeof(told) &&
				 !memcmp(record->header, &told, sizeof(told));
		} while (record);
		cr_assert_eq(found, 1);
	}
}

/* NULL if it is refused. */
static char *unpack(const char *archive, size_t size)
{
	char path[] = "/tmp/perfsift-test-XXXXXX";
	scoped(fd) int fd = memfd_create("archive", 0);
	scoped(fd) int folder = open(mkdtemp(path), O_RDONLY | O_DIRECTORY);
	char *text = NULL;

	cr_assert(folder >= 0 && !write_all(fd, archive, size));
	if (succeeded(archive_unpack(fd, folder))) {
		scoped(fd) int member = openat(folder, "perf.data.objects/a/b", O_RDONLY);

		text = read_fd(member, NULL);
		cr_assert_not_null(text);
	}
	remove_folder(AT_FDCWD, path);
	return text;
}

Test(identities, an_archive_with_any_byte_changed_or_cut_is_refused_or_right)
{
	scoped(fd) int fd = memfd_create("archive", 0);
	scoped(archive_writer) struct archive_writer writer = {};
	size_t size;

	OK(archive_writer_open(&writer, fd));
	OK(archive_add(&writer,
		       &(struct archive_member){"perf.data.objects/a/b", 4, {1, 2}, "text"}));
	OK(archive_finish(&writer));

	scoped(memory) char *archive = read_file(fd_path(fd).text, &size);
	scoped(memory) char *whole = unpack(archive, size);

	cr_assert_str_eq(whole, "text");
	for (size_t i = 0; i < size; i++) {
		scoped(memory) char *cut = unpack(archive, i);

		archive[i] ^= 0x10;

		scoped(memory) char *changed = unpack(archive, size);

		archive[i] ^= 0x10;
		cr_assert(!cut && (!changed || !strcmp(changed, "text")), "at offset %zu", i);
	}
}
