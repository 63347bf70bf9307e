/* A finished timeline, as a chart of text and as JSON. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/views/timeline_cells.h"

#define BAR_COLUMNS 40

/* One event's cells, an interval at a time. */
struct walk {
	const struct timeline *timeline;
	const struct cell *next, *end;
	bool knows_kept, knows_filtered, knows_lost;
	uint64_t most;
	uint64_t lost_undated;
	bool *blind; /* by interval */

	uint64_t slot;
	struct fates sum;
	VEC(struct cell) cpus;
};

static void walk_destroy(struct walk *walk)
{
	free(walk->blind);
	vec_free(&walk->cpus);
}

static void add_fates(struct fates *sum, struct fates more)
{
	sum->kept += more.kept;
	sum->filtered += more.filtered;
	sum->lost += more.lost;
}

static bool walk_next(struct walk *walk)
{
	if (++walk->slot > walk->timeline->last_slot || !walk->blind)
		return false;
	walk->sum = (struct fates){};
	walk->cpus.count = 0;
	for (; walk->next < walk->end && walk->next->slot == walk->slot; walk->next++) {
		add_fates(&walk->sum, walk->next->fates);
		if (walk->cpus.count && vec_last(&walk->cpus).cpu == walk->next->cpu)
			add_fates(&vec_last(&walk->cpus).fates, walk->next->fates);
		else
			vec_push(&walk->cpus, *walk->next);
	}
	return true;
}

static void mark_blind(struct walk *walk, uint32_t event)
{
	const struct timeline *timeline = walk->timeline;
	const uint64_t first = timeline->first_slot, count = timeline->last_slot - first + 1;
	/* For each interval, where the longest span that starts in it ends. */
	scoped(memory) uint64_t *ends = xcalloc(count, sizeof(*ends));

	vec_each(span, &timeline->losses) {
		uint64_t from = MAX(slot_of(timeline, span->from), first) - first;

		if (span->event == event)
			ends[from] = MAX(ends[from], slot_of(timeline, span->to) - first + 1);
	}
	for (uint64_t slot = 0, end = 0; slot < count; slot++) {
		end = MAX(end, ends[slot]);
		walk->blind[slot] = slot < end;
	}
}

/* A figure is known over time only if the parts that have a time add up to its total. */
static void walk_open(struct walk *walk, const struct timeline *timeline,
		      const struct recording *recording, const struct event *event)
{
	uint32_t index = event ? event->index : NO_EVENT;
	size_t first = index ? vec_count_up_to(&timeline->cells, event, index - 1) : 0;
	size_t end = vec_count_up_to(&timeline->cells, event, index);
	struct balance balance =
		event ? ledger_balance(recording->ledger, event) : (struct balance){};
	struct fates sum = index < timeline->left_out.count ? timeline->left_out.items[index]
							    : (struct fates){};

	*walk = (struct walk){.timeline = timeline,
			      .most = timeline->shared_most,
			      .slot = timeline->first_slot - 1,
			      .lost_undated = balance.lost - MIN(balance.lost, sum.lost)};
	if (!timeline->cells.count || (!event && first == end))
		return;
	walk->next = timeline->cells.items + first;
	walk->end = timeline->cells.items + end;
	walk->blind = xcalloc(timeline->last_slot - timeline->first_slot + 1, sizeof(bool));
	for (const struct cell *cell = walk->next; cell < walk->end; cell++)
		add_fates(&sum, cell->fates);
	walk->knows_kept = event && (sum.kept || !balance.kept);
	walk->knows_filtered = balance.has_filtered && sum.filtered >= balance.filtered;
	walk->knows_lost =
		!event || (balance.has_lost &&
			   (!balance.lost || (owns_its_loss(recording, index) && sum.lost)));
	walk->lost_undated = balance.lost - MIN(balance.lost, sum.lost);
	mark_blind(walk, index);
	while (walk_next(walk))
		walk->most = MAX(walk->most, walk->sum.kept + walk->sum.filtered + walk->sum.lost);
	walk->next = timeline->cells.items + first;
	walk->slot = timeline->first_slot - 1;
}

static void print_figure(struct out *out, bool known, uint64_t count)
{
	if (known)
		out_u64(out, count, 11);
	else
		out_printf(out, "%11s", "unknown");
}

static void print_bar(struct out *out, char mark, uint64_t count, uint64_t most, enum colour colour)
{
	if (!count)
		return;
	out_colour(out, colour);
	out_repeat(out, mark,
		   MAX((ptrdiff_t)(percent_of(MIN(count, most), most) * BAR_COLUMNS / 100), 1));
	out_colour(out, COLOUR_NONE);
}

static void print_line(const struct walk *walk, struct fates fates, struct out *out)
{
	print_figure(out, walk->knows_kept, fates.kept);
	print_figure(out, walk->knows_filtered, fates.filtered);
	print_figure(out, walk->knows_lost, fates.lost);
}

static void print_slot(const struct timeline *timeline, uint64_t slot, struct out *out)
{
	const uint64_t start = slot * timeline->interval_ns;

	if (timeline->placement.wall_ns)
		out_printf(out, "%14s", wall_text(start, 3).time);
	else
		out_printf(out, "%10" PRIu64 ".%03" PRIu64, start / NS_PER_S,
			   start % NS_PER_S / NS_PER_MS);
}

void timeline_print(const struct timeline *timeline, const struct recording *recording,
		    const struct event *event, struct out *out)
{
	scoped(walk) struct walk walk;

	walk_open(&walk, timeline, recording, event);
	if (!event && !walk.blind)
		return;
	out_char(out, '\n');
	out_safe_str(out, event ? event->name : "loss of no one event");
	if (!walk.blind) {
		out_str(out, ": when is unknown, as the recording holds no times\n");
		return;
	}
	out_printf(out, "\n%14s %4s%11s%11s%11s  # kept  - filtered  ! lost  ? blind\n",
		   timeline->placement.wall_ns
			   ? wall_text(timeline->first_slot * timeline->interval_ns, 0).date
			   : "time",
		   "cpu", "kept", "filtered", "lost");
	while (walk_next(&walk)) {
		print_slot(timeline, walk.slot, out);
		out_str(out, "  all");
		print_line(&walk, walk.sum, out);
		out_str(out, "  ");
		print_bar(out, '#', walk.sum.kept, walk.most, COLOUR_GREEN);
		print_bar(out, '-', walk.sum.filtered, walk.most, COLOUR_NONE);
		print_bar(out, '!', walk.sum.lost, walk.most, COLOUR_RED);
		out_str(out, !walk.sum.lost && walk.blind[walk.slot - timeline->first_slot] ? "?\n"
											    : "\n");
		vec_each(cell, &walk.cpus) {
			if (cell->cpu == ANY_CPU && walk.cpus.count == 1)
				break;
			if (cell->cpu == ANY_CPU)
				out_printf(out, "%19s", "?");
			else
				out_u64(out, cell->cpu, 19);
			print_line(&walk, cell->fates, out);
			out_char(out, '\n');
		}
	}
	if (walk.lost_undated)
		out_printf(out, "%14s %4s%33" PRIu64 "\n", "unknown", "?", walk.lost_undated);
}

static void json_fates(const struct walk *walk, struct fates fates, struct json *json)
{
	json_u64_or_null(json, "samples", walk->knows_kept, fates.kept);
	json_u64_or_null(json, "filtered", walk->knows_filtered, fates.filtered);
	json_u64_or_null(json, "lost", walk->knows_lost, fates.lost);
}

static void json_cpus(const struct walk *walk, struct json *json)
{
	json_array(json, "cpus");
	vec_each(cell, &walk->cpus) {
		json_object(json, NULL);
		json_u64_or_null(json, "cpu", cell->cpu != ANY_CPU, cell->cpu);
		json_fates(walk, cell->fates, json);
		json_end_object(json);
	}
	json_end_array(json);
}

void timeline_print_json(const struct timeline *timeline, const struct recording *recording,
			 const struct event *event, struct json *json)
{
	scoped(walk) struct walk walk;

	walk_open(&walk, timeline, recording, event);
	json_array(json, event ? "intervals" : "unattributed_intervals");
	while (walk_next(&walk)) {
		if (timeline->fit_intervals && !walk.cpus.count &&
		    walk.slot > timeline->first_slot && walk.slot < timeline->last_slot &&
		    !walk.blind[walk.slot - timeline->first_slot])
			continue;
		json_object(json, NULL);
		json_u64(json, "time",
			 anchor_to_own(&timeline->placement, walk.slot * timeline->interval_ns));
		json_u64(json, "slot", walk.slot - timeline->origin_slot);
		json_fates(&walk, walk.sum, json);
		json_bool(json, "blind", walk.blind[walk.slot - timeline->first_slot]);
		if (!timeline->fit_intervals)
			json_cpus(&walk, json);
		json_end_object(json);
	}
	json_end_array(json);
	if (!event)
		return;
	json_u64(json, "lost_undated", walk.lost_undated);
	json_array(json, "losses");
	vec_each(loss, &timeline->losses) {
		if (loss->event != event->index)
			continue;
		json_object(json, NULL);
		json_u64(json, "from", loss->from);
		json_u64(json, "to", loss->to);
		json_u64_or_null(json, "cpu", loss->cpu != ANY_CPU, loss->cpu);
		json_u64(json, "lost", loss->count);
		json_end_object(json);
	}
	json_end_array(json);
}

void timeline_print_axis_json(const struct timeline *timeline, const struct recording *recording,
			      struct json *json)
{
	const uint64_t origin_ns = timeline->origin_slot * timeline->interval_ns;
	const bool is_placed = timeline->placement.wall_ns;

	json_u64(json, "interval_ns", timeline->interval_ns);
	json_u64_or_null(json, "origin_wall_ns",
			 timeline->cells.count && (is_placed || (!timeline->shared_most &&
								 recording->clock.wall_ns)),
			 is_placed ? origin_ns : anchor_to_wall(&recording->clock, origin_ns));
}
