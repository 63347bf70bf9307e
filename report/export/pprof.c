/* Everything is numbered as the samples come to need it, in the order in which they were first
 * seen. */
#include "report/export/pprof.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/pages.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/export/gzip.h"
#include "report/export/protobuf.h"
#include "report/profile/distinct.h"
#include "report/views/summary.h"

/* Each sample has a value in every column, so beyond this many events a label tells them apart. */
#define MAX_EVENTS_WITH_COLUMNS 1024
#define SAMPLES_PER_PAGE 2048

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_TEXT
};
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_FILE = 4
};

struct encoder {
	const struct profile *profile;
	struct distinct_stacks samples;
	struct out whole, message, inner;
	u32_vec events; /* those that have columns; none if they are labels */

	VEC(const struct name *) strings;
	struct table string_ids, function_ids, mapping_ids;
	u32_vec locations;	/* places */
	uint32_t *location_ids; /* by place; the one after the last is the mark of a truncated stack
				 */
	const struct name *comm_key, *event_key;
};

static void encoder_destroy(struct encoder *encoder)
{
	distinct_stacks_destroy(&encoder->samples);
	out_destroy(&encoder->whole);
	out_destroy(&encoder->message);
	out_destroy(&encoder->inner);
	vec_free(&encoder->events);
	vec_free(&encoder->strings);
	vec_free(&encoder->locations);
	table_destroy(&encoder->string_ids);
	table_destroy(&encoder->function_ids);
	table_destroy(&encoder->mapping_ids);
	free(encoder->location_ids);
}

static uint32_t string_id(struct encoder *encoder, const struct name *name)
{
	uint32_t id = table_get(&encoder->string_ids, name->id);

	if (id != TABLE_NONE)
		return id;
	table_add(&encoder->string_ids, name->id, (uint32_t)encoder->strings.count);
	vec_push(&encoder->strings, name);
	return (uint32_t)encoder->strings.count - 1;
}

static uint32_t text_id(struct encoder *encoder, const char *text)
{
	return string_id(encoder, names_intern(encoder->profile->names, text));
}

static void put_type(struct encoder *encoder, const char *name, const char *unit)
{
	put_number(&encoder->message, TYPE_NAME, text_id(encoder, name));
	put_number(&encoder->message, TYPE_UNIT, text_id(encoder, unit));
	put_message(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static bool is_listed(const struct profile_event *event)
{
	return !event->is_dummy || event->total.samples;
}

static void put_columns(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;

	vec_each(event, &profile->events)
		if (is_listed(event))
			vec_push(&encoder->events, (uint32_t)(event - profile->events.items));
	if (encoder->events.count > MAX_EVENTS_WITH_COLUMNS) {
		encoder->events.count = 0;
		put_type(encoder, "samples", "count");
		put_type(encoder, "period", "count");
	}
	vec_each(index, &encoder->events) {
		const struct profile_event *event = &profile->events.items[*index];
		scoped(memory) char *samples = xformat("%s_samples", event->name->raw);

		if (index == encoder->events.items)
			put_number(&encoder->whole, PROFILE_DEFAULT_SAMPLE_TYPE,
				   string_id(encoder, event->name));
		put_type(encoder, index == encoder->events.items ? "samples" : samples, "count");
		put_type(encoder, event->name->raw, event->is_clock ? "nanoseconds" : "count");
	}
}

static void put_comments(struct encoder *encoder, struct recordings recordings)
{
	const struct profile *profile = encoder->profile;
	scoped(out) struct out text = {};
	scoped(strings) string_vec lines = {};

	vec_each(event, &profile->events) {
		if (!is_listed(event))
			continue;
		out_printf(&text, "%s: ", event->name->text);
		balance_print(&text, &event->balance);
		out_char(&text, '\n');
	}
	if (profile->lost_unattributed)
		out_printf(&text, "%" PRIu64 " other records lost\n", profile->lost_unattributed);
	summary_print_verdicts(recordings, "", &text);
	split(out_text(&text), "\n", &lines);
	vec_each(line, &lines)
		put_number(&encoder->whole, PROFILE_COMMENT, text_id(encoder, *line));
}

static void number_location(struct encoder *encoder, uint32_t place)
{
	if (likely(encoder->location_ids[place]))
		return;
	vec_push(&encoder->locations, place);
	encoder->location_ids[place] = (uint32_t)encoder->locations.count;
}

static void number_what_samples_need(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	scoped(memory) u32_vec places = {};

	encoder->comm_key = names_intern(profile->names, "comm");
	encoder->event_key = names_intern(profile->names, "event");
	string_id(encoder, encoder->comm_key);
	string_id(encoder, encoder->event_key);
	encoder->location_ids = xcalloc(profile->places.count + 1, sizeof(uint32_t));
	vec_each(sample, &encoder->samples.all) {
		const struct task *task = &profile->tasks.items[sample->bucket->task];

		string_id(encoder, task->comm);
		string_id(encoder, profile->events.items[task->event].name);
		bucket_read(sample->sheet, sample->bucket, &places);
		vec_each(place, &places)
			number_location(encoder, *place);
		if (sample->bucket->truncated)
			number_location(encoder, (uint32_t)profile->places.count);
	}
}

static void put_label(const struct encoder *encoder, const struct name *key,
		      const struct name *text, struct out *message, struct out *inner)
{
	put_number(inner, LABEL_KEY, table_get(&encoder->string_ids, key->id));
	put_number(inner, LABEL_TEXT, table_get(&encoder->string_ids, text->id));
	put_message(message, SAMPLE_LABEL, inner);
}

static void put_samples(void *context, size_t page, uint32_t worker, struct out *out)
{
	const struct encoder *encoder = context;
	const struct profile *profile = encoder->profile;
	const size_t end = MIN((page + 1) * SAMPLES_PER_PAGE, encoder->samples.all.count);
	scoped(memory) u32_vec places = {};
	scoped(out) struct out message = {};
	scoped(out) struct out inner = {};

	(void)worker;
	for (size_t index = page * SAMPLES_PER_PAGE; index < end; index++) {
		const struct distinct_stack *sample = &encoder->samples.all.items[index];
		const struct task *task = &profile->tasks.items[sample->bucket->task];

		bucket_read(sample->sheet, sample->bucket, &places);
		for (size_t left = places.count; left--;)
			put_varint(&inner, encoder->location_ids[places.items[left]]);
		if (sample->bucket->truncated)
			put_varint(&inner, encoder->location_ids[profile->places.count]);
		put_message(&message, SAMPLE_LOCATIONS, &inner);
		for (size_t i = 0; i < MAX(encoder->events.count, 1); i++) {
			const bool is_own =
				!encoder->events.count || encoder->events.items[i] == task->event;

			put_varint(&inner, is_own ? sample->tally.samples : 0);
			put_varint(&inner, is_own ? sample->tally.period : 0);
		}
		put_message(&message, SAMPLE_VALUES, &inner);
		put_label(encoder, encoder->comm_key, task->comm, &message, &inner);
		if (!encoder->events.count)
			put_label(encoder, encoder->event_key,
				  profile->events.items[task->event].name, &message, &inner);
		put_message(out, PROFILE_SAMPLE, &message);
	}
}

static void put_mapping(struct encoder *encoder, const struct binary *binary, uint32_t id)
{
	char text[BUILD_ID_TEXT_BYTES];

	table_put(&encoder->mapping_ids, binary->index, id);
	put_number(&encoder->message, MAPPING_ID, id);
	put_number(&encoder->message, MAPPING_LIMIT, UINT64_MAX);
	put_number(&encoder->message, MAPPING_FILE, string_id(encoder, binary->is.path));
	put_number(&encoder->message, MAPPING_BUILD_ID,
		   text_id(encoder, build_id_text(&binary->is.id, text)));
	/* So that pprof doesn't name addresses after whatever file now has that path. */
	put_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
	put_number(&encoder->message, MAPPING_HAS_FILES, true);
	put_number(&encoder->message, MAPPING_HAS_LINES, true);
	put_message(&encoder->whole, PROFILE_MAPPING, &encoder->message);
}

static void put_mappings(struct encoder *encoder, struct recordings recordings)
{
	const struct profile *profile = encoder->profile;
	uint32_t count = 0;

	vec_each(place, &encoder->locations)
		if (*place < profile->places.count && profile_site(profile, *place)->binary)
			table_put(&encoder->mapping_ids,
				  profile_site(profile, *place)->binary->index, 0);
	/* pprof takes the first mapping for the program, so files come first. */
	for (int pass = 0; pass < 2; pass++)
		vec_each(recording, &recordings)
			vec_each(binary, &(*recording)->binaries)
				if (((*binary)->is.kind == BINARY_FILE) == (pass == 0) &&
				    table_get(&encoder->mapping_ids, (*binary)->index) == 0)
					put_mapping(encoder, *binary, ++count);
}

static uint32_t function_id(struct encoder *encoder, const struct site *site)
{
	const uint32_t name = string_id(encoder, site_label(site, encoder->profile->names));
	const uint32_t file = site->file ? string_id(encoder, site->file) : 0;
	const uint64_t key = (uint64_t)name << 32 | file;
	uint32_t id = table_get(&encoder->function_ids, key);

	if (id != TABLE_NONE)
		return id;
	id = (uint32_t)encoder->function_ids.count + 1;
	table_add(&encoder->function_ids, key, id);
	put_number(&encoder->message, FUNCTION_ID, id);
	put_number(&encoder->message, FUNCTION_NAME, name);
	put_number(&encoder->message, FUNCTION_FILE, file);
	put_message(&encoder->whole, PROFILE_FUNCTION, &encoder->message);
	return id;
}

static void put_locations(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	const struct site mark = {.function = names_intern(profile->names, TRUNCATED_LABEL)};
	const struct site *before = NULL;
	uint32_t function = 0;

	vec_each(index, &encoder->locations) {
		const struct place place = *index < profile->places.count
						   ? profile->places.items[*index]
						   : (struct place){&mark};
		const struct binary *binary = place.site->binary;

		function = place.site == before ? function : function_id(encoder, place.site);
		before = place.site;
		put_number(&encoder->message, LOCATION_ID, encoder->location_ids[*index]);
		put_number(&encoder->message, LOCATION_MAPPING,
			   binary ? table_get(&encoder->mapping_ids, binary->index) : 0);
		put_number(&encoder->message, LOCATION_ADDRESS, place.address);
		put_number(&encoder->inner, LINE_FUNCTION, function);
		put_number(&encoder->inner, LINE_NUMBER, (uint64_t)MAX(place.site->line, 0));
		put_message(&encoder->message, LOCATION_LINE, &encoder->inner);
		put_message(&encoder->whole, PROFILE_LOCATION, &encoder->message);
	}
}

static struct sift_error *compress_into(const struct out *plain, struct out *out)
{
	if (plain->size > INT32_MAX)
		return error_new("the profile is too large for pprof's format");
	out_gzip(out, plain);
	return NULL;
}

struct sift_error *pprof_print(const struct profile *profile, struct recordings recordings,
			       struct out *out)
{
	scoped(encoder) struct encoder encoder = {.profile = profile};

	text_id(&encoder, ""); /* which the table must start with */
	distinct_stacks_find(&encoder.samples, profile, &recordings.items[0]->selection);
	put_columns(&encoder);
	put_comments(&encoder, recordings);
	number_what_samples_need(&encoder);
	pages_print(profile->crew,
		    (encoder.samples.all.count + SAMPLES_PER_PAGE - 1) / SAMPLES_PER_PAGE,
		    put_samples, &encoder, &encoder.whole);
	put_mappings(&encoder, recordings);
	put_locations(&encoder);
	vec_each(name, &encoder.strings)
		put_bytes(&encoder.whole, PROFILE_STRING, (*name)->text, (*name)->length);
	return compress_into(&encoder.whole, out);
}
