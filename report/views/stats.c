#include "report/views/stats.h"

#include <inttypes.h>

#include "base/text.h"

struct type_count {
	uint32_t type;
	uint64_t count;
};

void stats_add(struct stats *stats, uint32_t type)
{
	uint32_t index = table_get(&stats->by_type, type);

	if (index == TABLE_NONE) {
		index = (uint32_t)stats->counts.count;
		table_add(&stats->by_type, type, index);
		vec_push(&stats->counts, (struct type_count){type, 0});
	}
	stats->counts.items[index].count++;
}

COMPARISON(by_type, struct type_count)
{
	return COMPARE(a->type, b->type);
}

/* Adds what the reader has counted by itself, and returns the total. */
static uint64_t complete(struct stats *stats, const struct reader *reader)
{
	struct type_count samples = {RECORD_SAMPLE, 0}, compressed = {RECORD_COMPRESSED, 0};
	uint64_t total = 0;

	vec_each(account, &reader->ledger.accounts)
		samples.count += account->kept;
	vec_each(lane, &reader->lanes)
		compressed.count += lane->stream.compressed_records;
	if (samples.count)
		vec_push(&stats->counts, samples);
	if (compressed.count)
		vec_push(&stats->counts, compressed);
	vec_sort(&stats->counts, by_type);
	vec_each(count, &stats->counts)
		total += count->count;
	return total;
}

static unsigned int unknown_features(const struct reader *reader)
{
	unsigned int count = 0;

	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++)
		count += !feature_kind(feature) &&
			 (reader->meta.has_feature[feature] ||
			  reader->header.features[feature / 64] & BIT(feature % 64));
	return count;
}

struct label {
	char text[32];
};

static struct label label_of(uint32_t type)
{
	const struct record_kind *kind = record_kind(type);
	struct label label;

	if (kind)
		snprintf(label.text, sizeof(label.text), "%s",
			 kind->name + (starts_with(kind->name, "HEADER_") ? strlen("HEADER_") : 0));
	else
		snprintf(label.text, sizeof(label.text), "UNKNOWN_%" PRIu32, type);
	return label;
}

static void print_row(struct out *out, const char *label, uint64_t count)
{
	if (count)
		out_printf(out, "%20s events: %10" PRIu64 "\n", label, count);
}

void stats_print(struct stats *stats, const struct session *session, struct out *out)
{
	const struct reader *reader = &session->reader;
	uint64_t total = complete(stats, reader);

	out_printf(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	vec_each(count, &stats->counts)
		out_printf(out, "%20s events: %10" PRIu64 "  (%4.1f%%)\n",
			   label_of(count->type).text, count->count,
			   percent_of(count->count, total));
	if (unknown_features(reader))
		out_printf(out, "%18s features: %10u\n", "UNKNOWN", unknown_features(reader));
	vec_each(event, &reader->meta.events) {
		struct balance balance = ledger_balance(&reader->ledger, *event);

		if (!balance.kept && !balance.lost && !balance.filtered)
			continue;
		out_safe_str(out, (*event)->name);
		out_str(out, " stats:\n");
		print_row(out, "SAMPLE", balance.kept);
		print_row(out, "LOST_SAMPLES", balance.lost);
		print_row(out, "FILTERED_SAMPLES", balance.filtered);
	}
}

void stats_print_json(struct stats *stats, const struct session *session, struct json *json)
{
	json_object(json, NULL);
	json_bool(json, "complete", reader_is_complete(&session->reader));
	json_u64(json, "total", complete(stats, &session->reader));
	json_array(json, "records");
	vec_each(count, &stats->counts) {
		json_object(json, NULL);
		json_u64(json, "type", count->type);
		json_string(json, "name", label_of(count->type).text);
		json_u64(json, "count", count->count);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "unknown_features", unknown_features(&session->reader));
	json_end_object(json);
}

void stats_destroy(struct stats *stats)
{
	table_destroy(&stats->by_type);
	vec_free(&stats->counts);
}
