#include "report/views/task_tree.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "replay/sequencer.h"

#define MAPS_INDENT 32
/* Deeper ones are indented no further. */
#define MOST_LEVELS 200

/* A fork shares all that came before it, so the maps are a list that grows at its head. */
struct listed_map {
	const struct listed_map *earlier;
	uint64_t start, end, offset, inode;
	uint32_t protection, flags;
	const char *path;
};

struct listed_task {
	uint32_t pid, tid;
	uint32_t parent, first_child, last_child, next; /* indexes; 0 is the root, and so none */
	const char *comm;
	const struct listed_map *maps;
};

struct task_tree {
	VEC(struct listed_task) tasks;
	struct table by_tid;
	struct arena arena;
	bool with_maps;
};

static void task_tree_destroy(struct task_tree *tree)
{
	vec_free(&tree->tasks);
	table_destroy(&tree->by_tid);
	arena_destroy(&tree->arena);
}

static uint32_t add_task(struct task_tree *tree, uint32_t pid, uint32_t tid, uint32_t parent)
{
	const uint32_t index = (uint32_t)tree->tasks.count;

	vec_push(&tree->tasks, (struct listed_task){pid, tid, parent, .comm = "?"});
	table_put(&tree->by_tid, tid, index);

	struct listed_task *above = &tree->tasks.items[parent];

	*(above->last_child ? &tree->tasks.items[above->last_child].next : &above->first_child) =
		index;
	above->last_child = index;
	return index;
}

static uint32_t find_task(struct task_tree *tree, uint32_t pid, uint32_t tid)
{
	const uint32_t known = table_get(&tree->by_tid, tid);

	return known != TABLE_NONE
		       ? known
		       : add_task(tree, pid, tid, pid == tid ? 0 : find_task(tree, pid, pid));
}

/* One that a recorder made up, of a process that was there before, hands no maps on. */
static void take_fork(struct task_tree *tree, const struct task_record *fork)
{
	const uint32_t parent = find_task(tree, fork->parent_pid, fork->parent_tid);
	const uint32_t process = find_task(tree, fork->parent_pid, fork->parent_pid);
	const uint32_t child = fork->tid ? add_task(tree, fork->pid, fork->tid, parent) : 0;
	struct listed_task *tasks = tree->tasks.items;

	tasks[child].comm = tasks[parent].comm;
	if (fork->pid == fork->tid && !(fork->header.misc & MISC_FORK_EXEC))
		tasks[child].maps = tasks[process].maps;
}

static void take_comm(struct task_tree *tree, const struct comm_record *comm)
{
	const uint32_t index = find_task(tree, comm->pid, comm->tid);
	struct listed_task *task = &tree->tasks.items[index];

	task->comm = arena_strndup(&tree->arena, comm->comm, strlen(comm->comm));
	task->maps = comm->header.misc & MISC_COMM_EXEC ? NULL : task->maps;
}

static void take_map(struct task_tree *tree, const struct record_header *header)
{
	const struct mmap_record *old = record_as(mmap, header);
	const struct mmap2_record *full =
		header->type == RECORD_MMAP2 ? record_as(mmap2, header) : NULL;
	const char *path = full ? full->path : old->path;
	const uint32_t index = find_task(tree, old->pid, old->pid);
	struct listed_map *map = arena_new(&tree->arena, struct listed_map);

	*map = (struct listed_map){tree->tasks.items[index].maps,
				   old->start,
				   old->start + old->length,
				   old->offset,
				   full && !(header->misc & MISC_MMAP_BUILD_ID) ? full->inode : 0,
				   full ? full->protection
					: PROT_READ |
						   (header->misc & MISC_MMAP_DATA ? 0 : PROT_EXEC),
				   full ? full->flags : MAP_PRIVATE,
				   arena_strndup(&tree->arena, path, strlen(path))};
	tree->tasks.items[index].maps = map;
}

static struct sift_error *on_other(void *context, struct sequencer *sequencer,
				   const struct record *record, bool after)
{
	struct task_tree *tree =
		&((struct task_tree *)context)[sequencer_recording(sequencer)->index];
	const struct record_header *header = record->header;
	const bool is_map = header->type == RECORD_MMAP || header->type == RECORD_MMAP2;

	if (after && header->type == RECORD_FORK)
		take_fork(tree, record_as(task, header));
	else if (after && header->type == RECORD_COMM)
		take_comm(tree, record_as(comm, header));
	else if (after && is_map && tree->with_maps && record_mode(header) == MODE_USER)
		take_map(tree, header);
	return NULL;
}

/* The latest map at an address takes the place of those before it. */
static void print_maps(const struct listed_task *task, int indent, struct out *out)
{
	scoped(memory) VEC(const struct listed_map *) maps = {};
	scoped(memory) struct keyed *order = NULL;

	for (const struct listed_map *map = task->maps; map; map = map->earlier)
		vec_push(&maps, map);
	order = xcalloc(2 * maps.count, sizeof(*order));
	for (uint32_t i = 0; i < maps.count; i++)
		order[i] = (struct keyed){maps.items[i]->start, i};
	keyed_sort(order, order + maps.count, maps.count);
	for (size_t i = 0; i < maps.count; i++) {
		const struct listed_map *map = maps.items[order[i].index];

		if (i && order[i].key == order[i - 1].key)
			continue;
		out_printf(out, "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " %" PRIu64 " ",
			   indent, "", map->start, map->end,
			   map->protection & PROT_READ ? 'r' : '-',
			   map->protection & PROT_WRITE ? 'w' : '-',
			   map->protection & PROT_EXEC ? 'x' : '-',
			   map->flags & MAP_SHARED ? 's' : 'p', map->offset, map->inode);
		out_safe_str(out, map->path);
		out_char(out, '\n');
	}
}

/* Without recursion, as a chain of forks may be of any length. */
static void print_tree(const struct task_tree *tree, struct out *out)
{
	const struct listed_task *tasks = tree->tasks.items;
	uint32_t at = 0;
	int level = 0;

	out_str(out, "#      pid      tid     ppid  comm\n");
	do {
		out_printf(out, "  %8d %8d %8d |%*s", (int32_t)tasks[at].pid,
			   (int32_t)tasks[at].tid,
			   tasks[at].parent ? (int32_t)tasks[tasks[at].parent].tid : -1,
			   MIN(level, MOST_LEVELS), "");
		out_safe_str(out, tasks[at].comm);
		out_char(out, '\n');
		print_maps(&tasks[at], MAPS_INDENT + MIN(level, MOST_LEVELS), out);
		if (tasks[at].first_child) {
			at = tasks[at].first_child;
			level++;
			continue;
		}
		for (; at && !tasks[at].next; level--)
			at = tasks[at].parent;
		at = tasks[at].next;
	} while (at);
}

struct sift_error *task_tree_run(const struct replay_options *options, bool with_maps,
				 const struct workshop *workshop, struct out *out)
{
	scoped(memory) struct task_tree *trees = xcalloc(options->inputs.count, sizeof(*trees));
	const struct consumer consumer = {.context = trees,
					  .other = on_other,
					  .needs_machine = true,
					  .keeps_repeats = true,
					  .only_adds = true};
	scoped(replay) struct replay replay = {};

	for (size_t i = 0; i < options->inputs.count; i++) {
		trees[i].with_maps = with_maps;
		vec_push(&trees[i].tasks, (struct listed_task){.comm = "swapper"});
		table_put(&trees[i].by_tid, 0, 0);
	}

	struct sift_error *error =
		replay_open(&replay, workshop, options, &consumer) ?: replay_run(&replay);

	for (size_t i = 0; i < options->inputs.count; i++) {
		if (!error && i < replay.recordings.count) {
			if (replay.recordings.count > 1) {
				out_str(out, "# ");
				out_safe_str(out, replay.recordings.items[i]->name);
				out_char(out, '\n');
			}
			print_tree(&trees[i], out);
		}
		task_tree_destroy(&trees[i]);
	}
	return error ?: replay_damage(&replay);
}
