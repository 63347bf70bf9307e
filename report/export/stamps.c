#include "report/export/stamps.h"

#include "base/cleanup.h"
#include "base/text.h"

struct sift_error *known_ids_parse(known_id_vec *known, const char *text)
{
	scoped(strings) string_vec pairs = {};

	split(text, ",", &pairs);
	vec_each(pair, &pairs) {
		const size_t digits = strspn(*pair, "0123456789abcdefABCDEF");
		struct build_id id = {};

		if (!digits || digits % 2 || digits / 2 > BUILD_ID_BYTES || (*pair)[digits] != ' ')
			return error_usage("--known-build-ids takes pairs of an id in hex and a "
					   "path, not '%s'",
					   *pair);
		for (const char *at = *pair; id.size < digits / 2; at += 2)
			id.bytes[id.size++] =
				(uint8_t)strtoul((char[]){at[0], at[1], '\0'}, NULL, 16);
		vec_push(known, (struct known_id){
					xstrdup(*pair + digits + strspn(*pair + digits, " ")), id});
	}
	return NULL;
}

void known_ids_destroy(known_id_vec *known)
{
	vec_each(each, known)
		free(each->path);
	vec_free(known);
}

static bool is_listed(const struct meta *meta, const char *path)
{
	const struct bytes *listed = &meta->features[FEATURE_BUILD_ID];

	records_each(header, listed->data, listed->size)
		if (equal(record_as(build_id, header)->path, path))
			return true;
	return false;
}

static struct build_id stamp(struct stamper *stamper, struct sequencer *sequencer,
			     const struct binary *binary)
{
	struct build_id id = {};

	if (!binary || binary->is.kind > BINARY_VDSO)
		return id;
	if (table_get(&stamper->seen, binary->index) != TABLE_NONE)
		return stamper->ids.items[table_get(&stamper->seen, binary->index)];
	vec_each(known, stamper->known)
		id = equal(known->path, binary->is.path->raw) ? known->id : id;
	id = id.size ? id : binary_build_id(binary);
	table_add(&stamper->seen, binary->index, (uint32_t)stamper->ids.count);
	vec_push(&stamper->ids, id);
	if (!id.size && binary->is.kind == BINARY_FILE && binary_lacks_file(binary))
		vec_push(&stamper->unproven, binary);
	if (id.size && !is_listed(sequencer_recording(sequencer)->meta, binary->is.path->raw))
		build_id_add_record(stamper->list, binary->is.path->raw, &id, MODE_USER);
	return id;
}

void stamper_take_sample(struct stamper *stamper, struct sequencer *sequencer,
			 const struct record *record)
{
	const struct sample *sample = &record->sample;

	stamp(stamper, sequencer,
	      sequencer_binary_at(sequencer, sample->pid, sample->tid, sample->ip));
	for (uint32_t i = 0; i < sample->callchain_count; i++)
		stamp(stamper, sequencer,
		      sequencer_binary_at(sequencer, sample->pid, sample->tid,
					  sample->callchain[i]));
}

struct build_id stamper_take_map(struct stamper *stamper, struct sequencer *sequencer,
				 const struct mmap_record *map)
{
	return stamp(stamper, sequencer,
		     record_mode(&map->header) == MODE_USER
			     ? sequencer_binary_at(sequencer, map->pid, map->tid, map->start)
			     : NULL);
}

void stamper_tell_unproven(const struct stamper *stamper, const struct remarks *remarks)
{
	vec_each(binary, &stamper->unproven)
		remark(remarks, "%s gets no build id: %s", (*binary)->is.path->raw,
		       binary_explain(*binary));
}

void stamper_destroy(struct stamper *stamper)
{
	table_destroy(&stamper->seen);
	vec_free(&stamper->ids);
	vec_free(&stamper->unproven);
}
