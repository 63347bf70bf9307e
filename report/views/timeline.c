/* From records to cells. */
#include "base/cleanup.h"
#include "replay/chronicle.h"
#include "report/views/timeline_cells.h"

/* The format promises a record of filtered samples this often, while any are dropped. */
#define LONGEST_REPORT_NS (100 * NS_PER_MS)

/* Of one ring. */
struct last_samples {
	uint64_t time, offset, time_before;
};

void timelines_open(struct timeline *timelines, struct recordings recordings, uint64_t interval_ns,
		    uint64_t fit_intervals)
{
	const uint64_t selected_ns = recordings_selected_ns(recordings);

	/* They would be merged in the end, and a day's intervals don't fit the memory. */
	while (fit_intervals && selected_ns / interval_ns > fit_intervals)
		interval_ns *= 2;
	for (size_t i = 0; i < recordings.count; i++) {
		timelines[i].interval_ns = interval_ns;
		timelines[i].fit_intervals = fit_intervals;
		timelines[i].placement = recordings.items[i]->placement;
	}
}

static struct cell *cell_at(struct timeline *timeline, uint32_t event, uint32_t cpu, uint64_t time)
{
	uint64_t slot = slot_of(timeline, time);
	uint64_t key = hash_mix(hash_mix(slot, event), cpu);
	struct table_walk walk;

	for (uint32_t i = table_first(&timeline->cells_by_key, key, &walk); i != TABLE_NONE;
	     i = table_next(&timeline->cells_by_key, &walk)) {
		struct cell *cell = &timeline->cells.items[i];

		if (cell->slot == slot && cell->event == event && cell->cpu == cpu)
			return cell;
	}
	table_add(&timeline->cells_by_key, key, (uint32_t)timeline->cells.count);
	vec_push(&timeline->cells, (struct cell){.event = event, .cpu = cpu, .slot = slot});
	return &vec_last(&timeline->cells);
}

/* A counter is on one CPU, so its id tells the CPU where the sample doesn't. */
static uint32_t cpu_of(const struct timeline *timeline, const struct sample *sample, uint64_t id)
{
	return sample->cpu != ANY_CPU ? sample->cpu : table_get(&timeline->cpus_by_id, id);
}

static struct last_samples *last_samples(struct timeline *timeline, uint32_t event, uint32_t cpu)
{
	uint64_t key = (uint64_t)event << 32 | cpu;
	uint32_t index = table_get(&timeline->rings, key);

	if (index != TABLE_NONE)
		return &timeline->last_samples.items[index];
	table_add(&timeline->rings, key, (uint32_t)timeline->last_samples.count);
	vec_push(&timeline->last_samples, (struct last_samples){});
	return &vec_last(&timeline->last_samples);
}

static bool has_time(const struct sample *sample)
{
	return sample->time && sample->time < PERF_SUMS_TIME;
}

static struct fates *left_out(struct timeline *timeline, uint32_t event)
{
	vec_extend(&timeline->left_out, event + 1);
	return &timeline->left_out.items[event];
}

/* `is_new`: it is known that no earlier window has the record. */
static struct fates *fates_at(struct timeline *timeline, const struct recording *recording,
			      const struct record *record, bool is_new)
{
	const struct selection *selection = &recording->selection;
	const struct sample *sample = &record->sample;
	const uint32_t event = record->event->index;

	if (selection->by_moment && !(is_new ? selection_has_moment(selection, sample)
					     : selection_has_record(selection, record)))
		return left_out(timeline, event);
	return &cell_at(timeline, event, cpu_of(timeline, sample, sample->id), sample->time)->fates;
}

void timeline_add_sample(struct timeline *timeline, const struct recording *recording,
			 const struct record *record, bool kept)
{
	const struct sample *sample = &record->sample;

	if (!has_time(sample))
		return;
	timeline->start_time = timeline->start_time ?: sample->time;

	struct fates *fates = fates_at(timeline, recording, record, false);
	struct last_samples *last =
		last_samples(timeline, record->event->index, cpu_of(timeline, sample, sample->id));

	fates->kept += kept;
	fates->filtered += !kept;
	*last = (struct last_samples){sample->time, record->offset, last->time};
}

/* The kernel writes one when there is room again, so the loss lies after the sample before. */
static void add_lost_record(struct timeline *timeline, const struct record *record)
{
	const struct lost_record *lost = record_as(lost, record->header);
	uint32_t event = record->event->index, cpu = cpu_of(timeline, &record->sample, lost->id);
	const struct last_samples *last = last_samples(timeline, event, cpu);
	uint64_t before = last->time, time = record->sample.time;

	/* The sample that found room again follows in the file, but is stamped a moment earlier. */
	if (last->offset >= record->offset && time - last->time < last->time - last->time_before)
		before = last->time_before;
	vec_push(&timeline->losses,
		 (struct loss){event, cpu, before && before < time ? before : time, time,
			       lost->count, record->sample.cpu == ANY_CPU ? record->offset : 0});
}

/* Where the stretch begins that a record of filtered samples ends. */
static uint64_t reported_since(struct timeline *timeline, const struct record *record)
{
	const struct filtered_record *report = record_as(filtered, record->header);
	const uint64_t key =
		hash_mix((uint64_t)report->cpu << 32 | report->clause, record->event->index);
	const uint64_t time = record->sample.time;

	if (table_get(&timeline->reporters, key) == TABLE_NONE) {
		table_add(&timeline->reporters, key, (uint32_t)timeline->last_reports.count);
		vec_push(&timeline->last_reports, timeline->start_time);
	}

	uint64_t *last = &timeline->last_reports.items[table_get(&timeline->reporters, key)];
	const uint64_t since = MIN(MAX(*last, excess(time, LONGEST_REPORT_NS)), time);

	*last = time;
	return since;
}

static void add_filtered(struct timeline *timeline, const struct recording *recording,
			 const struct record *record)
{
	const uint64_t end = record->sample.time;
	const bool is_spread =
		timeline->fit_intervals &&
		!selection_is_repeat(&recording->selection, RECORD_FILTERED_SAMPLES, end);
	uint64_t left = record_as(filtered, record->header)->count;
	struct record piece = *record;

	piece.sample.time = is_spread ? reported_since(timeline, record) : end;
	do {
		const uint64_t left_ns = end - piece.sample.time;
		const uint64_t piece_ns =
			MIN(left_ns, timeline->interval_ns - anchor_to_wall(&timeline->placement,
									    piece.sample.time) %
								     timeline->interval_ns);
		const uint64_t count =
			piece_ns == left_ns
				? left
				: (uint64_t)((double)left * ((double)piece_ns / (double)left_ns));

		fates_at(timeline, recording, &piece, is_spread)->filtered += count;
		left -= count;
		piece.sample.time += piece_ns;
	} while (piece.sample.time < end);
}

void timeline_add_other(struct timeline *timeline, const struct recording *recording,
			const struct record *record)
{
	const struct record_header *header = record->header;
	const struct loss_span_record *span = record_as(loss_span, header);

	for (uint64_t i = 0;
	     header->type == RECORD_ID_INDEX && i < record_as(id_index, header)->count; i++) {
		const struct id_index_entry *entry = &record_as(id_index, header)->entries[i];

		if (entry->cpu < UINT16_MAX)
			table_put(&timeline->cpus_by_id, entry->id, (uint32_t)entry->cpu);
	}
	if (!record->event || !has_time(&record->sample))
		return;
	if (header->type != RECORD_FILTERED_SAMPLES)
		timeline->start_time = timeline->start_time ?: record->sample.time;
	if (header->type == RECORD_LOSS_SPAN && span->since)
		vec_push(&timeline->losses,
			 (struct loss){record->event->index, span->cpu,
				       MIN(span->since, span->time), span->time, span->count});
	else if (header->type == RECORD_LOST && !dates_its_loss(recording, record->event->index))
		add_lost_record(timeline, record);
	else if (header->type == RECORD_FILTERED_SAMPLES)
		add_filtered(timeline, recording, record);
	else if (header->type == RECORD_LOST_SAMPLES && !(header->misc & MISC_LOST_IS_FILTERED))
		fates_at(timeline, recording, record, false)->lost +=
			record_as(lost_samples, header)->count;
}

/* The first format ends with a LOST record of the recorder's, whose time and CPU mean nothing. */
static bool is_made_up(struct timeline *timeline, const struct recording *recording,
		       const struct loss *loss)
{
	return loss->offset &&
	       account_of(recording, loss->event)->totals_flags & TOTALS_HAS_COUNT &&
	       last_samples(timeline, loss->event, loss->cpu)->offset < loss->offset;
}

/* Keeps the pieces of the loss that lie in the selection. The first piece has the count. */
static void place_loss(struct timeline *timeline, const struct selection *selection,
		       struct loss loss)
{
	const struct time_range always = {0, UINT64_MAX};
	const bool on_chosen_cpu =
		selection_has_moment(selection, &(struct sample){.cpu = loss.cpu});
	const bool is_wanted =
		on_chosen_cpu && !selection_is_repeat(selection, RECORD_LOSS_SPAN, loss.to);

	for (size_t i = 0; is_wanted && i < MAX(selection->times.count, 1); i++) {
		const struct time_range *range =
			selection->times.count ? &selection->times.items[i] : &always;
		struct loss piece = {loss.event, loss.cpu, MAX(loss.from, range->first),
				     MIN(loss.to, range->last), loss.count};

		if (piece.from > piece.to)
			continue;
		cell_at(timeline, piece.event, piece.cpu, piece.from)->fates.lost += piece.count;
		vec_push(&timeline->losses, piece);
		loss.count = 0;
	}
	if (loss.event != NO_EVENT)
		left_out(timeline, loss.event)->lost += loss.count;
}

static void place_losses(struct timeline *timeline, const struct recording *recording)
{
	scoped(memory) __typeof__(timeline->losses) told = timeline->losses;

	timeline->losses = (__typeof__(timeline->losses)){};
	vec_each(loss, &told) {
		if (is_made_up(timeline, recording, loss))
			continue;
		loss->event = owns_its_loss(recording, loss->event) ? loss->event : NO_EVENT;
		place_loss(timeline, &recording->selection, *loss);
	}
}

COMPARISON(by_event_and_time, struct cell)
{
	return COMPARE(a->event, b->event) ?: COMPARE(a->slot, b->slot) ?: COMPARE(a->cpu, b->cpu);
}

static void find_slots(struct timeline *timeline)
{
	timeline->first_slot = UINT64_MAX;
	vec_each(cell, &timeline->cells) {
		timeline->first_slot = MIN(timeline->first_slot, cell->slot);
		timeline->last_slot = MAX(timeline->last_slot, cell->slot);
	}
	vec_each(loss, &timeline->losses)
		timeline->last_slot = MAX(timeline->last_slot, slot_of(timeline, loss->to));
}

static struct sift_error *coarsen(struct timeline *timeline, const struct recording *recording,
				  uint64_t factor)
{
	const uint64_t length = excess(timeline->last_slot, timeline->first_slot);
	const size_t limit = MAX(MAX_INTERVALS / MAX(recording->ledger->listed_events, 1),
				 timeline->fit_intervals);

	vec_each(cell, &timeline->cells)
		cell->slot /= factor;
	timeline->interval_ns *= factor;
	timeline->first_slot /= factor;
	timeline->last_slot /= factor;
	vec_sort(&timeline->cells, by_event_and_time);
	if (length / factor > limit)
		return error_new(
			"the recording spans more than %zu intervals. Give a longer --interval",
			limit);
	return NULL;
}

static uint64_t longest_bar(const struct timeline *timeline)
{
	uint64_t most = 0, sum = 0;

	vec_each(cell, &timeline->cells) {
		if (cell != timeline->cells.items &&
		    (cell->slot != cell[-1].slot || cell->event != cell[-1].event))
			sum = 0;
		sum += cell->fates.kept + cell->fates.filtered + cell->fates.lost;
		most = MAX(most, sum);
	}
	return most;
}

static uint64_t gap_before(const struct timeline *timeline, const struct timeline *all,
			   size_t count)
{
	uint64_t end = 0;

	for (const struct timeline *other = all; other < all + count; other++)
		if (other->cells.count &&
		    (other->first_slot < timeline->first_slot ||
		     (other->first_slot == timeline->first_slot && other < timeline)))
			end = MAX(end, other->last_slot + 1);
	return end && timeline->cells.count
		       ? excess(timeline->first_slot, end) * timeline->interval_ns
		       : 0;
}

struct sift_error *timelines_finish(struct timeline *timelines, struct recordings recordings,
				    struct time_range also)
{
	uint64_t first = also.last ? also.first / timelines->interval_ns : UINT64_MAX;
	uint64_t last = also.last / timelines->interval_ns, factor = 1, most = 0;

	for (size_t i = 0; i < recordings.count; i++) {
		place_losses(&timelines[i], recordings.items[i]);
		find_slots(&timelines[i]);
		first = MIN(first, timelines[i].first_slot);
		last = MAX(last, timelines[i].last_slot);
	}
	while (timelines->fit_intervals &&
	       excess(last / factor, first / factor) >= timelines->fit_intervals)
		factor *= 2;
	for (size_t i = 0; i < recordings.count; i++) {
		TRY(coarsen(&timelines[i], recordings.items[i], factor));
		most = MAX(most, longest_bar(&timelines[i]));
	}
	for (size_t i = 0; i < recordings.count; i++) {
		timelines[i].origin_slot = MIN(first, last) / factor;
		timelines[i].slots = first <= last ? last / factor - first / factor + 1 : 0;
		timelines[i].shared_most = recordings.count > 1 ? most : 0;
		timelines[i].gap_ns = gap_before(&timelines[i], timelines, recordings.count);
	}
	return NULL;
}

void timeline_destroy(struct timeline *timeline)
{
	table_destroy(&timeline->cells_by_key);
	table_destroy(&timeline->cpus_by_id);
	table_destroy(&timeline->rings);
	vec_free(&timeline->cells);
	vec_free(&timeline->last_samples);
	vec_free(&timeline->losses);
	table_destroy(&timeline->reporters);
	vec_free(&timeline->last_reports);
	vec_free(&timeline->left_out);
}
