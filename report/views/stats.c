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
static uint64_t complete(struct stats *stats, const struct recording *recording)
{
	struct type_count samples = {RECORD_SAMPLE, 0},
			  compressed = {RECORD_COMPRESSED, recording->compressed_records};
	uint64_t total = 0;

	vec_each(account, &recording->ledger->accounts)
		samples.count += account->kept;
	if (samples.count)
		vec_push(&stats->counts, samples);
	if (compressed.count)
		vec_push(&stats->counts, compressed);
	vec_sort(&stats->counts, by_type);
	vec_each(count, &stats->counts)
		total += count->count;
	return total;
}

static unsigned int unknown_features(const struct recording *recording)
{
	unsigned int count = 0;

	for (unsigned int feature = 0; feature < FEATURE_COUNT; feature++)
		count += !feature_kind(feature) &&
			 (recording->meta->has_feature[feature] ||
			  recording->header->features[feature / 64] & BIT(feature % 64));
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

void stats_print(struct stats *stats, const struct recording *recording, struct out *out)
{
	uint64_t total = complete(stats, recording);

	out_printf(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	vec_each(count, &stats->counts)
		out_printf(out, "%20s events: %10" PRIu64 "  (%4.1f%%)\n",
			   label_of(count->type).text, count->count,
			   percent_of(count->count, total));
	if (unknown_features(recording))
		out_printf(out, "%18s features: %10u\n", "UNKNOWN", unknown_features(recording));
	vec_each(event, &recording->meta->events) {
		struct balance balance = ledger_balance(recording->ledger, *event);

		if (!balance.kept && !balance.lost && !balance.filtered)
			continue;
		out_safe_str(out, (*event)->name);
		out_str(out, " stats:\n");
		print_row(out, "SAMPLE", balance.kept);
		print_row(out, "LOST_SAMPLES", balance.lost);
		print_row(out, "FILTERED_SAMPLES", balance.filtered);
	}
}

void stats_print_json(struct stats *stats, const struct recording *recording, struct json *json)
{
	json_object(json, NULL);
	json_bool(json, "complete", recording->is_complete);
	json_u64(json, "total", complete(stats, recording));
	json_array(json, "records");
	vec_each(count, &stats->counts) {
		json_object(json, NULL);
		json_u64(json, "type", count->type);
		json_string(json, "name", label_of(count->type).text);
		json_u64(json, "count", count->count);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "unknown_features", unknown_features(recording));
	json_end_object(json);
}

void stats_destroy(struct stats *stats)
{
	table_destroy(&stats->by_type);
	vec_free(&stats->counts);
}
