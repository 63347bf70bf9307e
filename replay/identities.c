#include "replay/identities.h"

#include "base/text.h"

/* A file's times come from a clock that only moves with the kernel's tick. */
#define FILE_CLOCK_LAG_NS (10 * NS_PER_MS)
/* One in so many: by how much the clock of the samples may run fast. */
#define CLOCK_DRIFT 1000

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a && b ? MIN(a, b) : a | b;
}

static void await_map(struct identities *identities, const struct map_identity_record *record)
{
	struct map_identity_record content = *record;

	content.id = content.time = content.start = content.pid = 0;

	const uint64_t hash = hash_bytes(&content, sizeof(content));
	uint32_t index = table_get(&identities->by_content, hash);

	if (index == TABLE_NONE) {
		index = (uint32_t)identities->told.count;
		table_add(&identities->by_content, hash, index);
		vec_push(&identities->told, content);
	}
	table_put(&identities->awaited, hash_mix(record->pid, record->start), index);
}

void identities_learn(struct identities *identities, const struct record_header *header)
{
	if (header->type == RECORD_MAP_IDENTITY)
		await_map(identities, record_as(map_identity, header));
	else
		identities->ended_ns =
			earlier(identities->ended_ns, record_as(recording_date, header)->ended_ns);
}

const struct map_identity_record *identities_claim(struct identities *identities,
						   const struct mmap_record *map, uint64_t inode,
						   bool is_code)
{
	if (!identities->told.count)
		return NULL;

	const uint64_t place = hash_mix(map->pid, map->start), file = hash_mix(map->pid, inode);
	const uint32_t index = is_code ? table_get(&identities->awaited, place)
				       : table_get(&identities->by_inode, file);

	if (index == TABLE_NONE)
		return NULL;
	if (is_code)
		table_remove(&identities->awaited, place);
	if (is_code && inode && !(identities->told.items[index].flags & IDENTITY_EMBEDDED))
		table_put(&identities->by_inode, file, index);
	return &identities->told.items[index];
}

struct build_id identities_listed(struct identities *identities, const struct meta *meta,
				  struct names *names, const struct name *path)
{
	const struct bytes *list = &meta->features[FEATURE_BUILD_ID];

	while (identities->build_ids_indexed < list->size) {
		const struct build_id_record *record =
			(const struct build_id_record *)(list->data +
							 identities->build_ids_indexed);
		const struct name *name = names_intern(names, record->path);

		if (table_get(&identities->build_ids, name->id) == TABLE_NONE)
			table_add(&identities->build_ids, name->id,
				  (uint32_t)identities->build_ids_indexed);
		identities->build_ids_indexed += record->header.size;
	}

	const uint32_t offset = table_get(&identities->build_ids, path->id);

	return offset < list->size
		       ? build_id_of_record((const struct build_id_record *)(list->data + offset))
		       : (struct build_id){};
}

static uint64_t date_by_clock(const struct meta *meta, uint64_t time)
{
	struct cursor data = meta_feature(meta, FEATURE_CLOCK_DATA);

	cursor_take(&data, 2 * sizeof(uint32_t)); /* the version and the clock */

	const uint64_t wall_ns = cursor_u64(&data), clock_ns = cursor_u64(&data);

	return wall_ns ? wall_ns + excess(time, clock_ns) : 0;
}

static uint64_t date_by_end(const struct meta *meta, uint64_t ended_ns, uint64_t time)
{
	const struct sample_times samples = meta_sample_times(meta);
	const uint64_t since_ns = excess(samples.last, time ?: samples.first);
	/* Some ways of copying a file keep only whole seconds. */
	const uint64_t lag_ns = ended_ns % NS_PER_S ? FILE_CLOCK_LAG_NS : NS_PER_S;

	return ended_ns ? excess(ended_ns + (since_ns || lag_ns == NS_PER_S ? lag_ns : 0),
				 since_ns - since_ns / CLOCK_DRIFT)
			: 0;
}

uint64_t identities_date(struct identities *identities, const struct meta *meta,
			 const struct origin *origin, uint64_t time)
{
	struct stat status;

	if (!identities->has_asked_file && origin->modified)
		identities->ended_ns = earlier(identities->ended_ns,
					       origin->path && stat(origin->path, &status) == 0
						       ? timespec_ns(status.st_mtim)
						       : (uint64_t)origin->modified * NS_PER_S);
	identities->has_asked_file = true;
	if (time == NO_TIME)
		return identities->ended_ns;
	return date_by_clock(meta, time) ?: date_by_end(meta, identities->ended_ns, time);
}

enum saving identities_saving(struct identities *identities, const struct meta *meta)
{
	struct cursor words = meta_feature(meta, FEATURE_CMDLINE);

	if (identities->saving)
		return identities->saving;
	for (uint32_t left = cursor_u32(&words); left && cursor_left(&words); left--) {
		const char *word = cursor_string(&words);

		/* An option may be cut as short as it stays unique. */
		if (starts_with(word, "--sav") && starts_with("--save-objects", word))
			return identities->saving = SAVING_ASKED;
		identities->saving = SAVING_NOT_ASKED;
	}
	return identities->saving;
}

void identities_destroy(struct identities *identities)
{
	table_destroy(&identities->build_ids);
	vec_free(&identities->told);
	table_destroy(&identities->by_content);
	table_destroy(&identities->awaited);
	table_destroy(&identities->by_inode);
}
