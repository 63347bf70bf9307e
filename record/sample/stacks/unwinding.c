#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "format/coverage.h"
#include "record/sample/configure.h"
#include "record/sample/recorder.h"
#include "record/sample/sample_start.h"
#include "record/sample/stacks/splice.h"

/* About 3 GB of code. */
#define MOST_TABLE_BYTES (256 * MIB)
/* Some kernels write a dump of no bytes wrongly. */
#define LEAST_DUMP_BYTES 8

static struct sift_error *load_program(struct recorder *recorder, struct track *track)
{
	const struct event_spec *spec = recorder_spec_of(recorder, track);

	if (spec->attr.is.type == PERF_TYPE_TRACEPOINT)
		return error_new("a tracepoint's BPF program would act on all who use it");

	scoped(error) struct sift_error *error = kernel_unwinder_load(
		&recorder->unwinding.unwinder, spec->unwound_frames, &track->unwinder_fd);

	if (error && error->errnum == EPERM)
		return error_new("unwinding in the kernel takes root, or CAP_BPF and CAP_PERFMON");
	if (error)
		return error_advise(take(error), "Unwinding there takes Linux 6.1, with BTF");
	return track->sieve.kernel ? kernel_filter_hand_on(track->sieve.kernel, track->unwinder_fd)
				   : NULL;
}

void unwinding_choose(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	bool told = options->quiet;

	vec_each(track, &recorder->tracks) {
		struct event_spec *spec = recorder_spec_of(recorder, track);

		if (!spec->unwound_frames || spec->made)
			continue;

		scoped(error) struct sift_error *error = load_program(recorder, track);

		track->unwinds_in_kernel = !error;
		if (!error)
			spec->attr.is.sample_stack_user = LEAST_DUMP_BYTES;
		if (error && !told)
			remark(&options->target.remarks,
			       "unwinding '%s' in the recorder, which costs more and sees "
			       "64 KB of a stack: %s",
			       spec->name, error->message);
		told |= error != NULL;
	}
}

static struct sift_error *connect_output(void *context, const struct counter *counter)
{
	struct recorder *recorder = context;
	const struct track *track = &recorder->tracks.items[counter->spec];
	struct track_ring *ring = recorder_ring_of(recorder, track, counter->cpu);

	vec_push(&ring->inlets, (struct inlet){counter->id, counter->spec});
	ring->record_bytes = UINT16_MAX;
	TRY(ring_connect(&ring->ring, counter->fd));
	return kernel_unwinder_connect(recorder->unwinding.unwinder, track->unwinder_fd,
				       (uint32_t)counter->cpu, counter->fd);
}

struct sift_error *unwinding_open(struct recorder *recorder)
{
	struct live_unwinding *unwinding = &recorder->unwinding;

	vec_each(track, &recorder->tracks) {
		const struct event_spec *sampled = recorder_spec_of(recorder, track);
		struct event_spec *output = event_specs_add(&unwinding->specs, 0, 0);

		configure_output(output, &sampled->attr.is);
		output->skipped = !track->unwinds_in_kernel;
		vec_each(cpu, track->cpus)
			recorder_ring_of(recorder, track, (int)*cpu)->has_stacks_to_unwind |=
				sampled->unwound_frames != 0;
	}
	if (!unwinding->unwinder || !kernel_unwinder_is_loaded(unwinding->unwinder))
		return NULL;
	/* A program reaches only an event that is active where it runs. */
	unwinding->cpus = (struct target){.options = recorder->target.options, .kind = TARGET_CPUS};
	vec_append(&unwinding->cpus.cpus, &recorder->target.cpus);
	unwinding->outputs = (struct counters){.specs = &unwinding->specs,
					       .target = &unwinding->cpus,
					       .prepare = connect_output,
					       .context = recorder};
	TRY(counters_open(&unwinding->outputs));
	return table_server_start(&unwinding->server, unwinding->unwinder, MOST_TABLE_BYTES);
}

struct sift_error *unwinding_attach(const struct track *track, const struct counter *counter)
{
	if (track->unwinds_in_kernel && !track->sieve.kernel &&
	    ioctl(counter->fd, PERF_EVENT_IOC_SET_BPF, track->unwinder_fd) < 0)
		return error_os(errno, "can't attach the BPF unwinder");
	return NULL;
}

/* False if it is none. */
static bool take_message(const struct live_unwinding *unwinding, struct track_ring *ring,
			 const struct record_header *header)
{
	vec_each(inlet, &ring->inlets) {
		if (inlet->id != record_as(sample_start, header)->id)
			continue;

		struct sample sample = {};

		ring->messages++;
		inlet->message.size = 0;
		if (sample_decode(&sample, &unwinding->specs.items[inlet->track].attr.is, header))
			bytes_add(&inlet->message, sample.raw, sample.raw_size);
		return true;
	}
	return false;
}

static void note_cost(struct track *track, uint32_t spent_ns)
{
	struct coverage_record *measured = &track->account.measured;

	if (spent_ns <= attr_tolerable_walk_ns(&track->event->attr.is))
		return;
	measured->slow_walks++;
	measured->slow_walks_ns += spent_ns;
}

static void take_sample(struct recorder *recorder, const struct track_ring *ring,
			const struct record_header *header)
{
	struct track *track = recorder_track_of(recorder, ring, header);
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	struct bytes none = {}, *message = &none;

	vec_each(inlet, &ring->inlets)
		if (&recorder->tracks.items[inlet->track] == track)
			message = &inlet->message;
	if (spec->unwound_frames)
		note_cost(track, splice_sample(&recorder->batch, header, &spec->attr.is, message));
	else
		bytes_add(&recorder->batch, header, header->size);
	message->size = 0;
}

size_t unwinding_read_ring(struct recorder *recorder, struct track_ring *ring)
{
	struct bytes *arrivals = &recorder->unwinding.arrivals;
	const size_t least_room = ring_read(&ring->ring, ring->head, arrivals);

	records_each(header, arrivals->data, arrivals->size) {
		if (header->type != RECORD_SAMPLE)
			bytes_add(&recorder->batch, header, header->size);
		else if (!take_message(&recorder->unwinding, ring, header))
			take_sample(recorder, ring, header);
	}
	recorder->batch.failed |= arrivals->failed;
	arrivals->size = 0;
	return least_room;
}

void unwinding_stop(struct recorder *recorder)
{
	scoped(error) struct sift_error *error = table_server_stop(&recorder->unwinding.server);

	if (error && !recorder->options->quiet)
		remark(&recorder->options->target.remarks,
		       "some stacks were unwound in the recorder for want of a table: %s",
		       error->message);
}

void unwinding_destroy(struct live_unwinding *unwinding)
{
	sift_error_free(table_server_stop(&unwinding->server));
	counters_destroy(&unwinding->outputs);
	kernel_unwinder_close(unwinding->unwinder);
	event_specs_destroy(&unwinding->specs);
	vec_free(&unwinding->cpus.cpus);
	bytes_destroy(&unwinding->arrivals);
}
