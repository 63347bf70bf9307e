#include "replay/tracepoints.h"

#include <byteswap.h>
#include <event-parse.h>
#include <inttypes.h>

#include "base/lock.h"
#include "base/text.h"

#define MAGIC "\027\010\104tracing"

struct tracepoints {
	struct tep_handle *tep;
	struct trace_seq text;
	const struct context *context;
	struct bytes raw;
};

struct source {
	struct cursor cursor;
	bool swapped;
};

static uint32_t source_u32(struct source *source)
{
	uint32_t value = cursor_u32(&source->cursor);

	return source->swapped ? bswap_32(value) : value;
}

/* A text that follows its size, as a string to be freed. */
static char *source_text(struct source *source, size_t size_of_size)
{
	uint64_t size =
		size_of_size == sizeof(uint32_t) ? source_u32(source) : cursor_u64(&source->cursor);

	if (size_of_size == sizeof(uint64_t) && source->swapped)
		size = bswap_64(size);

	const char *text = cursor_take(&source->cursor, size);

	return text ? xstrndup(text, size) : xstrdup("");
}

static void read_formats(struct tep_handle *tep, struct source *source, const char *system)
{
	for (uint32_t left = source_u32(source); left && !source->cursor.overrun; left--) {
		scoped(memory) char *format = source_text(source, sizeof(uint64_t));

		if (*format)
			tep_parse_event(tep, format, strlen(format), system);
	}
}

/* Lines of: 0xADDRESS : "text" */
static void read_kernel_strings(struct tep_handle *tep, struct source *source)
{
	scoped(memory) char *lines = source_text(source, sizeof(uint32_t));

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *text = strstr(line, " : \"");

		if (text && strlen(text) > strlen(" : \"\"\""))
			tep_register_print_string(tep, text + strlen(" : "),
						  strtoull(line, NULL, 16));
	}
}

static void read_tracing_data(struct tep_handle *tep, struct cursor data)
{
	const char *magic = cursor_take(&data, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return;
	cursor_text(&data); /* the version */

	bool is_big = cursor_u8(&data), host_is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

	tep_set_file_bigendian(tep, is_big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, host_is_big ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, cursor_u8(&data) == 4 ? 4 : 8);

	struct source source = {data, is_big != host_is_big};

	source_u32(&source); /* the page size */
	for (int header = 0; header < 2; header++) {
		cursor_text(&source.cursor);
		free(source_text(&source, sizeof(uint64_t)));
	}
	read_formats(tep, &source, "ftrace");
	for (uint32_t left = source_u32(&source); left && !source.cursor.overrun; left--)
		read_formats(tep, &source, cursor_text(&source.cursor));
	free(source_text(&source, sizeof(uint32_t))); /* kallsyms */
	read_kernel_strings(tep, &source);
}

static char *name_kernel_address(void *argument, unsigned long long *address, char **module)
{
	const struct tracepoints *tracepoints = argument;
	const struct location location =
		context_locate(tracepoints->context, MODE_KERNEL, *address);

	*module = NULL;
	*address -= location.function_offset;
	return location.function ? (char *)location.function->raw : NULL;
}

struct tracepoints *tracepoints_open(const struct bytes *tracing_data, pthread_mutex_t *parser_lock)
{
	struct tracepoints *tracepoints = xnew(struct tracepoints);

	hold(parser_lock);
	tracepoints->tep = tep_alloc();
	if (!tracepoints->tep)
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	trace_seq_init(&tracepoints->text);
	tep_set_function_resolver(tracepoints->tep, name_kernel_address, tracepoints);
	read_tracing_data(tracepoints->tep, cursor_over(tracing_data->data, tracing_data->size));
	return tracepoints;
}

static struct tep_event *format_of(const struct tracepoints *tracepoints,
				   const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT
		       ? tep_find_event(tracepoints->tep, (int)attr->config)
		       : NULL;
}

void tracepoints_name(const struct tracepoints *tracepoints, struct event *event)
{
	const struct tep_event *format = format_of(tracepoints, &event->attr.is);
	scoped(memory) char *name = format ? xformat("%s:%s", format->system, format->name) : NULL;

	if (name && !event->named && !succeeded(event_set_name(event, name, SIZE_MAX)))
		out_of_memory();
}

bool tracepoints_have_field(const struct tracepoints *tracepoints, const struct event *event,
			    const char *name)
{
	struct tep_event *format = format_of(tracepoints, &event->attr.is);

	return format && tep_find_any_field(format, name);
}

bool tracepoints_read(const struct tracepoints *tracepoints, const struct sample *sample,
		      const char *name, uint64_t *value)
{
	struct tep_event *format = format_of(tracepoints, sample->decoded_for);
	const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;

	if (!field || field->offset < 0 || field->size <= 0 ||
	    (uint64_t)field->offset + (uint64_t)field->size > sample->raw_size)
		return false;
	*value = tep_read_number(tracepoints->tep, sample->raw + field->offset, field->size);
	return true;
}

/* The library believes the offsets in a format and in a sample, so they are checked first. */
static bool find_bytes(struct tep_handle *tep, const struct tep_format_field *field,
		       const struct sample *sample, struct cursor *bytes)
{
	uint64_t start = (uint64_t)field->offset, size = (uint64_t)field->size;

	if (field->offset < 0 || field->size < 0 || start + size > sample->raw_size)
		return false;
	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		const uint64_t place = tep_read_number(tep, sample->raw + start, field->size);

		start = (place & 0xffff) +
			(field->flags & TEP_FIELD_IS_RELATIVE ? start + size : 0);
		size = place >> 16;
	}
	if (start + size > sample->raw_size)
		return false;
	*bytes = cursor_over(sample->raw + start, size);
	return true;
}

static bool fields_fit(struct tep_handle *tep, const struct tep_format_field *field,
		       const struct sample *sample)
{
	struct cursor bytes;

	while (field && find_bytes(tep, field, sample, &bytes))
		field = field->next;
	return !field;
}

bool tracepoints_is_called(const struct tracepoints *tracepoints, const struct event *event,
			   const char *name)
{
	const struct tep_event *format = format_of(tracepoints, &event->attr.is);
	const char *colon = strchr(name, ':');

	return format && equal(format->name, colon ? colon + 1 : name) &&
	       (!colon || (strlen(format->system) == (size_t)(colon - name) &&
			   starts_with(name, format->system)));
}

void tracepoints_list_fields(const struct tracepoints *tracepoints, const struct event *event,
			     string_vec *names)
{
	const struct tep_event *format = format_of(tracepoints, &event->attr.is);

	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next)
		vec_push(names, xstrdup(field->name));
}

/* What is too large to be a count is taken for an address. */
static void print_number(struct out *out, uint64_t value, unsigned int size, bool is_signed)
{
	const unsigned int unused_bits = 64 - 8 * size;

	if (is_signed)
		out_i64(out, (int64_t)(value << unused_bits) >> unused_bits, 0);
	else if (value >> 40)
		out_printf(out, "%#" PRIx64, value);
	else
		out_u64(out, value, 0);
}

bool tracepoints_print_field(const struct tracepoints *tracepoints, const struct sample *sample,
			     const char *name, struct out *out, bool *is_string)
{
	struct tep_handle *tep = tracepoints->tep;
	struct tep_event *format = format_of(tracepoints, sample->decoded_for);
	const struct tep_format_field *field = format ? tep_find_any_field(format, name) : NULL;
	struct cursor bytes;

	if (!field || !find_bytes(tep, field, sample, &bytes))
		return false;
	*is_string = field->flags & TEP_FIELD_IS_STRING;
	if (*is_string) {
		out_bytes(out, (const char *)bytes.at,
			  strnlen((const char *)bytes.at, cursor_left(&bytes)));
		return true;
	}

	const unsigned int whole =
		field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : (unsigned int)field->size;
	const unsigned int size = whole == 2 || whole == 4 || whole == 8 ? whole : 1;
	const bool is_array = cursor_left(&bytes) != size;

	out_str(out, is_array ? "[" : "");
	for (const void *item; (item = cursor_take(&bytes, size));
	     out_str(out, cursor_left(&bytes) >= size ? "," : "")) {
		const uint64_t value = tep_read_number(tep, item, (int)size);

		if (field->flags & TEP_FIELD_IS_POINTER)
			out_printf(out, "%#" PRIx64, value);
		else
			print_number(out, value, size, field->flags & TEP_FIELD_IS_SIGNED);
	}
	out_str(out, is_array ? "]" : "");
	return true;
}

const char *tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
			      const struct context *context)
{
	struct tep_handle *tep = tracepoints->tep;
	struct tep_event *format = format_of(tracepoints, sample->decoded_for);
	struct bytes *raw = &tracepoints->raw;

	if (!format)
		return "[the recording has no format for this tracepoint]";
	if (sample->raw_size < sizeof(uint64_t) ||
	    !fields_fit(tep, format->format.common_fields, sample) ||
	    !fields_fit(tep, format->format.fields, sample) ||
	    tep_read_number(tep, sample->raw, sizeof(uint16_t)) != sample->decoded_for->config)
		return "[the sample doesn't fit its tracepoint's format]";
	/* An aligned copy, in which every string ends. */
	raw->size = 0;
	bytes_add(raw, sample->raw, sample->raw_size);
	bytes_zeros(raw, sizeof(uint64_t));
	if (raw->failed)
		out_of_memory();

	struct tep_record record = {
		.data = raw->data, .size = (int)sample->raw_size, .cpu = (int)sample->cpu};

	tracepoints->context = context;
	trace_seq_reset(&tracepoints->text);
	tep_print_event(tep, &tracepoints->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&tracepoints->text);
	return tracepoints->text.buffer;
}

void tracepoints_close(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	trace_seq_destroy(&tracepoints->text);
	tep_free(tracepoints->tep);
	bytes_destroy(&tracepoints->raw);
	free(tracepoints);
}
