#define ZLIB_CONST
#include "report/views/pprof.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/views/summary.h"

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
	MAPPING_HAS_FUNCTIONS
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME
};

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

struct encoder {
	struct profile *profile;
	struct out whole, message, inner;
	u32_vec events; /* those that have columns */
};

static void encoder_destroy(struct encoder *encoder)
{
	out_destroy(&encoder->whole);
	out_destroy(&encoder->message);
	out_destroy(&encoder->inner);
	vec_free(&encoder->events);
}

static void put_varint(struct out *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		out_char(out, (char)(value | 0x80));
	out_char(out, (char)value);
}

static void put_number(struct out *out, unsigned int field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

static void put_bytes(struct out *out, unsigned int field, const char *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	out_bytes(out, bytes, size);
}

/* Empties `message`. */
static void put_message(struct out *out, unsigned int field, struct out *message)
{
	put_bytes(out, field, out_text(message), message->size);
	message->size = 0;
}

/* The string table is that of all names, after the empty string that it must start with. */
static void put_name(struct out *out, unsigned int field, const struct name *name)
{
	put_number(out, field, name->id + 1);
}

static void put_type(struct encoder *encoder, const struct name *name, const char *unit)
{
	put_name(&encoder->message, TYPE_NAME, name);
	put_name(&encoder->message, TYPE_UNIT, names_intern(encoder->profile->names, unit));
	put_message(&encoder->whole, PROFILE_SAMPLE_TYPE, &encoder->message);
}

static void put_events(struct encoder *encoder)
{
	struct profile *profile = encoder->profile;

	vec_each(event, &profile->events) {
		scoped(out) struct out ledger = {};

		if (event->is_dummy && !event->total.samples)
			continue;
		if (!encoder->events.count)
			put_name(&encoder->whole, PROFILE_DEFAULT_SAMPLE_TYPE, event->name);
		put_type(encoder,
			 encoder->events.count
				 ? names_format(profile->names, "%s_samples", event->name->raw)
				 : names_intern(profile->names, "samples"),
			 "count");
		put_type(encoder, event->name, event->is_clock ? "nanoseconds" : "count");
		vec_push(&encoder->events, (uint32_t)(event - profile->events.items));
		balance_print(&ledger, &event->balance);
		put_name(&encoder->whole, PROFILE_COMMENT,
			 names_format(profile->names, "%s: %s", event->name->raw,
				      out_text(&ledger)));
	}
	if (profile->lost_unattributed)
		put_name(&encoder->whole, PROFILE_COMMENT,
			 names_format(profile->names, "%" PRIu64 " other records lost",
				      profile->lost_unattributed));
}

static void put_sample(struct encoder *encoder, const struct bucket *bucket,
		       const struct name *comm_key)
{
	const struct task *task = &encoder->profile->tasks.items[bucket->task];

	for (uint32_t i = 0; i < bucket->depth; i++)
		put_varint(&encoder->inner, bucket->places[i] + 1);
	if (bucket->truncated)
		put_varint(&encoder->inner, encoder->profile->places.count + 1);
	put_message(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner);
	vec_each(event, &encoder->events) {
		put_varint(&encoder->inner, *event == task->event ? bucket->tally.samples : 0);
		put_varint(&encoder->inner, *event == task->event ? bucket->tally.period : 0);
	}
	put_message(&encoder->message, SAMPLE_VALUES, &encoder->inner);
	put_name(&encoder->inner, LABEL_KEY, comm_key);
	put_name(&encoder->inner, LABEL_TEXT, task->comm);
	put_message(&encoder->message, SAMPLE_LABEL, &encoder->inner);
	put_message(&encoder->whole, PROFILE_SAMPLE, &encoder->message);
}

static void put_mapping(struct encoder *encoder, const struct binary *binary)
{
	char id[BUILD_ID_TEXT_BYTES];

	put_number(&encoder->message, MAPPING_ID, binary->index + 1);
	put_number(&encoder->message, MAPPING_LIMIT, UINT64_MAX);
	put_name(&encoder->message, MAPPING_FILE, binary->is.path);
	put_name(&encoder->message, MAPPING_BUILD_ID,
		 names_intern(encoder->profile->names, build_id_text(&binary->is.id, id)));
	/* So that pprof doesn't name addresses after whatever file now has that path. */
	put_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
	put_message(&encoder->whole, PROFILE_MAPPING, &encoder->message);
}

static void put_place(struct encoder *encoder, uint64_t id, const struct place *place)
{
	put_number(&encoder->message, FUNCTION_ID, id);
	put_name(&encoder->message, FUNCTION_NAME, profile_label(encoder->profile, place));
	put_message(&encoder->whole, PROFILE_FUNCTION, &encoder->message);
	put_number(&encoder->message, LOCATION_ID, id);
	put_number(&encoder->message, LOCATION_MAPPING,
		   place->binary ? place->binary->index + 1 : 0);
	put_number(&encoder->message, LOCATION_ADDRESS, place->address);
	put_number(&encoder->inner, LINE_FUNCTION, id);
	put_message(&encoder->message, LOCATION_LINE, &encoder->inner);
	put_message(&encoder->whole, PROFILE_LOCATION, &encoder->message);
}

static struct sift_error *compress_into(const struct out *plain, struct out *out)
{
	const int gzip_window_bits = 15 + 16, memory_level = 8;
	z_stream stream = {.next_in = (const Bytef *)plain->data, .avail_in = (uInt)plain->size};
	int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, memory_level,
				  Z_DEFAULT_STRATEGY);

	while (status == Z_OK && plain->size <= INT32_MAX) {
		stream.avail_out = 64 * KIB;
		stream.next_out = (Bytef *)out_reserve(out, stream.avail_out);
		status = deflate(&stream, Z_FINISH);
		out->size += 64 * KIB - stream.avail_out;
	}
	deflateEnd(&stream);
	return status == Z_STREAM_END ? NULL
				      : error_new("the profile is too large for pprof's format");
}

static void put_verdicts(struct encoder *encoder, const struct sessions *sessions)
{
	scoped(out) struct out text = {};
	scoped(strings) string_vec lines = {};

	summary_print_verdicts(sessions, "", &text);
	split(out_text(&text), "\n", &lines);
	vec_each(line, &lines)
		put_name(&encoder->whole, PROFILE_COMMENT,
			 names_intern(encoder->profile->names, *line));
}

struct sift_error *pprof_print(struct profile *profile, const struct sessions *sessions,
			       struct out *out)
{
	scoped(encoder) struct encoder encoder = {.profile = profile};
	const struct name *comm_key = names_intern(profile->names, "comm");

	put_events(&encoder);
	put_verdicts(&encoder, sessions);
	vec_each(bucket, &profile->buckets) {
		const struct place *own = &profile->places.items[(*bucket)->own];

		if (selection_has_place(&sessions->all.items[0]->selection, own->binary,
					own->function))
			put_sample(&encoder, *bucket, comm_key);
	}
	/* pprof takes the first mapping for the program, so the kernel's come last. */
	for (int pass = 0; pass < 2; pass++)
		vec_each(binary, &sessions->resolver->binaries.all)
			if (((*binary)->is.kind == BINARY_FILE && (*binary)->loaded) == (pass == 0))
				put_mapping(&encoder, *binary);
	for (size_t i = 0; i < profile->places.count; i++)
		put_place(&encoder, i + 1, &profile->places.items[i]);
	put_place(&encoder, profile->places.count + 1,
		  &(struct place){.function = names_intern(profile->names, TRUNCATED_LABEL)});
	put_bytes(&encoder.whole, PROFILE_STRING, "", 0);
	vec_each(name, &profile->names->all)
		put_bytes(&encoder.whole, PROFILE_STRING, (*name)->text, (*name)->length);
	return compress_into(&encoder.whole, out);
}
