#include "record/sample/waits/teller.h"

#include "base/clock.h"
#include "record/sample/recorder.h"

/* The first frame, if there is one, is where the sample itself is. */
static enum cpu_mode place(struct sample *sample)
{
	enum cpu_mode mode = MODE_USER;

	for (uint32_t i = 0; i < sample->callchain_count; i++) {
		if (sample->callchain[i] < CONTEXT_FIRST) {
			sample->ip = sample->callchain[i];
			return mode;
		}
		mode = sample->callchain[i] == PERF_CONTEXT_KERNEL ? MODE_KERNEL : MODE_USER;
	}
	return MODE_USER;
}

static bool passes(struct recorder *recorder, struct track *track, const struct wait *wait,
		   uint64_t period)
{
	struct sample judged = wait->sample;

	if (!track->sieve.engine)
		return true;
	place(&judged);
	judged.decoded_for = &track->event->attr.is;
	judged.id = event_first_id(track->event);
	judged.period = wait->whole_ns ?: judged.period;
	return sieve_judge(&track->sieve, &judged,
			   (struct weighed){MIN(judged.cpu, track->sieve.cpu_count - 1), period},
			   &recorder->tasks);
}

static void add(struct recorder *recorder, struct track *track, struct wait wait)
{
	const enum cpu_mode mode = place(&wait.sample);

	wait.sample.id = event_first_id(track->event);
	sample_encode(&recorder->batch, &recorder_spec_of(recorder, track)->attr.is, &wait.sample,
		      (uint16_t)(mode | wait.mark));
	recorder_note_kept(recorder, track, wait.sample.pid, wait.sample.time);
}

static bool lacks_stack(const struct sample *sample)
{
	return !sample->callchain_count && !sample->stack_room;
}

/*
 * A piece that the filter can't judge yet is left out, and the first that it can judge takes it in.
 * False for the former.
 */
static bool take_in_pieces(const struct waits *waits, struct wait *wait)
{
	struct sample *sample = &wait->sample;
	/* One that was under way at the start is said to be a nanosecond older than that. */
	const uint64_t earlier_ns = excess(wait->whole_ns, sample->period);

	if (sample->weight3 & WAIT_GOES_ON && wait->whole_ns < waits->judged_from_ns &&
	    !waits->is_ending)
		return false;
	if (earlier_ns > 1 && earlier_ns < waits->judged_from_ns) {
		sample->period = wait->whole_ns;
		sample->weight3 &= (uint16_t)~WAIT_BEGAN_EARLIER;
	}
	return true;
}

void teller_add_wait(struct recorder *recorder, const struct wait *wait, const struct wait *waker)
{
	const struct waits *waits = &recorder->waits;
	struct wait own = *wait;

	if (lacks_stack(&wait->sample))
		waits->all->account.measured.stackless_ns += wait->sample.period;
	if (take_in_pieces(waits, &own) && passes(recorder, waits->all, &own, own.sample.period)) {
		if (waker && waits->wakers) {
			struct wait woken_by = *waker;

			woken_by.sample.period = own.sample.period;
			add(recorder, waits->wakers, woken_by);
			own.sample.weight3 |= WAIT_HAS_WAKER;
		}
		add(recorder, waits->all, own);
		recorder->first_sample_ns = MIN(recorder->first_sample_ns, wait_start(&own.sample));
	}
	if (!waits->triggers || wait->sample.weight3 & WAIT_GOES_ON)
		return;
	own = *wait;
	own.sample.period = wait->whole_ns ?: wait->sample.period;
	own.sample.weight3 &= (uint16_t)~WAIT_BEGAN_EARLIER;
	if (passes(recorder, waits->triggers, &own, own.sample.period))
		add(recorder, waits->triggers, own);
}

void teller_add_times(struct recorder *recorder, const struct thread_times_record *times)
{
	struct track *track = recorder->waits.all;
	struct thread_times_record record = *times;
	const uint64_t wall_ns = thread_times_wall_ns(&times->spent);

	if (!wall_ns)
		return;
	record.header = (struct record_header){.type = RECORD_THREAD_TIMES};
	record.id = event_first_id(track->event);
	extension_add(&recorder->batch, recorder->options->encoding, &record.header,
		      sizeof(record));
	track->account.measured.target_ns += wall_ns;
	track->account.measured.running_ns += wall_ns - times->spent.unexplained_ns;
}

void teller_add_name(struct recorder *recorder, const struct sample *task, const char *comm)
{
	const struct event *side_band = recorder_side_band(recorder)->event;
	const struct comm_record record = {{.type = RECORD_COMM}, task->pid, task->tid};
	const size_t start = bytes_begin_record(&recorder->batch, &record.header, sizeof(record));
	struct sample trailer = *task;

	trailer.id = event_first_id(side_band);
	trailer.time--;
	bytes_text(&recorder->batch, comm);
	trailer_end_record(&recorder->batch, start, &side_band->attr.is, &trailer);
}

static void add_loss(struct recorder *recorder, struct track *track, uint64_t since, uint64_t count)
{
	if (track && count)
		loss_add(recorder, track,
			 (struct loss_span_record){.id = event_first_id(track->event),
						   .time = clock_ns(recorder->options->clock),
						   .cpu = ANY_CPU,
						   .cause = LOSS_BUFFER,
						   .count = count,
						   .since = since},
			 true);
}

void teller_add_loss(struct recorder *recorder, const struct lost_waits *lost)
{
	const struct waits *waits = &recorder->waits;

	waits->all->account.measured.lost_ns += lost->ns;
	add_loss(recorder, waits->all, lost->since, lost->waits);
	add_loss(recorder, waits->wakers, lost->since, lost->wakers);
}
