#include "cli/folders.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "format/archive.h"
#include "replay/survey.h"
#include "replay/wall_clock.h"

static char *path_in(const char *folder, const char *name)
{
	return xformat("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

static bool is_of_threads(const char *folder)
{
	scoped(memory) char *header = path_in(folder, "data");
	struct stat status;

	return stat(header, &status) == 0 && S_ISREG(status.st_mode);
}

/* perf.data.gz, or perf.data.2026122903000000.zst; but not an export such as perf.data.pb.gz. */
static bool is_packed_recording(const char *path)
{
	const char *rest = strstr(base_name(path), ".data");

	if (!rest)
		return false;
	rest += strlen(".data");
	rest += starts_with(rest, ".old") ? strlen(".old") : 0;
	rest += strspn(rest, ".0123456789");
	return equal(rest, "gz") || equal(rest, "zst");
}

/* By its content, unless it is compressed as a whole. */
static bool holds_recording(const char *path, int fd)
{
	char magic[8];

	return pread_all(fd, magic, sizeof(magic), 0) &&
	       (!memcmp(magic, "PERFILE2", sizeof(magic)) ||
		!memcmp(magic, "2ELIFREP", sizeof(magic)) || is_packed_recording(path) ||
		archive_is_one(fd));
}

/* Where a file can't be looked into, its name decides, so that its reader can say what is amiss. */
static bool is_recording(const char *path, struct stat *status)
{
	const bool is_named_so = strstr(base_name(path), ".data") != NULL;

	if (stat(path, status) < 0 || ends_with(path, ".objects"))
		return false;
	if (S_ISDIR(status->st_mode))
		return is_of_threads(path);

	scoped(fd) int fd = open_regular(path, status);

	if (fd < 0)
		return errno == EACCES && is_named_so;
	return (ends_with(path, ".data") && status->st_size >= (off_t)strlen("PERFILE2")) ||
	       holds_recording(path, fd);
}

static bool is_among(const struct stat *file, const string_vec *paths)
{
	struct stat other;

	vec_each(path, paths)
		if (stat(*path, &other) == 0 && other.st_ino == file->st_ino &&
		    other.st_dev == file->st_dev)
			return true;
	return false;
}

bool names_recording(const char *path)
{
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);

	return fd >= 0 && holds_recording(path, fd);
}

struct sift_error *check_export_path(const char *option, const char *path, const string_vec *inputs)
{
	struct stat status;
	scoped(fd) int fd = path && !equal(path, "-") ? open_regular(path, &status) : -1;

	if (fd >= 0 && (holds_recording(path, fd) || is_among(&status, inputs)))
		return error_usage("'%s' is a recording, which %s would overwrite. Name the file "
				   "to write first",
				   path, option);
	return NULL;
}

struct found {
	const char *name;
	uint64_t wall_ns; /* of its first sample; UINT64_MAX if its header doesn't tell */
};

COMPARISON(by_time, struct found)
{
	return COMPARE(a->wall_ns, b->wall_ns) ?: strcmp(a->name, b->name);
}

static uint64_t start_of(const char *path)
{
	const struct survey survey = survey_take(path, SURVEY_HEADER);

	return survey.clock.wall_ns && survey.span.last
		       ? anchor_to_wall(&survey.clock, survey.span.first)
		       : UINT64_MAX;
}

/* A link such as `latest` is no further recording, and the saved objects are beside the real name.
 */
static void add_by_content(string_vec *inputs, const char *folder, const string_vec *names)
{
	scoped(table) struct table seen = {};
	scoped(memory) VEC(struct found) all = {};

	vec_each(name, names) {
		scoped(memory) char *path = path_in(folder, *name);
		struct stat status;

		if (!is_recording(path, &status))
			continue;

		const uint64_t file = hash_mix(status.st_dev, status.st_ino);
		const uint32_t known = table_get(&seen, file);

		if (known >= all.count) {
			table_add(&seen, file, (uint32_t)all.count);
			vec_push(&all, (struct found){*name, start_of(path)});
		} else if (lstat(path, &status) == 0 && !S_ISLNK(status.st_mode)) {
			all.items[known].name = *name;
		}
	}
	vec_sort(&all, by_time);
	vec_each(found, &all)
		vec_push(inputs, path_in(folder, found->name));
}

struct sift_error *add_recordings(string_vec *inputs, const char *path, enum folder_reading reading)
{
	scoped(strings) string_vec names = {};
	const size_t known = inputs->count;
	struct stat status;

	if (equal(path, "-") || stat(path, &status) < 0 || !S_ISDIR(status.st_mode) ||
	    is_of_threads(path)) {
		vec_push(inputs, xstrdup(path));
		return NULL;
	}
	if (access(path, R_OK | X_OK) < 0)
		return error_advise(error_os(errno, "can't read the folder '%s'", path),
				    "Read it as its owner, or have them grant you access");
	list_folder(AT_FDCWD, path, &names);
	vec_each(name, &names)
		if (reading == FOLDER_OF_RUNS && ends_with(*name, ".data"))
			vec_push(inputs, path_in(path, *name));
	if (inputs->count == known)
		add_by_content(inputs, path, &names);
	return inputs->count > known
		       ? NULL
		       : error_new("the folder '%s' has no *.data, and no other recording. Name "
				   "the folder that the recorder wrote to, or a file",
				   path);
}
