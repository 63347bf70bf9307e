#include "report/views/script/event_files.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"

struct event_file {
	char *path;
	struct out out;
	uint64_t samples;
};

/* The name comes from the recording, so it must not lead to another folder. */
static uint32_t open_file(struct event_files *files, const struct name *event)
{
	scoped(memory) char *path = xformat("%s.%s.dump", files->stem, event->text);

	for (char *slash = path + strlen(files->stem); (slash = strchr(slash, '/'));)
		*slash = '_';
	for (uint32_t i = 0; i < files->all.count; i++)
		if (equal(files->all.items[i]->path, path))
			return i;

	struct event_file *file = xnew(struct event_file);
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), errnum = errno;

	out_open(&file->out, fd);
	file->out.errnum = fd < 0 ? errnum : 0;
	file->path = take(path);
	vec_push(&files->all, file);
	return (uint32_t)files->all.count - 1;
}

struct out *event_files_next(struct event_files *files, const struct name *event)
{
	if (table_get(&files->by_name, event->id) == TABLE_NONE)
		table_add(&files->by_name, event->id, open_file(files, event));

	struct event_file *file = files->all.items[table_get(&files->by_name, event->id)];

	file->samples++;
	return &file->out;
}

struct sift_error *event_files_finish(struct event_files *files, const struct remarks *remarks)
{
	vec_each(file, &files->all) {
		struct sift_error *error = out_finish(&(*file)->out);

		if (error)
			return error_context(error, "%s", (*file)->path);
		remark(remarks, "wrote %s (%" PRIu64 " samples)", (*file)->path, (*file)->samples);
	}
	return NULL;
}

void event_files_destroy(struct event_files *files)
{
	vec_each(file, &files->all) {
		fd_destroy(&(*file)->out.fd);
		out_destroy(&(*file)->out);
		free((*file)->path);
		free(*file);
	}
	vec_free(&files->all);
	table_destroy(&files->by_name);
}
