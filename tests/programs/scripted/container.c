/* What surrounds the records: the header, the events and the features, of a file or of a pipe. */
#include "recording.h"

#define MAGIC UINT64_C(0x32454c4946524550)
#define FILE_HEADER_BYTES 104
#define SECTION_BYTES 16
#define RECORD_ATTR 64
#define RECORD_EVENT_UPDATE 78
#define RECORD_FEATURE 80
#define UPDATE_NAME 2
#define CPUS 4

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC,
	FEATURE_GROUP_DESC = 17,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_END = 32,
};

static void put_string(struct buffer *out, const char *text)
{
	const size_t room = (strlen(text) + 8) / 8 * 8;

	put_u32(out, room);
	put_bytes(out, text, strlen(text));
	pad_to(out, out->size + room - strlen(text));
}

static void put_events(struct buffer *out, const struct recording *recording)
{
	put_u32(out, recording->event_count);
	put_u32(out, PERF_ATTR_SIZE_VER5);
	for (uint32_t i = 0; i < recording->event_count; i++) {
		put_bytes(out, &recording->events[i].attr, PERF_ATTR_SIZE_VER5);
		put_u32(out, 1);
		put_string(out, recording->events[i].name.bytes);
		put_u64(out, i + 1);
	}
}

static void put_groups(struct buffer *out, const struct recording *recording)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < recording->event_count; i++)
		count += recording->events[i].members != 0;
	if (count)
		put_u32(out, count);
	for (uint32_t i = 0; i < recording->event_count; i++) {
		if (!recording->events[i].members)
			continue;
		put_string(out, "{anon_group}");
		put_u32(out, i);
		put_u32(out, recording->events[i].members);
	}
}

/* Puts nothing for a feature that the recording lacks. */
static void put_feature(struct buffer *out, const struct recording *recording, uint32_t feature)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		put_bytes(out, recording->build_ids.data, recording->build_ids.size);
		break;
	case FEATURE_HOSTNAME:
		put_string(out, "scripted.invalid");
		break;
	case FEATURE_OSRELEASE:
		put_string(out, "0.0-scripted");
		break;
	case FEATURE_ARCH:
		put_string(out, "x86_64");
		break;
	case FEATURE_NRCPUS:
		put_u32(out, CPUS);
		put_u32(out, CPUS);
		break;
	case FEATURE_EVENT_DESC:
		put_events(out, recording);
		break;
	case FEATURE_GROUP_DESC:
		put_groups(out, recording);
		break;
	case FEATURE_SAMPLE_TIME:
		put_u64(out, recording->first_sample_ns);
		put_u64(out, recording->last_sample_ns);
		break;
	case FEATURE_CMDLINE:
		if (!*recording->option.bytes)
			break;
		put_u32(out, 2);
		put_string(out, "record");
		put_string(out, recording->option.bytes);
		break;
	case FEATURE_CLOCK_DATA:
		if (!recording->wall_ns)
			break;
		put_u32(out, 1); /* the version */
		put_u32(out, 1); /* CLOCK_MONOTONIC */
		put_u64(out, recording->wall_ns);
		put_u64(out, recording->own_ns);
		break;
	default:
		break;
	}
}

static void put_section(struct buffer *out, size_t offset, size_t size)
{
	put_u64(out, offset);
	put_u64(out, size);
}

/* The header, ids, attributes, records, index of the features, and features. */
void recording_write_file(const struct recording *recording, FILE *file)
{
	const size_t count = recording->event_count, entry = PERF_ATTR_SIZE_VER5 + SECTION_BYTES;
	const size_t attrs = FILE_HEADER_BYTES + count * sizeof(uint64_t);
	const size_t data = attrs + count * entry;
	struct buffer out = {}, features = {};
	size_t starts[FEATURE_END + 1] = {}, index_bytes = 0;
	uint64_t present = 0;

	for (uint32_t i = 0; i < FEATURE_END; i++) {
		put_feature(&features, recording, i);
		starts[i + 1] = features.size;
		present |= (uint64_t)(starts[i + 1] > starts[i]) << i;
		index_bytes += starts[i + 1] > starts[i] ? SECTION_BYTES : 0;
	}
	put_u64(&out, MAGIC);
	put_u64(&out, FILE_HEADER_BYTES);
	put_u64(&out, entry);
	put_section(&out, attrs, count * entry);
	put_section(&out, data, recording->records.size);
	put_section(&out, 0, 0);
	put_u64(&out, present);
	pad_to(&out, FILE_HEADER_BYTES);
	for (size_t i = 0; i < count; i++)
		put_u64(&out, i + 1);
	for (size_t i = 0; i < count; i++) {
		put_bytes(&out, &recording->events[i].attr, PERF_ATTR_SIZE_VER5);
		put_section(&out, FILE_HEADER_BYTES + i * sizeof(uint64_t), sizeof(uint64_t));
	}
	put_bytes(&out, recording->records.data, recording->records.size);
	for (uint32_t i = 0; i < FEATURE_END; i++)
		if (present >> i & 1)
			put_section(&out, data + recording->records.size + index_bytes + starts[i],
				    starts[i + 1] - starts[i]);
	put_bytes(&out, features.data, features.size);
	fwrite(out.data, 1, out.size, file);
	free(out.data);
	free(features.data);
}

static void put_event_records(struct buffer *out, const struct scripted_event *event, uint64_t id)
{
	size_t start = begin_record(out, RECORD_ATTR, 0);

	put_bytes(out, &event->attr, PERF_ATTR_SIZE_VER5);
	put_u64(out, id);
	end_record(out, start);
	start = begin_record(out, RECORD_EVENT_UPDATE, 0);
	put_u64(out, UPDATE_NAME);
	put_u64(out, id);
	put_bytes(out, event->name.bytes, (strlen(event->name.bytes) + 8) / 8 * 8);
	end_record(out, start);
}

void recording_write_preamble(const struct recording *recording, FILE *file)
{
	static const enum feature features[] = {
		FEATURE_HOSTNAME,   FEATURE_OSRELEASE,	FEATURE_ARCH, FEATURE_NRCPUS,
		FEATURE_GROUP_DESC, FEATURE_CLOCK_DATA, FEATURE_END};
	struct buffer out = {};

	put_u64(&out, MAGIC);
	put_u64(&out, 2 * sizeof(uint64_t));
	for (uint32_t i = 0; i < recording->event_count; i++)
		put_event_records(&out, &recording->events[i], i + 1);
	for (size_t i = 0; i < COUNT_OF(features); i++) {
		const size_t start = begin_record(&out, RECORD_FEATURE, 0);

		put_u64(&out, features[i]);

		const size_t body = out.size;

		put_feature(&out, recording, features[i]);
		pad_to(&out, (out.size + 7) / 8 * 8);
		end_record(&out, start);
		if (out.size == body && features[i] != FEATURE_END)
			out.size = start;
	}
	put_bytes(&out, recording->build_ids.data, recording->build_ids.size);
	fwrite(out.data, 1, out.size, file);
	free(out.data);
}
