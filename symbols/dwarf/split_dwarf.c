#include "symbols/dwarf/split_dwarf.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/image.h"

#define PACKAGE_SUFFIX ".dwp"
#define UNIT_SUFFIX ".dwo/%016" PRIx64 ".dwo"

/* The later, the more it tells. */
enum failure {
	FAILURE_MISSING,
	FAILURE_UNREADABLE,
	FAILURE_OTHER
};

struct miss {
	enum failure failure;
	char *path;
};

struct split_dwarf {
	VEC(struct skeleton) skeletons;
	string_vec binary_paths; /* all that it is known by */
	struct dwo_file package;
	struct miss package_miss;
	VEC(struct split_unit *) units;

	size_t missed_count;
	struct miss shown_miss; /* the first by path, whichever was met first */
};

static void miss_destroy(struct miss *miss)
{
	free(take(miss->path));
}

static void note_failure(struct miss *miss, enum failure failure, const char *path)
{
	if (failure <= miss->failure)
		return;
	free(miss->path);
	*miss = (struct miss){failure, xstrdup(path)};
}

static bool open_file(const struct binary *binary, struct dwo_file *file, const char *path,
		      struct miss *miss)
{
	if (dwo_file_open(file, path, binary))
		return true;
	check_memory();
	if (errno == ENOEXEC)
		note_failure(miss, FAILURE_OTHER, path);
	else if ((errno == EACCES && !starts_with(path, "/proc/")) || errno == EMFILE ||
		 errno == ENFILE)
		note_failure(miss, FAILURE_UNREADABLE, path);
	return false;
}

/* Takes `path`. */
static void add_path(string_vec *paths, char *path)
{
	vec_each(known, paths) {
		if (equal(*known, path)) {
			free(path);
			return;
		}
	}
	vec_push(paths, path);
}

static void add_under_roots(string_vec *paths, const struct binary *binary, const char *path)
{
	if (binary->owner->options.symfs)
		add_path(paths, xformat("%s%s%s", binary->owner->options.symfs,
					*path == '/' ? "" : "/", path));
	add_path(paths, xstrdup(path));
	if (*path == '/')
		add_path(paths, xformat("/proc/%u/root%s", binary->image->pid, path));
}

static bool try_package(const struct binary *binary, struct split_dwarf *split, const char *beside)
{
	scoped(memory) char *path = xformat("%s" PACKAGE_SUFFIX, beside);

	if (!open_file(binary, &split->package, path, &split->package_miss))
		return false;
	vec_each(skeleton, &split->skeletons)
		if (dwo_file_packages(&split->package, skeleton->is.id))
			return true;
	note_failure(&split->package_miss, FAILURE_OTHER, path);
	dwo_file_destroy(&split->package);
	return false;
}

static struct split_dwarf *split_of(const struct binary *binary)
{
	struct image *image = binary->image;
	struct skeleton skeleton;
	Dwarf_Die die;

	if (image->split)
		return image->split;

	struct split_dwarf *split = image->split = xnew(struct split_dwarf);

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(image->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		if (die.addr && skeleton_read(&skeleton, &die))
			vec_push(&split->skeletons, skeleton);
	add_path(&split->binary_paths, xstrdup(image->file.path));
	add_under_roots(&split->binary_paths, binary, binary->is.path->raw);
	if (image->debug_file.elf)
		add_path(&split->binary_paths, xstrdup(image->debug_file.path));
	vec_each(path, &split->binary_paths)
		if (try_package(binary, split, *path))
			break;
	return split;
}

/* To be freed. */
static char *written_path(const struct skeleton *skeleton)
{
	return *skeleton->name == '/' ? xstrdup(skeleton->name)
				      : xformat("%s/%s", skeleton->folder, skeleton->name);
}

static void list_places(const struct binary *binary, const struct skeleton *skeleton,
			string_vec *paths)
{
	scoped(memory) char *written = written_path(skeleton);

	add_path(paths, xformat("%s" UNIT_SUFFIX, binary->image->file.path, skeleton->is.id));
	add_under_roots(paths, binary, written);
	/* The build's folder may have been moved, or been recorded as ".". */
	vec_each(path, &binary->image->split->binary_paths) {
		const int folder = (int)(base_name(*path) - *path);

		if (*written != '/')
			add_path(paths, xformat("%.*s%s", folder, *path, written));
		if (*skeleton->name != '/')
			add_path(paths, xformat("%.*s%s", folder, *path, skeleton->name));
		add_path(paths, xformat("%.*s%s", folder, *path, base_name(skeleton->name)));
	}
}

/* Sets `found`, which is to be freed, if it returns a unit. */
static struct split_unit *open_unpackaged(const struct binary *binary,
					  const struct skeleton *skeleton, char **found,
					  struct miss *miss)
{
	scoped(strings) string_vec paths = {};

	list_places(binary, skeleton, &paths);
	vec_each(path, &paths) {
		scoped(dwo_file) struct dwo_file file = {};

		if (!open_file(binary, &file, *path, miss))
			continue;

		struct split_unit *unit = split_unit_open(skeleton, &file);

		if (unit) {
			*found = take(*path);
			return unit;
		}
		note_failure(miss, FAILURE_OTHER, *path);
	}
	return NULL;
}

static void count_miss(struct split_dwarf *split, const struct skeleton *skeleton,
		       struct miss *miss)
{
	struct miss *shown = &split->shown_miss;

	if (!miss->path)
		miss->path = written_path(skeleton);
	note_failure(miss, split->package_miss.failure, split->package_miss.path);
	if (split->missed_count++ &&
	    (COMPARE(shown->failure, miss->failure) ?: strcmp(miss->path, shown->path)) >= 0)
		return;
	miss_destroy(shown);
	*shown = (struct miss){miss->failure, take(miss->path)};
}

struct split_unit *split_dwarf_open(const struct binary *binary, const struct skeleton *skeleton,
				    bool is_needed)
{
	struct split_dwarf *split = split_of(binary);
	scoped(miss) struct miss miss = {};
	scoped(memory) char *path = NULL;
	struct split_unit *unit = NULL;

	if (split->package.file.elf && !(unit = split_unit_open(skeleton, &split->package)))
		note_failure(&miss, FAILURE_OTHER, split->package.file.path);
	if (!unit)
		unit = open_unpackaged(binary, skeleton, &path, &miss);
	if (unit)
		vec_push(&split->units, unit);
	else if (is_needed)
		count_miss(split, skeleton, &miss);
	return unit;
}

void split_dwarf_note(const struct binary *binary, const struct remarks *remarks)
{
	static const struct {
		const char *cause, *fix;
	} words[] = {
		[FAILURE_MISSING] = {"is missing", "Put the .dwo files"},
		[FAILURE_UNREADABLE] = {"can't be read",
					"Run as a user who may read it, or copy the .dwo files"},
		[FAILURE_OTHER] = {"is of another build, or damaged",
				   "Put this build's .dwo files"},
	};

	hold(&binary->image->lock);

	const struct split_dwarf *split = binary->image->split;

	if (!split || !split->missed_count)
		return;
	remark(remarks,
	       "inlined frames are missing in %s, for want of the split debug info of %zu unit%s: "
	       "%s %s. %s beside the binary, or their package as %s" PACKAGE_SUFFIX,
	       binary->is.path->raw, split->missed_count, split->missed_count == 1 ? "" : "s",
	       split->shown_miss.path, words[split->shown_miss.failure].cause,
	       words[split->shown_miss.failure].fix, binary->is.path->raw);
}

void split_dwarf_list(const struct binary *binary, struct split_files *files)
{
	image_load(binary, binary->pid);
	hold(&binary->image->lock);
	errno = 0;
	if (!image_dwarf(binary))
		return;

	const struct split_dwarf *split = split_of(binary);

	if (split->package.file.elf)
		vec_push(&files->all, (struct split_file){xstrdup(split->package.file.path),
							  xstrdup(PACKAGE_SUFFIX)});
	vec_each(skeleton, &split->skeletons) {
		scoped(miss) struct miss miss = {};
		char *path = NULL;

		if (!dwo_file_packages(&split->package, skeleton->is.id))
			split_unit_free(open_unpackaged(binary, skeleton, &path, &miss));
		if (path)
			vec_push(&files->all,
				 (struct split_file){path, xformat(UNIT_SUFFIX, skeleton->is.id)});
	}
}

void split_files_destroy(struct split_files *files)
{
	vec_each(file, &files->all) {
		free(file->path);
		free(file->suffix);
	}
	vec_free(&files->all);
}

void split_dwarf_free(struct split_dwarf *split)
{
	if (!split)
		return;
	vec_each(unit, &split->units)
		split_unit_free(*unit);
	vec_free(&split->units);
	vec_free(&split->skeletons);
	strings_destroy(&split->binary_paths);
	dwo_file_destroy(&split->package);
	miss_destroy(&split->package_miss);
	miss_destroy(&split->shown_miss);
	free(split);
}
