/*
 * What is needed is found in one walk from the newest record to the oldest. Each task has a time
 * from which its state must be right. Its later records are all kept. Its earlier ones are kept
 * while something is still *open*: its name until a COMM gives it, its maps until an exec, and its
 * birth, which tells it from an earlier task with its id, until a FORK. A fork that is kept opens
 * the parent again, as the child has what that had at the time.
 */
#include "record/sample/rolling/side_log.h"

#include <signal.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "format/body.h"
#include "format/identity.h"

#define NEVER UINT64_MAX
/* A sweep is due when the log has grown by half, and by this many. */
#define LEAST_GROWTH 256

/* Of a thread's name or birth, or of a process's maps. */
struct need {
	uint64_t from;
	uint32_t edition; /* counts the times that it was opened again */
	bool is_open;
};

struct needs {
	const struct table *sampled;
	struct table by_id;
	VEC(struct need) all;
};

struct log_walk {
	struct side_log *log;
	const struct sampled_tasks *sampled;
	uint64_t settled_time; /* NEVER: no samples are to come */
	const struct roll_call *roll_call;
	struct needs names, births, maps;
	struct table covered;  /* a place in some maps -> the KiB that later maps cover there */
	struct table claimed;  /* a process's address -> whether the next map there is kept */
	struct table unloaded; /* the addresses of kernel symbols that went before all samples */
	struct table doomed;
};

static void note_first(struct sampled_tasks *tasks, struct table *ids, uint32_t id, uint64_t time)
{
	const uint32_t index = table_get(ids, id);

	if (index != TABLE_NONE) {
		tasks->firsts.items[index] = MIN(tasks->firsts.items[index], time);
		return;
	}
	table_add(ids, id, (uint32_t)tasks->firsts.count);
	vec_push(&tasks->firsts, time);
}

void sampled_tasks_add(struct sampled_tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time)
{
	note_first(tasks, &tasks->processes, pid, time);
	note_first(tasks, &tasks->threads, tid, time);
	tasks->first_time = MIN(tasks->first_time ?: time, time);
}

void sampled_tasks_destroy(struct sampled_tasks *tasks)
{
	table_destroy(&tasks->processes);
	table_destroy(&tasks->threads);
	vec_free(&tasks->firsts);
}

static const struct record_header *unwrapped(const struct record_header *header)
{
	return body_unwrap((struct record_header *)header) ?: header;
}

bool side_log_add(struct side_log *log, const struct meta *meta, const struct record_header *header)
{
	struct sample trailer;

	switch (unwrapped(header)->type) {
	case RECORD_MAP_IDENTITY:
		trailer.time = record_as(map_identity, unwrapped(header))->time;
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
	case RECORD_KSYMBOL:
	case RECORD_CGROUP:
		trailer_decode(&trailer, &meta_event_of(meta, header, false)->attr.is, header);
		break;
	default:
		return false;
	}
	vec_push(&log->order, (struct logged){trailer.time, log->records.size});
	bytes_add(&log->records, header, header->size);
	if (log->records.failed)
		out_of_memory();
	return true;
}

/* Stable. Only the end is out of order: each ring's records are in theirs, and come soon. */
static void sort(struct side_log *log)
{
	uint64_t earliest = NEVER;
	size_t first = log->sorted_count;

	for (size_t i = first; i < log->order.count; i++)
		earliest = MIN(earliest, log->order.items[i].time);
	while (first && log->order.items[first - 1].time > earliest)
		first--;

	const size_t count = log->order.count - first;
	scoped(memory) struct keyed *keys = xcalloc(2 * count, sizeof(*keys));
	scoped(memory) struct logged *before = xcalloc(count, sizeof(*before));

	for (size_t i = 0; i < count; i++) {
		before[i] = log->order.items[first + i];
		keys[i] = (struct keyed){before[i].time, (uint32_t)i};
	}
	keyed_sort(keys, keys + count, count);
	for (size_t i = 0; i < count; i++)
		log->order.items[first + i] = before[keys[i].index];
	log->sorted_count = log->order.count;
}

static bool answers_signals(const void *context, uint32_t id)
{
	(void)context;
	return !id || kill((pid_t)id, 0) == 0 || errno != ESRCH;
}

const struct roll_call roll_call_of_kernel = {answers_signals};

/* A task that has only just gone may have samples in the rings, so two sweeps must miss it. */
static bool may_be_sampled(struct log_walk *walk, uint32_t id)
{
	if (walk->settled_time == NEVER)
		return false;
	if (walk->roll_call->is_there(walk->roll_call->context, id))
		return true;
	table_put(&walk->doomed, id, 0);
	return table_get(&walk->log->doomed, id) == TABLE_NONE;
}

/* Lasts until the next call. */
static struct need *need_of(struct log_walk *walk, struct needs *needs, uint32_t id)
{
	const uint32_t known = table_get(&needs->by_id, id);

	if (known != TABLE_NONE)
		return &needs->all.items[known];

	const uint32_t first = table_get(needs->sampled, id);
	uint64_t from = first == TABLE_NONE ? NEVER : walk->sampled->firsts.items[first];

	/* The kernel's maps are under no process. */
	if (id == NO_PID)
		from = walk->sampled->first_time;
	else if (from > walk->settled_time && may_be_sampled(walk, id))
		from = walk->settled_time;
	table_add(&needs->by_id, id, (uint32_t)needs->all.count);
	vec_push(&needs->all, (struct need){.from = from, .is_open = from != NEVER});
	return &vec_last(&needs->all);
}

/* For a record that makes all before it moot. */
static bool settle(struct need *need, uint64_t time)
{
	const bool is_needed = need->is_open;

	need->is_open &= time > need->from;
	return is_needed;
}

static void reopen(struct need *need)
{
	need->is_open = true;
	need->edition++;
}

/*
 * Only a later map of the same kind at the same address takes a map's place. A reader makes
 * something of anonymous code over a file's, and of a jitdump having been mapped at all.
 */
static bool keeps_map(struct log_walk *walk, const struct mmap_record *map, const char *path,
		      uint64_t time)
{
	const struct need *need = need_of(walk, &walk->maps, map->pid);
	bool is_kept = need->is_open;

	if (is_kept && time <= need->from && !path_is_jitdump(path)) {
		const uint64_t place = hash_mix(hash_mix(map->pid, need->edition),
						map->start + path_is_anonymous(path));
		const uint32_t covered = table_get(&walk->covered, place);
		const uint32_t size_kib = (uint32_t)MIN(map->length / KIB, TABLE_NONE - 1);

		is_kept = covered == TABLE_NONE || covered < size_kib;
		if (is_kept)
			table_put(&walk->covered, place, size_kib);
	}
	if (need->is_open)
		table_put(&walk->claimed, hash_mix(map->pid, map->start), is_kept);
	if (is_kept)
		reopen(need_of(walk, &walk->births, map->tid));
	return is_kept;
}

static bool keeps_identity(struct log_walk *walk, const struct map_identity_record *identity)
{
	const uint64_t place = hash_mix(identity->pid, identity->start);
	const bool is_kept = table_get(&walk->claimed, place) == true;

	if (is_kept)
		table_put(&walk->claimed, place, false);
	return is_kept;
}

static bool keeps_comm(struct log_walk *walk, const struct comm_record *comm, uint64_t time)
{
	const bool for_name = settle(need_of(walk, &walk->names, comm->tid), time);
	const bool for_maps = comm->header.misc & MISC_COMM_EXEC &&
			      settle(need_of(walk, &walk->maps, comm->pid), time);

	return for_name || for_maps;
}

static bool keeps_fork(struct log_walk *walk, const struct task_record *fork, uint64_t time)
{
	const bool for_name = settle(need_of(walk, &walk->names, fork->tid), time);
	const bool for_maps = fork->pid != fork->parent_pid &&
			      settle(need_of(walk, &walk->maps, fork->pid), time);
	const bool is_kept =
		settle(need_of(walk, &walk->births, fork->tid), time) || for_name || for_maps;

	if (is_kept)
		reopen(need_of(walk, &walk->births, fork->parent_tid));
	if (for_name)
		reopen(need_of(walk, &walk->names, fork->parent_tid));
	if (for_maps && !(fork->header.misc & MISC_FORK_EXEC))
		reopen(need_of(walk, &walk->maps, fork->parent_pid));
	return is_kept;
}

static bool keeps_kernel_symbol(struct log_walk *walk, const struct ksymbol_record *symbol,
				uint64_t time)
{
	if (time >= MIN(walk->sampled->first_time ?: NEVER, walk->settled_time))
		return true;
	if (symbol->flags & KSYMBOL_UNREGISTER)
		table_put(&walk->unloaded, symbol->address, 0);
	return table_get(&walk->unloaded, symbol->address) == TABLE_NONE;
}

static bool keeps(struct log_walk *walk, const struct record_header *header, uint64_t time)
{
	switch (header->type) {
	case RECORD_MMAP:
		return keeps_map(walk, record_as(mmap, header), record_as(mmap, header)->path,
				 time);
	case RECORD_MMAP2:
		return keeps_map(walk, record_as(mmap, header), record_as(mmap2, header)->path,
				 time);
	case RECORD_MAP_IDENTITY:
		return keeps_identity(walk, record_as(map_identity, header));
	case RECORD_COMM:
		return keeps_comm(walk, record_as(comm, header), time);
	case RECORD_FORK:
		return keeps_fork(walk, record_as(task, header), time);
	case RECORD_EXIT:
		return need_of(walk, &walk->births, record_as(task, header)->tid)->is_open;
	case RECORD_KSYMBOL:
		return keeps_kernel_symbol(walk, record_as(ksymbol, header), time);
	default:
		return true;
	}
}

static void log_walk_destroy(struct log_walk *walk)
{
	struct needs *all[] = {&walk->names, &walk->births, &walk->maps};

	array_each(needs, all) {
		table_destroy(&(*needs)->by_id);
		vec_free(&(*needs)->all);
	}
	table_destroy(&walk->covered);
	table_destroy(&walk->claimed);
	table_destroy(&walk->unloaded);
	table_destroy(&walk->doomed);
}

static void walk_back(struct log_walk *walk, logged_vec *kept)
{
	struct side_log *log = walk->log;

	walk->names.sampled = walk->births.sampled = &walk->sampled->threads;
	walk->maps.sampled = &walk->sampled->processes;
	sort(log);
	kept->count = 0;
	for (size_t i = log->order.count; i--;)
		if (keeps(walk, unwrapped(side_log_record(log, &log->order.items[i])),
			  log->order.items[i].time))
			vec_push(kept, log->order.items[i]);
	for (size_t i = 0; i < kept->count / 2; i++) {
		const struct logged other = kept->items[kept->count - 1 - i];

		kept->items[kept->count - 1 - i] = kept->items[i];
		kept->items[i] = other;
	}
}

void side_log_choose(struct side_log *log, const struct sampled_tasks *sampled, logged_vec *chosen)
{
	scoped(log_walk) struct log_walk walk = {log, sampled, NEVER};

	walk_back(&walk, chosen);
}

void side_log_copy(const struct side_log *log, const logged_vec *chosen, size_t *next,
		   uint64_t until, struct bytes *out)
{
	for (; *next < chosen->count && chosen->items[*next].time <= until; ++*next) {
		const struct record_header *header = side_log_record(log, &chosen->items[*next]);

		bytes_add(out, header, header->size);
	}
}

bool side_log_wants_sweep(const struct side_log *log)
{
	return log->order.count >= log->swept_count + log->swept_count / 2 + LEAST_GROWTH;
}

void side_log_sweep(struct side_log *log, const struct sampled_tasks *sampled,
		    uint64_t settled_time, const struct roll_call *roll_call)
{
	if (!side_log_wants_sweep(log))
		return;

	scoped(log_walk) struct log_walk walk = {log, sampled, settled_time, roll_call};
	struct side_log swept = {};

	walk_back(&walk, &swept.order);
	vec_each(logged, &swept.order) {
		const struct record_header *header = side_log_record(log, logged);

		logged->offset = swept.records.size;
		bytes_add(&swept.records, header, header->size);
	}
	if (swept.records.failed)
		out_of_memory();
	swept.sorted_count = swept.swept_count = swept.order.count;
	swept.doomed = walk.doomed;
	walk.doomed = (struct table){};
	side_log_destroy(log);
	*log = swept;
}

void side_log_destroy(struct side_log *log)
{
	bytes_destroy(&log->records);
	vec_free(&log->order);
	table_destroy(&log->doomed);
}
