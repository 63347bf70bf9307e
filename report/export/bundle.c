/* A binary is loaded only when an address in it is looked up, so one pass tells what is needed. */
#include "report/export/bundle.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/destination.h"
#include "format/identity.h"
#include "symbols/find/belongings.h"

struct bundle {
	const struct replay_options *options;
	struct destination destination;
	struct archive_writer writer;
	struct table added; /* by the hash of a name */
};

static void bundle_destroy(struct bundle *bundle)
{
	archive_writer_destroy(&bundle->writer);
	destination_destroy(&bundle->destination);
	table_destroy(&bundle->added);
}

static void look_up_hit(const struct hit *hit)
{
	const struct sample *sample = &hit->sample;
	const struct frame own = hit_frame(hit);
	const struct stack *stack = hit_stack(hit);
	struct location room;

	frame_locate(&own, &hit->context, &room);
	vec_each(frame, &stack->frames)
		frame_locate(frame, &hit->context, &room);
	for (uint32_t i = 0; i < sample->branch_count; i++) {
		context_locate_anywhere(&hit->context, sample->branches[i].from);
		context_locate_anywhere(&hit->context, sample->branches[i].to);
	}
	if (sample->addr)
		context_locate_anywhere(&hit->context, sample->addr);
}

static void look_up_batch(void *context, struct worker *worker, const struct batch *batch)
{
	struct hit hit = {};

	(void)context;
	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);
		look_up_hit(&hit);
	}
}

static struct sift_error *add_belonging(void *context, const struct belonging *belonging)
{
	struct bundle *bundle = context;
	const uint64_t key = hash_bytes(belonging->name, strlen(belonging->name));
	scoped(memory) char *name =
		xformat(ARCHIVE_RECORDING SAVED_OBJECTS_SUFFIX "/%s", belonging->name);

	if (table_get(&bundle->added, key) != TABLE_NONE)
		return NULL;
	table_add(&bundle->added, key, 0);
	return archive_add(&bundle->writer,
			   &(struct archive_member){name, belonging->size, belonging->modified,
						    belonging->bytes, belonging->fd});
}

static void tell_of_missing(void *context, const struct binary *binary)
{
	const struct bundle *bundle = context;

	if (!bundle->options->quiet)
		remark(&bundle->options->remarks, "the archive lacks %s: %s", binary->is.path->raw,
		       binary_explain(binary));
}

static struct sift_error *add_file(struct bundle *bundle, const char *name, const char *path)
{
	struct stat status;
	scoped(fd) int fd = open_regular(path, &status);

	if (fd < 0)
		return error_os(errno, "can't read %s", path);
	return archive_add(&bundle->writer, &(struct archive_member){name, (uint64_t)status.st_size,
								     status.st_mtim, NULL, fd});
}

/* That of `perf record --threads` is a folder. */
static struct sift_error *add_recording(struct bundle *bundle, const char *path)
{
	scoped(strings) string_vec parts = {};

	list_folder(AT_FDCWD, path, &parts);
	vec_each(part, &parts) {
		scoped(memory) char *name = xformat(ARCHIVE_RECORDING "/%s", *part);
		scoped(memory) char *from = xformat("%s/%s", path, *part);

		if (starts_with(*part, "data"))
			TRY(add_file(bundle, name, from));
	}
	return parts.count ? NULL : add_file(bundle, ARCHIVE_RECORDING, path);
}

struct sift_error *bundle_run(const struct bundle_options *options, const struct workshop *workshop,
			      struct bundle_outcome *outcome)
{
	scoped(bundle) struct bundle bundle = {.options = &options->replay};
	const struct consumer consumer = {
		.work = look_up_batch, .needs_symbols = true, .only_adds = true};
	scoped(replay) struct replay replay = {};

	TRY(replay_open(&replay, workshop, &options->replay, &consumer));
	TRY(destination_open(&bundle.destination, options->output));
	TRY(replay_run(&replay));
	TRY(archive_writer_open(&bundle.writer, bundle.destination.fd));
	TRY(add_recording(&bundle, replay.recordings.items[0]->path));
	TRY(binaries_collect(workshop->binaries,
			     &(struct collector){add_belonging, tell_of_missing, &bundle}));
	TRY(archive_finish(&bundle.writer));
	TRY(destination_commit(&bundle.destination, false));
	*outcome = (struct bundle_outcome){bundle.added.count, bundle.writer.written_bytes};

	struct sift_error *damage = replay_damage(&replay);

	return damage ? error_advise(damage, "It is in %s as it is", options->output) : NULL;
}
