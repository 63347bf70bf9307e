/* From the runs' buckets to rows that all of them share. */
#include "base/cleanup.h"
#include "base/sort.h"
#include "report/diff/comparison.h"

struct matcher {
	struct event_comparison *comparison;
	struct diff *diff;
	struct table chosen_binaries, chosen_functions; /* by the ids of the rows' names */
	VEC(struct row_place) places;
	VEC(struct task) tasks;
	struct table place_ids, task_ids, row_ids;

	/* Of the run at hand, by the ids of its tasks. */
	u32_vec slice_of;
	uint32_t slices;
	uint64_t duration_ns;
};

static void matcher_destroy(struct matcher *matcher)
{
	table_destroy(&matcher->chosen_binaries);
	table_destroy(&matcher->chosen_functions);
	vec_free(&matcher->places);
	vec_free(&matcher->tasks);
	table_destroy(&matcher->place_ids);
	table_destroy(&matcher->task_ids);
	table_destroy(&matcher->row_ids);
	vec_free(&matcher->slice_of);
}

static int compare_places(const struct row_place *a, const struct row_place *b)
{
	const int by_code =
		compare_names(a->binary, b->binary) ?: compare_names(a->function, b->function);
	const int by_source = compare_names(a->source.line, b->source.line)
				      ?: compare_names(a->source.file, b->source.file);
	const int by_kind =
		COMPARE(a->is_kernel, b->is_kernel) ?: COMPARE(a->is_chosen, b->is_chosen);

	return by_code ?: by_source ?: by_kind;
}

static bool holds(const struct table *set, const struct name *name)
{
	return name && table_get(set, name->id) != TABLE_NONE;
}

/* Is any of the names wanted? Those that are join `met`. */
static bool meet(struct table *met, const struct table *wanted, const struct name *const *names,
		 size_t count)
{
	bool is_wanted = false;

	for (size_t i = 0; i < count; i++)
		if (holds(wanted, names[i])) {
			table_put(met, names[i]->id, 0);
			is_wanted = true;
		}
	return is_wanted;
}

/* A name in -d or -S chooses its kin on every side, which would otherwise seem to be gone. */
static void find_chosen(struct matcher *matcher, const struct recorded_run *run)
{
	const struct selection *selection = &run_recording(run)->selection;
	struct kinship *kinship = &matcher->diff->kinship;
	scoped(memory) bool *is_own = selection->by_place ? profile_find_own(&run->profile) : NULL;

	for (uint32_t i = 0; is_own && i < run->profile.places.count; i++) {
		if (!is_own[i])
			continue;

		const struct site *site = profile_site(&run->profile, i);
		const struct name *binary = kinship_binary(kinship, run->side, site);
		const struct name *function = kinship_function(kinship, run->side, site);

		if (binary && meet(&matcher->diff->met_binaries, &selection->dsos,
				   (const struct name *[]){binary, site->binary->short_name,
							   site->binary->is.path},
				   3))
			table_put(&matcher->chosen_binaries, binary->id, 0);
		if (meet(&matcher->diff->met_functions, &selection->symbols,
			 (const struct name *[]){function, site->function}, 2))
			table_put(&matcher->chosen_functions, function->id, 0);
	}
}

static struct row_place see_place(struct matcher *matcher, const struct recorded_run *run,
				  uint32_t index)
{
	const struct selection *selection = &run_recording(run)->selection;
	const struct site *site = profile_site(&run->profile, index);
	const struct name *binary = kinship_binary(&matcher->diff->kinship, run->side, site);
	const struct name *function = kinship_function(&matcher->diff->kinship, run->side, site);
	const unsigned int aspects = matcher->diff->runs.aspects;
	const struct name *unknown_line = matcher->diff->unknown_line;

	return (struct row_place){
		.binary = aspects & ASPECT_BINARY ? binary : NULL,
		.function = aspects & ASPECT_FUNCTION ? function : NULL,
		/* Without a file, a line's label is an address. */
		.source.line = !(aspects & ASPECT_LINE) ? NULL
			       : site->file		? run->sources[index].line
							: function ?: unknown_line,
		.source.file = aspects & ASPECT_FILE ? run->sources[index].file : NULL,
		.is_kernel = aspects & ASPECT_FUNCTION && site->is_kernel,
		.is_chosen =
			(!selection->dsos.count || holds(&matcher->chosen_binaries, binary)) &&
			(!selection->symbols.count || holds(&matcher->chosen_functions, function))};
}

static uint32_t intern_place(struct matcher *matcher, struct row_place place)
{
	const uint64_t hash = hash_mix(hash_mix((uintptr_t)place.binary, (uintptr_t)place.function),
				       (uintptr_t)place.source.line + (uintptr_t)place.source.file);
	struct table_walk walk;

	for (uint32_t id = table_first(&matcher->place_ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&matcher->place_ids, &walk))
		if (compare_places(&matcher->places.items[id], &place) == 0)
			return id;
	table_add(&matcher->place_ids, hash, (uint32_t)matcher->places.count);
	vec_push(&matcher->places, place);
	return (uint32_t)matcher->places.count - 1;
}

/* The keys of threads print a command, but don't tell rows apart by it: the latest is kept. */
static uint32_t intern_task(struct matcher *matcher, const struct recorded_run *run,
			    struct task task)
{
	const bool by_comm = matcher->diff->runs.details & DETAIL_COMM;
	const struct name *comm = kinship_original(&matcher->diff->kinship, run->side, task.comm);
	struct table_walk walk;

	task.time = task.event = 0;
	/* Under --wall a profile may have these unasked. */
	task.tid = matcher->diff->runs.details & DETAIL_TID ? task.tid : 0;
	task.state = matcher->diff->runs.details & DETAIL_STATE ? task.state : STATE_RUNNING;
	task.comm = by_comm ? comm : NULL;

	const uint64_t hash = task_hash(&task);

	task.comm = comm;
	for (uint32_t id = table_first(&matcher->task_ids, hash, &walk); id != TABLE_NONE;
	     id = table_next(&matcher->task_ids, &walk)) {
		struct task *known = &matcher->tasks.items[id], renamed = *known;

		renamed.comm = by_comm ? known->comm : comm;
		if (!same_task(&renamed, &task))
			continue;
		if (comm && (!known->comm || task.last_seen > known->last_seen))
			*known = task;
		return id;
	}
	table_add(&matcher->task_ids, hash, (uint32_t)matcher->tasks.count);
	vec_push(&matcher->tasks, task);
	return (uint32_t)matcher->tasks.count - 1;
}

static uint32_t intern_row(struct matcher *matcher, uint32_t place, uint32_t task)
{
	const uint64_t key = (uint64_t)task << 32 | place;
	const uint32_t known = table_get(&matcher->row_ids, key);

	if (known != TABLE_NONE)
		return known;
	table_add(&matcher->row_ids, key, (uint32_t)matcher->comparison->rows.count);
	vec_push(&matcher->comparison->rows,
		 (struct diff_row){matcher->places.items[place], matcher->tasks.items[task]});
	return (uint32_t)matcher->comparison->rows.count - 1;
}

static void number_slices(struct matcher *matcher, const struct profile *profile)
{
	const size_t count = profile->tasks.count;
	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));
	uint64_t first = 0;

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){profile->tasks.items[i].time, i};
	keyed_sort(order, order + count, count);
	vec_extend(&matcher->slice_of, count);
	matcher->slices = 0;
	for (size_t i = 0; i < count; i++) {
		matcher->slices += !i || order[i].key != order[i - 1].key;
		matcher->slice_of.items[order[i].index] = matcher->slices - 1;
		first = first ?: order[i].key;
		matcher->duration_ns = order[i].key - first + profile->plan.time_quantum_ns;
	}
}

/* A command that is recorded to its end does the same work however long that takes. */
static bool has_arbitrary_length(const struct recording *recording)
{
	bool is_of_command = false;

	vec_each(event, &recording->meta->events)
		is_of_command |= (*event)->attr.is.enable_on_exec;
	return !is_of_command || recording->selection.times.count;
}

/* Leaves the cells as evidence_add() wants them, and returns their number. */
static size_t merge_cells(struct slice_tally *merged, const struct slice_tally *cells, size_t count)
{
	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));
	size_t distinct = 0;

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){(uint64_t)cells[i].row << 32 | cells[i].slice, i};
	keyed_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++)
		if (i && order[i].key == order[i - 1].key)
			tally_add(&merged[distinct - 1].tally, cells[order[i].index].tally);
		else
			merged[distinct++] = cells[order[i].index];
	return distinct;
}

static void add_run(struct matcher *matcher, const struct recorded_run *run, uint32_t event)
{
	const struct profile *profile = &run->profile;
	struct side *side = &matcher->comparison->sides.items[run->side];
	scoped(memory) VEC(struct slice_tally) cells = {};
	scoped(memory) uint32_t *places = xcalloc(profile->places.count, sizeof(*places));
	scoped(memory) uint32_t *tasks = xcalloc(profile->tasks.count, sizeof(*tasks));
	struct tally chosen = {};

	for (uint32_t i = 0; i < profile->places.count; i++)
		places[i] = intern_place(matcher, see_place(matcher, run, i));
	for (uint32_t i = 0; i < profile->tasks.count; i++)
		tasks[i] = intern_task(matcher, run, profile->tasks.items[i]);
	number_slices(matcher, profile);
	/* The gaps between the files of a stretch are no part of its length. */
	if (run->replay.recordings.count > 1)
		matcher->duration_ns =
			runs_stretch_ns(&matcher->diff->runs, run->side) ?: matcher->duration_ns;
	vec_each(sheet, &profile->sheets) {
		const struct buckets buckets = sheet_buckets(profile, sheet, event);

		vec_each(bucket, &buckets) {
			const uint32_t row =
				intern_row(matcher, places[bucket->own], tasks[bucket->task]);

			vec_push(&cells,
				 (struct slice_tally){row, matcher->slice_of.items[bucket->task],
						      bucket->tally});
			if (!matcher->comparison->rows.items[row].place.is_chosen)
				continue;
			tally_add(&chosen, bucket->tally);
			if (!profile_site(profile, bucket->own)->function)
				side->nameless_period += bucket->tally.period;
		}
	}

	scoped(memory) struct slice_tally *merged = xcalloc(cells.count, sizeof(*merged));

	evidence_add(&side->evidence, merged, merge_cells(merged, cells.items, cells.count),
		     matcher->slices);
	side->evidence.duration_ns +=
		has_arbitrary_length(run_recording(run)) ? (double)matcher->duration_ns : NAN;
	side->chosen.runs = side->evidence.runs;
	side->chosen.total_squares += (double)chosen.period * (double)chosen.period;
	tally_add(&side->chosen.total, chosen);
	tally_add(&side->all, profile->events.items[event].total);
}

COMPARISON(by_content, const struct diff_row *)
{
	const struct task *one = &(*a)->task, *other = &(*b)->task;
	const int by_id = COMPARE(one->pid, other->pid) ?: COMPARE(one->tid, other->tid);
	const int by_where =
		COMPARE(one->cpu, other->cpu) ?: compare_names(one->cgroup, other->cgroup);
	const int by_task = by_id ?: by_where ?: COMPARE(one->state, other->state) ?: compare_names(one->comm, other->comm);

	return by_task ?: compare_places(&(*a)->place, &(*b)->place);
}

/* Sums over the rows are then rounded alike, whichever worker met a row first. */
static void sort_rows(struct event_comparison *comparison)
{
	const size_t count = comparison->rows.count;
	scoped(memory) struct diff_row *rows = take(comparison->rows.items);
	scoped(memory) VEC(const struct diff_row *) order = {};

	for (size_t i = 0; i < count; i++)
		vec_push(&order, &rows[i]);
	vec_sort(&order, by_content);
	comparison->rows.count = comparison->rows.capacity = 0;
	vec_each(row, &order)
		vec_push(&comparison->rows, **row);
	vec_each(side, &comparison->sides) {
		vec_extend(&side->evidence.rows, count);

		scoped(memory) struct row_evidence *unsorted = take(side->evidence.rows.items);

		side->evidence.rows.count = side->evidence.rows.capacity = 0;
		vec_each(row, &order)
			vec_push(&side->evidence.rows, unsorted[*row - rows]);
	}
}

void comparison_fill(struct event_comparison *comparison, struct diff *diff)
{
	scoped(matcher) struct matcher matcher = {comparison, diff};

	vec_extend(&comparison->sides, diff->options->sides.count);
	vec_each(run, &diff->runs.all)
		find_chosen(&matcher, *run);
	for (size_t i = 0; i < diff->runs.all.count; i++)
		if (comparison->events.items[i] != NO_EVENT)
			add_run(&matcher, diff->runs.all.items[i], comparison->events.items[i]);
	vec_each(side, &comparison->sides)
		side->whole = diff->options->relative ? side->chosen.total : side->all;
	sort_rows(comparison);
}
