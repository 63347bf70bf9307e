#include "report/annotate/source_files.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_SOURCE_BYTES (256 * MIB)
/* Of a line that is shown. Generated code may be all one. */
#define MAX_LINE_BYTES 240
#define TAB_COLUMNS 4

/* No more than its size is read: some files of /proc look regular, and reading them never ends. */
static void load(struct source_file *file)
{
	struct stat status;
	scoped(fd) int fd = open_regular(file->path->raw, &status);

	if (fd < 0 || (uint64_t)status.st_size > MAX_SOURCE_BYTES)
		return;

	const size_t size = (size_t)status.st_size;
	scoped(memory) char *text = xcalloc(size + 1, 1);

	if (!pread_all(fd, text, size, 0))
		return;
	/* Compilers take CR, LF and both together alike. */
	for (size_t at = (size_t)(skip_byte_order_mark(text) - text); at < size;) {
		vec_push(&file->line_starts, (uint32_t)at);
		while (at < size && text[at] != '\n' && text[at] != '\r')
			at++;
		at += at < size && starts_with(text + at, "\r\n") ? 2 : 1;
	}
	vec_push(&file->line_starts, (uint32_t)size);
	file->text = take(text);
	file->size_bytes = size;
	file->modified_ns =
		(uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
}

struct source_file *source_files_get(struct source_files *files, const struct name *path)
{
	const uint32_t known = table_get(&files->by_path, path->id);

	if (known != TABLE_NONE)
		return files->all.items[known];

	struct source_file *file = xnew(struct source_file);

	file->path = path;
	load(file);
	table_add(&files->by_path, path->id, (uint32_t)files->all.count);
	vec_push(&files->all, file);
	return file;
}

/* As objdump's --prefix and --prefix-strip have it, but also for a path that is relative. */
static const struct name *path_under(struct names *names, struct source_prefix prefix,
				     const char *folder, const char *file)
{
	scoped(memory) char *whole = xformat("%s%s%s", folder ?: "", folder ? "/" : "", file);
	const char *rest = whole;

	for (uint64_t i = 0; prefix.folder && i < prefix.strip && *rest && strchr(rest + 1, '/');
	     i++)
		rest = strchr(rest + 1, '/');
	return names_format(names, "%s%s%s", prefix.folder ?: "",
			    prefix.folder && *rest != '/' ? "/" : "", rest);
}

struct source_file *source_files_find(struct source_files *files, struct names *names,
				      struct source_prefix prefix, const char *folder,
				      const char *name)
{
	struct source_file *file = source_files_get(
		files, path_under(names, prefix, *name == '/' ? NULL : folder, name));

	/* A relative folder of compilation may already be a part of the file's name. */
	return !file->text && folder && *folder != '/'
		       ? source_files_get(files, path_under(names, prefix, NULL, name))
		       : file;
}

void source_files_destroy(struct source_files *files)
{
	vec_each(file, &files->all) {
		free((*file)->text);
		vec_free(&(*file)->line_starts);
		free(*file);
	}
	vec_free(&files->all);
	table_destroy(&files->by_path);
}

enum source_state source_file_judge(struct source_file *file, const struct source_facts *facts)
{
	if (!file->text)
		return SOURCE_MISSING;
	if (facts->checksum) {
		if (!file->has_checksum)
			file->checksum = md5_of(file->text, file->size_bytes);
		file->has_checksum = true;
		return memcmp(&file->checksum, facts->checksum, sizeof(struct md5)) == 0
			       ? SOURCE_PROVEN
			       : SOURCE_CHANGED;
	}
	if (facts->size_bytes && facts->size_bytes != file->size_bytes)
		return SOURCE_CHANGED;
	return facts->built_ns && file->modified_ns > facts->built_ns ? SOURCE_NEWER
								      : SOURCE_PRESUMED;
}

bool source_file_print_line(const struct source_file *file, int number, struct out *out)
{
	if (number < 1 || (size_t)number >= file->line_starts.count)
		return false;

	const char *at = file->text + file->line_starts.items[number - 1];
	const char *end = file->text + file->line_starts.items[number];
	const size_t start = out->size;

	while (end > at && end[-1] && strchr(" \t\r\n", end[-1]))
		end--;
	while (at < end && out->size - start < MAX_LINE_BYTES) {
		const size_t length = utf8_length(at, (size_t)(end - at)) ?: 1;

		if (*at == '\t')
			out_repeat(out, ' ',
				   TAB_COLUMNS - (ptrdiff_t)((out->size - start) % TAB_COLUMNS));
		else
			out_safe(out, at, length);
		at += length;
	}
	out_str(out, at < end ? "..." : "");
	return true;
}
