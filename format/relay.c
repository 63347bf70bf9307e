#include "format/relay.h"

#include <stdlib.h>

#include "base/cleanup.h"

#define LEG_BYTES (512 * KIB)
#define LEG_STEPS 256

/* One call of the decompressor. */
struct relay_step {
	size_t size; /* of its output */
	struct sift_error *fault;
	uint64_t skipped_bytes;
	bool ends_hungry;
};

/* What one job did. */
struct relay_leg {
	size_t step_count, size;
	size_t steps_read, bytes_read;
	struct relay_step steps[LEG_STEPS];
	uint8_t output[LEG_BYTES];
};

/* Both `input` and `foreseen` hold the data of records, each after its size as a u32. */
struct relay {
	struct job job;
	struct crew *crew;

	/* These are the job's while it runs. */
	struct decompressor *decompressor;
	struct bytes input;
	size_t input_used;
	struct relay_leg *running;

	bool is_running, is_hungry;
	struct bytes foreseen;
	struct relay_leg *ready;
	struct relay_leg legs[2];
};

static bool has_work(const struct relay *relay)
{
	return relay->input_used < relay->input.size ||
	       !decompressor_is_hungry(relay->decompressor);
}

static struct sift_error *feed_next(struct relay *relay)
{
	const uint8_t *next = relay->input.data + relay->input_used;
	const uint32_t size = *(const unaligned_u32 *)next;

	relay->input_used += sizeof(size) + size;
	return decompressor_feed(relay->decompressor, next + sizeof(size), size);
}

static void run_leg(struct job *job, uint32_t worker)
{
	struct relay *relay = (struct relay *)job;
	struct decompressor *decompressor = relay->decompressor;
	struct relay_leg *leg = relay->running;

	(void)worker;
	while (leg->step_count < LEG_STEPS && leg->size < LEG_BYTES && has_work(relay)) {
		ZSTD_outBuffer out = {leg->output + leg->size, LEG_BYTES - leg->size, 0};
		struct sift_error *fault = decompressor_is_hungry(decompressor)
						   ? feed_next(relay)
						   : decompressor_read(decompressor, &out);
		const size_t size = fault ? 0 : out.pos;

		leg->steps[leg->step_count++] =
			(struct relay_step){size, fault, decompressor->skipped_bytes,
					    decompressor_is_hungry(decompressor)};
		leg->size += size;
	}
}

struct relay *relay_new(struct crew *crew, struct decompressor *decompressor)
{
	struct relay *relay = calloc(1, sizeof(*relay));

	if (!relay)
		return NULL;
	relay->job.run = run_leg;
	relay->crew = crew;
	relay->decompressor = decompressor;
	relay->is_hungry = true;
	relay->running = &relay->legs[0];
	relay->ready = &relay->legs[1];
	return relay;
}

static void start_leg(struct relay *relay)
{
	struct relay_leg *leg = relay->running;

	if (relay->is_running)
		return;
	if (relay->input_used == relay->input.size) {
		const struct bytes used = relay->input;

		relay->input = relay->foreseen;
		relay->foreseen = used;
		relay->foreseen.size = relay->input_used = 0;
	}
	leg->step_count = leg->size = leg->steps_read = leg->bytes_read = 0;
	relay->is_running = has_work(relay);
	if (relay->is_running)
		crew_submit(relay->crew, &relay->job);
}

static void take_leg(struct relay *relay)
{
	struct relay_leg *done = relay->running;

	crew_wait(relay->crew, &relay->job);
	relay->is_running = false;
	relay->running = relay->ready;
	relay->ready = done;
	start_leg(relay);
}

struct sift_error *relay_foresee(struct relay *relay, struct cursor data)
{
	if (!bytes_reserve(&relay->foreseen, sizeof(uint32_t) + cursor_left(&data)))
		return error_no_memory();
	bytes_u32(&relay->foreseen, (uint32_t)cursor_left(&data));
	bytes_add(&relay->foreseen, data.at, cursor_left(&data));
	return NULL;
}

void relay_feed(struct relay *relay)
{
	relay->is_hungry = false;
	start_leg(relay);
}

struct sift_error *relay_read(struct relay *relay, ZSTD_outBuffer *out, uint64_t *skipped_bytes)
{
	if (relay->ready->steps_read == relay->ready->step_count)
		take_leg(relay);

	struct relay_leg *leg = relay->ready;
	struct relay_step *step = &leg->steps[leg->steps_read];

	out->pos = MIN(out->size, step->size);
	memcpy(out->dst, leg->output + leg->bytes_read, out->pos);
	leg->bytes_read += out->pos;
	step->size -= out->pos;
	if (step->size)
		return NULL;
	leg->steps_read++;
	relay->is_hungry = step->ends_hungry;
	*skipped_bytes = step->skipped_bytes;
	return take(step->fault);
}

bool relay_is_hungry(const struct relay *relay)
{
	return relay->is_hungry;
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	if (relay->is_running)
		crew_wait(relay->crew, &relay->job);
	array_each(leg, relay->legs)
		for (size_t i = 0; i < leg->step_count; i++)
			sift_error_free(leg->steps[i].fault);
	bytes_destroy(&relay->input);
	bytes_destroy(&relay->foreseen);
	free(relay);
}
