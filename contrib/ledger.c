/*
 * Prints the ledger of a recording.
 *
 *     cc ledger.c $(pkg-config --cflags --libs perfsift) -o ledger
 */
#include <inttypes.h>
#include <perfsift.h>
#include <stdio.h>

static void print_figure(uint64_t figure, const char *fate)
{
	if (figure == SIFT_UNKNOWN)
		printf(" ? %s", fate);
	else
		printf(" %" PRIu64 " %s", figure, fate);
}

/* Text from a recording may hold a terminal's control characters. */
static void print_text(FILE *stream, const char *text)
{
	for (; *text; text++)
		putc(*text >= ' ' && *text <= '~' ? *text : '?', stream);
}

int main(int argc, char **argv)
{
	struct sift_event event = {sizeof(event)};
	struct sift_ledger ledger = {sizeof(ledger)};
	const struct sift_record *record;
	struct sift_reader *reader;
	struct sift_error *error =
		sift_reader_open(argc > 1 ? argv[1] : "perf.data", NULL, &reader);
	int status = 0;

	while (!error && !(error = sift_reader_next(reader, &record)) && record)
		continue;
	for (uint32_t i = 0; reader && sift_reader_event(reader, i, &event); i++) {
		sift_reader_ledger(reader, i, &ledger);
		print_text(stdout, event.name);
		print_figure(ledger.kept, "kept,");
		print_figure(ledger.filtered, "filtered,");
		print_figure(ledger.lost, "lost\n");
	}
	if (error) {
		print_text(stderr, sift_error_message(error));
		putc('\n', stderr);
		status = (int)sift_error_status(error);
	}
	sift_error_free(error);
	sift_reader_close(reader);
	return status;
}
