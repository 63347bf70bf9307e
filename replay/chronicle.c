#include "replay/chronicle.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/wall_clock.h"
#include "replay/wall_ranges.h"

#define NO_RANGE ((struct time_range){1, 0})

static struct time_range on_wall(const struct clock_anchor *anchor, struct time_range own)
{
	return own.last ? (struct time_range){anchor_to_wall(anchor, own.first),
					      anchor_to_wall(anchor, own.last)}
			: own;
}

static void add_own_ranges(struct selection *selection, const time_range_vec *ranges,
			   const struct clock_anchor *anchor)
{
	vec_each(range, ranges)
		vec_push(&selection->times,
			 (struct time_range){anchor_to_own(anchor, range->first),
					     anchor_to_own(anchor, range->last)});
}

static bool is_by_wall(const struct chronicle *chronicle)
{
	return chronicle->time && time_is_by_wall(chronicle->time);
}

static struct clock_anchor placement_of(const struct chronicle *chronicle,
					const struct chronicled *input)
{
	return chronicle->is_on_wall ? input->survey.clock : (struct clock_anchor){};
}

static struct sift_error *lacks_clock(void)
{
	return error_new("it doesn't hold the wall clock, which this --time needs. " ANCHOR_ADVICE
			 ", or give seconds, as 'perfsift script' prints them");
}

/* No range meets any of `covered`, which is not empty. */
static struct sift_error *missed(const struct chronicle *chronicle, const time_range_vec *covered,
				 const time_range_vec *ranges)
{
	struct time_range whole = {}, gap = {0, UINT64_MAX};

	vec_each(span, covered) {
		time_range_widen(&whole, *span);
		if (ranges->count && span->last < ranges->items->first)
			gap.first = MAX(gap.first, span->last);
		else if (ranges->count)
			gap.last = MIN(gap.last, span->first);
	}

	const struct wall_text first = wall_text(whole.first, 3), last = wall_text(whole.last, 3);
	struct sift_error *error =
		is_by_wall(chronicle)
			? error_new("nothing was recorded in --time '%s'. The samples are from %s "
				    "%s to %s %s%s",
				    chronicle->time, first.date, first.time, last.date, last.time,
				    covered->count > 1 ? ", in several files" : "")
			: error_new("nothing was recorded in --time '%s'. The samples are from "
				    "%.6f to %.6f",
				    chronicle->time, (double)whole.first / NS_PER_S,
				    (double)whole.last / NS_PER_S);

	if (!is_by_wall(chronicle) || !gap.first || gap.last == UINT64_MAX)
		return error;

	const struct wall_text from = wall_text(gap.first, 3), to = wall_text(gap.last, 3);

	return error_advise(error, "There is a gap from %s %s to %s %s", from.date, from.time,
			    to.date, to.time);
}

static struct sift_error *settle_wall_ranges(struct chronicle *chronicle)
{
	scoped(memory) time_range_vec covered = {};
	size_t kept = 0;

	vec_each(input, &chronicle->inputs) {
		if (!input->survey.span.last)
			continue;
		if (!input->survey.clock.wall_ns)
			return error_context(lacks_clock(), "%s", input->name);
		vec_push(&covered, on_wall(&input->survey.clock, input->survey.span));
	}
	if (!covered.count)
		return NULL;
	TRY(wall_ranges_resolve(&chronicle->ranges, chronicle->time, &covered, false));
	vec_each(input, &chronicle->inputs) {
		const struct survey *survey = &input->survey;

		if (!survey->is_known ||
		    (survey->span.last &&
		     time_ranges_meet(&chronicle->ranges, on_wall(&survey->clock, survey->span))))
			chronicle->inputs.items[kept++] = *input;
	}
	chronicle->inputs.count = kept;
	return kept ? NULL : missed(chronicle, &covered, &chronicle->ranges);
}

static struct sift_error *settle_own_ranges(struct chronicle *chronicle)
{
	struct time_range whole = {};

	vec_each(input, &chronicle->inputs) {
		const struct clock_anchor placement = placement_of(chronicle, input);

		if (input->survey.is_stream && time_is_share(chronicle->time))
			return error_usage("a --time in percent needs a file, not a pipe. Give "
					   "seconds instead");
		time_range_widen(&whole, on_wall(&placement, input->survey.span));
	}
	return time_ranges_parse(&chronicle->ranges, chronicle->time, whole);
}

struct sift_error *chronicle_settle(struct chronicle *chronicle)
{
	const bool is_share = chronicle->time && time_is_share(chronicle->time);
	const bool are_several = chronicle->inputs.count > 1;
	const enum survey_depth depth = is_share && !are_several	    ? SURVEY_SAMPLES
					: is_share || is_by_wall(chronicle) ? SURVEY_SPAN
									    : SURVEY_HEADER;

	if (is_by_wall(chronicle))
		TRY(wall_ranges_check(chronicle->time));
	vec_each(input, &chronicle->inputs) {
		if (are_several || depth != SURVEY_HEADER)
			input->survey = survey_take(input->path, depth);
		if (chronicle->joins_pieces)
			wait_pieces_add_file(&chronicle->pieces, input->path);
	}
	wait_pieces_join(&chronicle->pieces);
	if (is_by_wall(chronicle))
		TRY(settle_wall_ranges(chronicle));
	chronicle->is_on_wall = are_several;
	vec_each(input, &chronicle->inputs) {
		chronicle->is_on_wall &= input->survey.clock.wall_ns != 0;
		if (are_several && input->survey.window_run && !chronicle->keeps_repeats)
			input->survey.accounts = survey_accounts(input->path);
	}
	return chronicle->time && !is_by_wall(chronicle) ? settle_own_ranges(chronicle) : NULL;
}

/* Who names a file twice wants it counted twice. */
static bool is_earlier_window(const struct survey *one, const struct survey *other)
{
	const int order = COMPARE(one->span.last, other->span.last)
				  ?: COMPARE(one->span.first, other->span.first);

	return one->window_run && one->window_run == other->window_run &&
	       one->file != other->file && (order ? order < 0 : one < other);
}

static void add_overlap(time_range_vec *repeats, struct time_range earlier, struct time_range own)
{
	if (earlier.last && time_range_meets(earlier, own))
		time_ranges_add(repeats, earlier);
}

void chronicle_place(const struct chronicle *chronicle, struct recording *recording)
{
	const struct chronicled *input = &chronicle->inputs.items[recording->index];
	struct selection *selection = &recording->selection;
	const struct clock_anchor none = {};

	recording->placement = placement_of(chronicle, input);
	recording->span = input->survey.span;
	selection->awaits_clock = is_by_wall(chronicle) && !input->survey.span.last;
	if (chronicle->time && !selection->awaits_clock)
		add_own_ranges(selection, &chronicle->ranges,
			       is_by_wall(chronicle)		? &input->survey.clock
			       : time_is_share(chronicle->time) ? &recording->placement
								: &none);
	vec_each(other, &chronicle->inputs) {
		if (chronicle->keeps_repeats || !is_earlier_window(&other->survey, &input->survey))
			continue;
		add_overlap(&selection->repeats, other->survey.span, input->survey.span);
		add_overlap(&selection->repeated_accounts, other->survey.accounts,
			    input->survey.accounts);
	}
}

struct sift_error *chronicle_date_stream(const struct chronicle *chronicle,
					 struct recording *recording, const struct record *record)
{
	const struct sample_times stated = meta_sample_times(recording->meta);
	const bool is_sample = record->header->type == RECORD_SAMPLE;
	const uint64_t time = record->sample.time;
	scoped(memory) time_range_vec ranges = {};

	if (!recording->clock.wall_ns)
		return is_sample ? lacks_clock() : NULL;
	if (!is_sample && (!time || time == NO_TIME))
		return NULL;

	struct time_range covered = on_wall(
		&recording->clock, stated.last ? (struct time_range){stated.first, stated.last}
					       : (struct time_range){time, time});

	if (time != NO_TIME)
		TRY(wall_ranges_resolve(&ranges, chronicle->time, &(time_range_vec){&covered, 1, 1},
					!stated.last));
	add_own_ranges(&recording->selection, &ranges, &recording->clock);
	if (!ranges.count)
		vec_push(&recording->selection.times, NO_RANGE);
	recording->selection.awaits_clock = false;
	return NULL;
}

struct sift_error *chronicle_check_met(const struct chronicle *chronicle,
				       struct recordings recordings, const struct remarks *remarks)
{
	scoped(memory) time_range_vec covered = {};

	vec_each(each, &recordings) {
		const struct recording *recording = *each;

		if (!recording->span.last || !recording->selection.times.count)
			continue;
		if (time_ranges_meet(&recording->selection.times, recording->span))
			return NULL;
		vec_push(&covered, is_by_wall(chronicle)
					   ? on_wall(&recording->clock, recording->span)
					   : recording->span);
	}
	if (!covered.count || time_is_share(chronicle->time))
		return NULL;

	scoped(error) struct sift_error *error = missed(chronicle, &covered, &(time_range_vec){});

	if (is_by_wall(chronicle))
		return take(error);
	if (remarks)
		remark(remarks, "%s", error->message);
	return NULL;
}

void chronicle_destroy(struct chronicle *chronicle)
{
	vec_free(&chronicle->inputs);
	vec_free(&chronicle->ranges);
	vec_free(&chronicle->pieces);
}

bool recording_take_repeat(struct recording *recording, const struct record *record)
{
	const struct record_header *header = record->header;

	if (!record->event ||
	    !selection_is_repeat(&recording->selection, header->type, record->sample.time))
		return false;
	vec_extend(&recording->repeats, record->event->index + 1);

	struct repeats *repeats = &recording->repeats.items[record->event->index];

	if (header->type == RECORD_SAMPLE)
		repeats->kept++;
	else if (header->type == RECORD_FILTERED_SAMPLES)
		repeats->filtered += record_as(filtered, header)->count;
	else if (header->type == RECORD_LOSS_SPAN)
		repeats->lost += record_as(loss_span, header)->count;
	return true;
}

struct time_range recordings_span(struct recordings recordings)
{
	struct time_range whole = {};

	vec_each(recording, &recordings)
		time_range_widen(&whole, on_wall(&(*recording)->placement, (*recording)->span));
	return whole;
}

uint64_t recordings_selected_ns(struct recordings recordings)
{
	scoped(memory) time_range_vec pieces = {};
	uint64_t length_ns = 0;

	vec_each(each, &recordings) {
		const struct recording *recording = *each;
		const time_range_vec *times = &recording->selection.times;

		for (size_t i = 0; i < MAX(times->count, 1); i++) {
			const struct time_range piece =
				times->count ? time_range_common(times->items[i], recording->span)
					     : recording->span;

			if (piece.first < piece.last)
				time_ranges_add(&pieces, on_wall(&recording->placement, piece));
		}
	}
	vec_each(piece, &pieces)
		length_ns += piece->last - piece->first;
	return length_ns;
}
