#include "record/sample/objects/objects.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/sample/objects/moved_text.h"
#include "record/sample/synthesize.h"

/* Of a process that loads and unloads without end. The kernel doesn't tell of unloading. */
#define MAX_LOADED 4096
#define MAX_CLOSED 16

struct noted_record {
	uint64_t time;
	size_t offset;
};

struct loaded {
	struct code_map map;
	struct saved_object *object;
	bool is_gone; /* though samples of this round may still be in it */
	bool was_sampled;
};

/* A process, as far as its code goes. */
struct mapper {
	uint32_t pid;
	VEC(struct loaded) loaded;
	bool has_news; /* since its last sample */
	bool has_jit_code, has_exited;
};

void objects_open(struct objects *objects, const struct record_options *options)
{
	*objects = (struct objects){.options = options};
	keeper_open(&objects->keeper);
}

static void add_chore(struct objects *objects, struct chore chore, bool saves)
{
	chore.kind = saves ? CHORE_SAVE : CHORE_CACHE;
	chore.recording = saves ? xstrdup(objects->options->output) : NULL;
	keeper_add(&objects->keeper, &chore);
}

/* The processes of our own word size have the vDSO that we have. */
static void keep_own_vdso(struct objects *objects, bool saves)
{
	const struct build_id id = build_id_of_vdso();
	scoped(fd) int copy = memfd_create("vdso", MFD_CLOEXEC);
	struct stat status;
	size_t size;
	const uint8_t *image = vdso_image(&size);

	if (id.size && copy >= 0 && !write_all(copy, image, size) && fstat(copy, &status) == 0)
		add_chore(objects,
			  (struct chore){.original = {take_fd(&copy), {0, size}, status.st_mtim},
					 .name = saved_content_name(&id, &(struct fingerprint){})},
			  saves);
}

void objects_start(struct objects *objects)
{
	if (objects->options->save_objects) {
		scoped(fd) int folder = saved_open(objects->options->output, false);

		objects->made_folder = folder < 0;
		keep_own_vdso(objects, true);
	}
	if (!objects->options->no_cache)
		keep_own_vdso(objects, false);
	keeper_start(&objects->keeper);
}

void objects_note_id(struct objects *objects, const char *path, const struct build_id *id,
		     enum cpu_mode mode)
{
	const uint64_t key =
		hash_mix(hash_bytes(path, strlen(path)), hash_bytes(id->bytes, id->size));

	if (!id->size || table_get(&objects->listed, key) != TABLE_NONE)
		return;
	table_add(&objects->listed, key, 0);
	build_id_add_record(&objects->id_records, path, id, mode);
}

static void keep(struct objects *objects, const struct loaded *loaded, bool saves)
{
	struct saved_object *object = loaded->object;
	bool *is_kept = saves ? &object->is_saved : &object->is_cached;
	struct original original;

	if (*is_kept || !saved_object_reopen(object, &loaded->map, &original))
		return;
	*is_kept = true;
	add_chore(objects,
		  (struct chore){.original = original,
				 .name = saved_content_name(&object->id, &object->fingerprint)},
		  saves);
}

static struct mapper *find_mapper(const struct objects *objects, uint32_t pid)
{
	const uint32_t index = table_get(&objects->mappers_by_pid, pid);

	return index == TABLE_NONE ? NULL : &objects->mappers.items[index];
}

/* It is made if it is new, and lasts until the next is. */
static struct mapper *living_mapper(struct objects *objects, uint32_t pid)
{
	struct mapper *mapper = find_mapper(objects, pid);

	if (!mapper) {
		table_add(&objects->mappers_by_pid, pid, (uint32_t)objects->mappers.count);
		vec_push(&objects->mappers, (struct mapper){.pid = pid});
		mapper = &vec_last(&objects->mappers);
	}
	mapper->has_exited = false;
	mapper->has_news = true;
	return mapper;
}

void objects_keep_for(struct objects *objects, uint32_t pid)
{
	struct mapper *mapper = find_mapper(objects, pid);

	objects->sampled_pid = pid;
	if (!mapper || !mapper->has_news)
		return;
	mapper->has_news = false;
	/* A forked child has its parent's code, and a map of its own. */
	if (mapper->has_jit_code && objects->options->save_objects)
		jit_files_hold_map(&objects->jit_files, pid);
	vec_each(loaded, &mapper->loaded) {
		if (!loaded->was_sampled && !objects->options->no_cache)
			keep(objects, loaded, false);
		loaded->was_sampled = true;
	}
}

/* Its time puts it just before the map's record, wherever in the round it is written. */
static void tell_identity(const struct objects *objects, const struct synthesis *synthesis,
			  const struct code_map *map, const struct saved_object *object,
			  uint32_t flags)
{
	struct map_identity_record record = {.header.type = RECORD_MAP_IDENTITY,
					     .id = event_first_id(synthesis->side_band),
					     .time = excess(map->time, 1),
					     .pid = map->pid,
					     .flags = flags,
					     .start = map->start};

	if (object) {
		record.flags |= object->extent.start ? IDENTITY_EMBEDDED : 0;
		record.elf_offset = object->extent.start;
		record.fingerprint = object->fingerprint;
		record.build_id_size = object->id.size;
		memcpy(record.build_id, object->id.bytes, sizeof(record.build_id));
	}
	extension_add(synthesis->out, objects->options->encoding, &record.header, sizeof(record));
}

static void describe_map(const struct objects *objects, const struct synthesis *synthesis,
			 const struct code_map *map, const struct saved_object *object)
{
	if (!map->id.size || object->extent.start)
		tell_identity(objects, synthesis, map, object, 0);
}

/* If it takes the place of a file's code and holds the same, that is mapped again right after. */
static void add_anonymous(struct objects *objects, const struct synthesis *synthesis,
			  const struct code_map *map)
{
	struct mapper *mapper = living_mapper(objects, map->pid);

	mapper->has_jit_code = true;
	if (objects->options->save_objects)
		jit_files_hold_map(&objects->jit_files, map->pid);
	vec_each(loaded, &mapper->loaded) {
		struct code_map part = loaded->map;
		const uint64_t end = MIN(map->start + map->length, part.start + part.length);
		struct original original;

		part.start = MAX(map->start, part.start);
		if (!map->time || loaded->is_gone || part.start >= end ||
		    !saved_object_reopen(loaded->object, &loaded->map, &original))
			continue;

		scoped(fd) int file = original.fd;

		part.length = end - part.start;
		part.offset += part.start - loaded->map.start;
		part.time = map->time + 2;

		const enum likeness likeness = moved_text_compare(&part, file);

		if (likeness == LIKENESS_SAME && moved_text_is_loaded(&part)) {
			describe_map(objects, synthesis, &part, loaded->object);
			synthesize_map(synthesis, &part);
		} else if (likeness == LIKENESS_OTHER) {
			tell_identity(objects, synthesis, map, NULL, IDENTITY_OVERWRITTEN);
			loaded->is_gone = true;
		}
	}
}

static void add_loaded(struct objects *objects, const struct code_map *map,
		       struct saved_object *object)
{
	struct mapper *mapper = living_mapper(objects, map->pid);
	struct loaded added = {*map, object};

	added.map.path = object->path;
	if (objects->options->save_objects)
		keep(objects, &added, true);
	vec_each(loaded, &mapper->loaded) {
		if (loaded->map.start == map->start && loaded->object == object) {
			*loaded = added;
			return;
		}
		loaded->is_gone |=
			loaded->map.start >= map->start &&
			loaded->map.start + loaded->map.length <= map->start + map->length;
	}
	if (mapper->loaded.count == MAX_LOADED)
		mapper->loaded.count--;
	vec_push(&mapper->loaded, added);
}

void objects_add_map(struct objects *objects, const struct synthesis *synthesis,
		     struct code_map *map)
{
	const bool is_anonymous = path_is_anonymous(map->path);
	const bool is_other_vdso = equal(map->path, VDSO_NAME) && !(map->start >> 32);
	const bool is_file = *map->path == '/' && (!is_anonymous || path_is_memfd(map->path));

	if (is_file && path_is_jitdump(map->path)) {
		if (objects->options->save_objects)
			jit_files_hold_dump(&objects->jit_files, map);
		return;
	}

	struct saved_object *object =
		is_file || is_other_vdso
			? catalog_identify(&objects->catalog, map, objects->options->clock)
			: NULL;

	if (!object || !object->is_elf) {
		if (is_anonymous)
			add_anonymous(objects, synthesis, map);
		else if (is_file && !object)
			tell_identity(objects, synthesis, map, NULL, IDENTITY_MISSED);
		return;
	}
	if (is_file)
		objects_note_id(objects, map->path, &object->id, MODE_USER);
	if (is_file && !map->time)
		map->id = object->id;
	describe_map(objects, synthesis, map, object);
	add_loaded(objects, map, object);
}

static bool changes_code(const struct record_header *header)
{
	switch (header->type) {
	case RECORD_MMAP2:
		return record_as(mmap2, header)->protection & PROT_EXEC;
	case RECORD_COMM:
		return header->misc & MISC_COMM_EXEC;
	case RECORD_FORK:
	case RECORD_EXIT:
		return record_as(task, header)->pid == record_as(task, header)->tid;
	default:
		return false;
	}
}

void objects_note(struct objects *objects, const struct record_header *header, uint64_t time)
{
	/* Those with no time are our own. */
	if (!time || !changes_code(header))
		return;
	vec_push(&objects->order, (struct noted_record){time, objects->noted.size});
	bytes_add(&objects->noted, header, header->size);
	if (objects->noted.failed)
		out_of_memory();
}

static void on_fork(struct objects *objects, const struct task_record *fork)
{
	struct mapper *child = living_mapper(objects, fork->pid);
	const struct mapper *parent = find_mapper(objects, fork->parent_pid);

	if (parent == child)
		return;
	child->loaded.count = 0;
	child->has_jit_code = parent && parent->has_jit_code;
	for (size_t i = 0; parent && i < parent->loaded.count; i++) {
		if (parent->loaded.items[i].is_gone)
			continue;
		vec_push(&child->loaded, parent->loaded.items[i]);
		vec_last(&child->loaded).map.pid = fork->pid;
	}
}

static void on_exec(struct mapper *mapper)
{
	size_t count = 0;

	vec_each(loaded, &mapper->loaded)
		if (!loaded->is_gone)
			mapper->loaded.items[count++] =
				(struct loaded){loaded->map, loaded->object, true};
	mapper->loaded.count = count;
	mapper->has_jit_code = false;
}

static void apply(struct objects *objects, const struct synthesis *synthesis,
		  const struct record_header *header, uint64_t time)
{
	if (header->type == RECORD_MMAP2) {
		struct code_map map = code_map_of(record_as(mmap2, header), time);

		objects_add_map(objects, synthesis, &map);
	} else if (header->type == RECORD_COMM) {
		on_exec(living_mapper(objects, record_as(comm, header)->pid));
	} else if (header->type == RECORD_FORK) {
		on_fork(objects, record_as(task, header));
	} else {
		living_mapper(objects, record_as(task, header)->pid)->has_exited = true;
		vec_push(&objects->exited, record_as(task, header)->pid);
	}
}

/* A round late, when their samples are in. */
static void forget_the_exited(struct objects *objects)
{
	vec_each(pid, &objects->exited) {
		struct mapper *mapper = find_mapper(objects, *pid);

		if (!mapper || !mapper->has_exited)
			continue;
		vec_free(&mapper->loaded);
		*mapper = objects->mappers.items[--objects->mappers.count];
		table_put(&objects->mappers_by_pid, mapper->pid,
			  (uint32_t)(mapper - objects->mappers.items));
		table_remove(&objects->mappers_by_pid, *pid);
	}
	objects->exited.count = 0;
}

COMPARISON(by_time, struct noted_record)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

void objects_settle(struct objects *objects, const struct synthesis *synthesis)
{
	forget_the_exited(objects);
	vec_sort(&objects->order, by_time);
	vec_each(noted, &objects->order)
		apply(objects, synthesis,
		      (const struct record_header *)(objects->noted.data + noted->offset),
		      noted->time);
	objects->order.count = objects->noted.size = 0;
	objects->sampled_pid = NO_PID;
}

void objects_describe(const struct objects *objects, struct meta *meta)
{
	if (objects->id_records.size)
		bytes_add(meta_set_feature(meta, FEATURE_BUILD_ID), objects->id_records.data,
			  objects->id_records.size);
}

/* A JIT writes its names some time after its code has run, so recent files get them again. */
static void save_jit_files_again(struct objects *objects, size_t files)
{
	for (size_t i = excess(objects->closed.count, files); i < objects->closed.count; i++) {
		scoped(fd) int folder = saved_open(objects->closed.items[i], false);

		if (folder >= 0)
			jit_files_save(&objects->jit_files, &objects->keeper,
				       objects->closed.items[i]);
	}
}

void objects_end_file(struct objects *objects, const char *recording, bool is_last)
{
	const struct record_options *options = objects->options;

	if (options->save_objects && !equal(recording, options->output))
		keeper_add(&objects->keeper, &(struct chore){.kind = CHORE_SHARE,
							     .recording = xstrdup(recording),
							     .shared = options->output});
	jit_files_save(&objects->jit_files, &objects->keeper, recording);
	/* Those beyond the most files are about to be removed. */
	save_jit_files_again(objects, MIN(is_last ? MAX_CLOSED : 1,
					  (options->switch_output.max_files ?: SIZE_MAX) - 1));
	if (objects->closed.count == MAX_CLOSED) {
		free(*objects->closed.items);
		memmove(objects->closed.items, objects->closed.items + 1,
			--objects->closed.count * sizeof(char *));
	}
	vec_push(&objects->closed, xstrdup(recording));
}

struct sift_error *objects_finish(struct objects *objects)
{
	TRY(keeper_finish(&objects->keeper));
	/* No file is left under that name. */
	if (objects->made_folder && record_names_by_time(objects->options))
		saved_remove(objects->options->output);
	return NULL;
}

void objects_destroy(struct objects *objects)
{
	keeper_destroy(&objects->keeper);
	jit_files_destroy(&objects->jit_files);
	catalog_destroy(&objects->catalog);
	vec_each(mapper, &objects->mappers)
		vec_free(&mapper->loaded);
	vec_free(&objects->mappers);
	strings_destroy(&objects->closed);
	vec_free(&objects->exited);
	vec_free(&objects->order);
	table_destroy(&objects->mappers_by_pid);
	table_destroy(&objects->listed);
	bytes_destroy(&objects->noted);
	bytes_destroy(&objects->id_records);
}
