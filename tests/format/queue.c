#include <pthread.h>

#include "base/clock.h"
#include "tests/support/check.h"
#include "tests/support/synthetic.h"
#include "tests/support/transcript.h"

TestSuite(queue, .timeout = 120);

/* A thread that writes a recording into a queue, and ends it. */
struct producer {
	struct synthetic made;
	struct writer_options options;
	size_t size; /* of the records that it writes */
	struct queue *queue;
	pthread_t thread;
	struct sift_error *error;
};

static struct sift_error *write_recording(struct producer *producer)
{
	scoped(writer) struct writer writer = {};

	TRY(writer_open_sink(&writer, sink_of_queue(producer->queue), &producer->made.meta,
			     &producer->options));
	TRY(writer_write(&writer, producer->made.records.data, producer->size));
	return writer_finish(&writer);
}

static void *produce(void *argument)
{
	struct producer *producer = argument;

	producer->error = write_recording(producer);
	queue_end_writing(producer->queue);
	return NULL;
}

static void producer_prepare(struct producer *producer, uint64_t seed, size_t records)
{
	*producer = (struct producer){.options = {.pipe_mode = true,
						  .swapped = seed & 1,
						  .zstd_level = seed & 2 ? 1 : 0}};
	synthetic_make(&producer->made, seed, records, ENCODING_WRAPPED);
	producer->size = producer->made.records.size;
}

static void producer_start(struct producer *producer, size_t capacity_bytes)
{
	producer->queue = queue_new(capacity_bytes);
	cr_assert_eq(pthread_create(&producer->thread, NULL, produce, producer), 0);
}

static struct sift_error *producer_join(struct producer *producer)
{
	cr_assert_eq(pthread_join(producer->thread, NULL), 0);
	return take(producer->error);
}

static void producer_destroy(struct producer *producer)
{
	queue_free(producer->queue);
	synthetic_destroy(&producer->made);
}

static void read_queue(struct transcript *transcript, struct queue *queue,
		       const struct reader_options *options)
{
	scoped(reader) struct reader reader = {};

	transcript_take(transcript, &reader,
			reader_open_source(&reader, source_of_queue(queue), options));
}

Test(queue, of_any_capacity_carries_what_a_file_does)
{
	static const size_t capacities[] = {1, 7, 4 * KIB, MIB};

	for (uint64_t seed = 0; seed < 8 * ARRAY_SIZE(capacities); seed++) {
		const struct reader_options options = {.ordered = seed & 4};
		const size_t capacity = capacities[seed / 8];
		scoped(producer) struct producer producer;
		scoped(transcript) struct transcript filed = {};
		scoped(transcript) struct transcript queued = {};

		producer_prepare(&producer, seed, capacity < KIB ? 10 : 12000);

		scoped(fd) int fd = synthetic_write(&producer.made, &producer.options);

		transcript_of_fd(&filed, fd, &options);
		producer_start(&producer, capacity);
		read_queue(&queued, producer.queue, &options);
		OK(producer_join(&producer));
		OK(queued.error);
		cr_assert_eq(queued.samples, producer.made.samples.count);
		transcripts_must_agree(&filed, &queued, seed);
	}
}

Test(queue, holds_up_the_writer_until_the_reader_leaves)
{
	scoped(producer) struct producer producer;
	struct reader reader = {};
	const struct record *record;

	producer_prepare(&producer, 0, 5000);
	producer_start(&producer, 4 * KIB);
	OK(reader_open_source(&reader, source_of_queue(producer.queue),
			      &(struct reader_options){}));
	do
		OK(reader_next(&reader, &record));
	while (record->header->type != RECORD_SAMPLE);
	cr_assert_not(queue_is_broken(producer.queue));
	reader_destroy(&reader);

	scoped(error) struct sift_error *error = producer_join(&producer);

	cr_assert(error && error->errnum == EPIPE);
}

Test(queue, whose_writer_leaves_early_gives_a_recording_that_is_cut_short)
{
	scoped(producer) struct producer producer;
	scoped(transcript) struct transcript queued = {};
	uint64_t samples = 0;

	producer_prepare(&producer, 0, 5000);
	producer.size = 0;
	records_each(header, producer.made.records.data, producer.made.records.size / 2) {
		producer.size += header->size;
		samples += header->type == RECORD_SAMPLE;
	}
	producer_start(&producer, 4 * KIB);
	read_queue(&queued, producer.queue, &(struct reader_options){.ordered = true});
	OK(producer_join(&producer));
	cr_assert_eq(queued.samples, samples);
	must_fail(take(queued.error), "before its closing totals");
}

Test(queue, takes_only_the_pipe_format)
{
	scoped(producer) struct producer producer;
	scoped(transcript) struct transcript queued = {};

	producer_prepare(&producer, 0, 10);
	producer.options.pipe_mode = false;
	producer_start(&producer, KIB);
	read_queue(&queued, producer.queue, &(struct reader_options){});
	must_fail(producer_join(&producer), "can't write");
	must_fail(take(queued.error), "it is empty");
}

/* Input that comes only when the reader has said that it is idle. */
struct trickle {
	int fd;
	struct queue *queue; /* or else `pipe_fd` */
	int pipe_fd;
	u64_vec call_times_ns;
};

static void trickle_some(struct trickle *trickle)
{
	const struct byte_sink sink = {trickle->pipe_fd, trickle->queue};
	uint8_t piece[KIB];
	const ssize_t size = read(trickle->fd, piece, sizeof(piece));

	cr_assert_eq(sink_write(&sink, piece, (size_t)size), 0);
	if (!size && trickle->queue)
		queue_end_writing(trickle->queue);
	if (!size)
		fd_destroy(&trickle->pipe_fd);
}

static void on_idle(void *context)
{
	struct trickle *trickle = context;

	vec_push(&trickle->call_times_ns, clock_ns(CLOCK_MONOTONIC));
	trickle_some(trickle);
}

static void read_trickle(struct trickle *trickle, struct byte_source source)
{
	scoped(synthetic) struct synthetic made;
	scoped(transcript) struct transcript transcript = {};
	scoped(reader) struct reader reader = {};

	synthetic_make(&made, 1, 30, ENCODING_WRAPPED);

	scoped(fd) int fd = synthetic_write(&made, &(struct writer_options){.pipe_mode = true});

	trickle->fd = fd;
	trickle_some(trickle);
	transcript_take(&transcript, &reader,
			reader_open_source(&reader, source,
					   &(struct reader_options){.idle = {on_idle, trickle}}));
	OK(transcript.error);
	cr_assert_eq(transcript.samples, made.samples.count);

	const u64_vec *times = &trickle->call_times_ns;

	cr_assert_eq(times->count, align_up((uint64_t)lseek(fd, 0, SEEK_END), KIB) / KIB);
	for (size_t i = 1; i < times->count; i++)
		cr_assert_geq(times->items[i] - times->items[i - 1], IDLE_INTERVAL_NS);
	vec_free(&trickle->call_times_ns);
}

Test(queue, or_pipe_never_blocks_before_the_idle_hook_whose_calls_are_an_interval_apart)
{
	struct queue *queue = queue_new(KIB);
	int ends[2];

	read_trickle(&(struct trickle){.queue = queue, .pipe_fd = -1}, source_of_queue(queue));
	queue_free(queue);
	cr_assert_eq(pipe(ends), 0);
	read_trickle(&(struct trickle){.pipe_fd = ends[1]}, source_of_fd(ends[0]));
}
