#include "report/views/build_ids.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "format/identity.h"

static struct sift_error *mark_hit(void *context, struct session *session, const struct hit *hit)
{
	const struct space *space = record_mode(hit->record->header) == MODE_KERNEL
					    ? &session->machine.kernel
					    : hit->context.space;
	const struct map *map = maps_find(&space->maps, hit->record->sample.ip);

	if (map && map->binary)
		table_put(context, map->binary->index, 0);
	return NULL;
}

static void print_once(const struct build_ids_options *options, struct table *seen,
		       const struct build_id *id, const char *path, struct out *out)
{
	uint64_t key =
		hash_mix(hash_bytes(id->bytes, sizeof(id->bytes)), hash_bytes(path, strlen(path)));
	char text[BUILD_ID_TEXT_BYTES];

	if (!id->size || table_get(seen, key) != TABLE_NONE ||
	    (options->kernel_only && !equal(path, KERNEL_NAME)))
		return;
	table_add(seen, key, 0);
	out_printf(out, "%-40s%s", build_id_text(id, text), options->kernel_only ? "" : " ");
	out_safe_str(out, options->kernel_only ? "" : path);
	out_char(out, '\n');
}

struct sift_error *build_ids_run(const struct build_ids_options *options, struct out *out)
{
	scoped(sessions) struct sessions sessions = {};
	scoped(table) struct table hits = {};
	scoped(table) struct table seen = {};
	const struct view view = {.context = &hits, .sample = mark_hit, .needs_machine = true};

	TRY(sessions_open(&sessions, &options->session, &view));
	TRY(sessions_run(&sessions));
	vec_each(session, &sessions.all) {
		const struct bytes *listed = &(*session)->reader.meta.features[FEATURE_BUILD_ID];

		records_each(header, listed->data, options->with_hits ? 0 : listed->size) {
			struct build_id id = build_id_of_record(record_as(build_id, header));

			print_once(options, &seen, &id, record_as(build_id, header)->path, out);
		}
	}
	/* A pipe, or a file that was cut short, has its ids only in its maps. */
	vec_each(binary, &sessions.resolver->binaries.all)
		if (!options->with_hits || table_get(&hits, (*binary)->index) != TABLE_NONE)
			print_once(options, &seen, &(*binary)->is.id, (*binary)->is.path->raw, out);
	return sessions_damage(&sessions);
}
