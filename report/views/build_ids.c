#include "report/views/build_ids.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "format/identity.h"

struct build_id_listing {
	const struct build_ids_options *options;
	struct out *out;
	struct names *names;
	struct table *hit_binaries; /* by worker */
	uint32_t workers;
	struct table printed; /* by the id of a line's text */
};

static void listing_destroy(struct build_id_listing *listing)
{
	for (uint32_t i = 0; i < listing->workers; i++)
		table_destroy(&listing->hit_binaries[i]);
	free(listing->hit_binaries);
	table_destroy(&listing->printed);
}

static void mark_hits(void *context, struct worker *worker, const struct batch *batch)
{
	const struct build_id_listing *listing = context;
	struct hit hit = {};

	for (size_t i = 0; listing->options->with_hits && i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);

		const struct scene *scene = hit.context.scene;
		const struct map *map = maps_find(
			record_mode(hit.header) == MODE_KERNEL ? &scene->kernel : &scene->user,
			hit.sample.ip);

		if (map && map->binary)
			table_put(&listing->hit_binaries[worker->index], map->binary->index, 0);
	}
}

static bool was_hit(const struct build_id_listing *listing, const struct binary *binary)
{
	for (uint32_t i = 0; i < listing->workers; i++)
		if (table_get(&listing->hit_binaries[i], binary->index) != TABLE_NONE)
			return true;
	return false;
}

static void print_once(struct build_id_listing *listing, const struct build_id *id,
		       const char *path)
{
	const bool kernel_only = listing->options->kernel_only;
	char text[BUILD_ID_TEXT_BYTES];

	if (!id->size || (kernel_only && !equal(path, KERNEL_NAME)))
		return;

	const struct name *line = names_format(listing->names, "%-40s%s%s", build_id_text(id, text),
					       kernel_only ? "" : " ", kernel_only ? "" : path);

	if (table_get(&listing->printed, line->id) != TABLE_NONE)
		return;
	table_add(&listing->printed, line->id, 0);
	out_name(listing->out, line);
	out_char(listing->out, '\n');
}

struct sift_error *build_ids_run(const struct build_ids_options *options,
				 const struct workshop *workshop, struct out *out)
{
	const uint32_t workers = crew_size(workshop->crew);
	scoped(listing) struct build_id_listing listing = {
		options, out, binaries_names(workshop->binaries),
		xcalloc(workers, sizeof(struct table)), workers};
	const struct consumer consumer = {
		.context = &listing, .work = mark_hits, .only_adds = true};
	scoped(replay) struct replay replay = {};

	TRY(replay_open(&replay, workshop, &options->replay, &consumer));
	TRY(replay_run(&replay));
	vec_each(recording, &replay.recordings) {
		const struct bytes *listed = &(*recording)->meta->features[FEATURE_BUILD_ID];

		records_each(header, listed->data, options->with_hits ? 0 : listed->size) {
			struct build_id id = build_id_of_record(record_as(build_id, header));

			print_once(&listing, &id, record_as(build_id, header)->path);
		}
	}
	/* A pipe, or a file that was cut short, has its ids only in its maps. */
	vec_each(recording, &replay.recordings)
		vec_each(binary, &(*recording)->binaries)
			if (!options->with_hits || was_hit(&listing, *binary))
				print_once(&listing, &(*binary)->is.id, (*binary)->is.path->raw);
	return replay_damage(&replay);
}
