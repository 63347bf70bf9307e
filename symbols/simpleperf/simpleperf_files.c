#include "symbols/simpleperf/simpleperf_files.h"

#include "symbols/elf/encoding.h"

enum {
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_FIXED32 = 5
};
enum {
	FILE_PATH = 1,
	FILE_KIND,
	FILE_CODE_ADDRESS,
	FILE_SYMBOL,
	FILE_ELF = 6,
	FILE_MODULE
};
enum {
	SYMBOL_START = 1,
	SYMBOL_SIZE,
	SYMBOL_NAME
};
enum {
	DETAIL_CODE_OFFSET = 1
};

struct field {
	uint64_t number, value;
	struct cursor bytes;
};

static bool next_field(struct cursor *message, struct field *field)
{
	if (!cursor_left(message))
		return false;

	const uint64_t key = cursor_varint(message);

	*field = (struct field){.number = key >> 3, .bytes = cursor_over(NULL, 0)};
	switch (key & 7) {
	case WIRE_VARINT:
		field->value = cursor_varint(message);
		break;
	case WIRE_BYTES:
		field->bytes = cursor_part(message, cursor_varint(message));
		break;
	case WIRE_FIXED64:
		cursor_u64(message);
		break;
	case WIRE_FIXED32:
		cursor_u32(message);
		break;
	default:
		cursor_take(message, UINT64_MAX);
	}
	return !message->overrun;
}

static const struct name *name_in(struct cursor bytes, struct names *names)
{
	return names_intern_n(names, (const char *)bytes.at, cursor_left(&bytes));
}

static void add_symbol(struct simpleperf_file *file, uint64_t start, uint64_t size,
		       const struct name *name)
{
	if (name && name->length)
		vec_push(&file->symbols,
			 (struct symbol){start, name->raw, .size = symbol_size(size),
					 .binding = BINDING_GLOBAL});
}

static void read_symbol(struct simpleperf_file *file, struct cursor message, struct names *names)
{
	const struct name *name = NULL;
	uint64_t start = 0, size = 0;

	for (struct field field; next_field(&message, &field);) {
		if (field.number == SYMBOL_START)
			start = field.value;
		else if (field.number == SYMBOL_SIZE)
			size = field.value;
		else if (field.number == SYMBOL_NAME)
			name = name_in(field.bytes, names);
	}
	if (!message.overrun)
		add_symbol(file, start, size, name);
}

static void read_message(struct simpleperf_file *file, struct cursor *message, struct names *names)
{
	for (struct field field, detail; next_field(message, &field);) {
		switch (field.number) {
		case FILE_PATH:
			file->path = name_in(field.bytes, names);
			break;
		case FILE_KIND:
			file->kind = field.value;
			break;
		case FILE_CODE_ADDRESS:
			file->code_address = field.value;
			break;
		case FILE_SYMBOL:
			read_symbol(file, field.bytes, names);
			break;
		case FILE_ELF:
		case FILE_MODULE:
			file->has_code_offset = true;
			while (next_field(&field.bytes, &detail))
				if (detail.number == DETAIL_CODE_OFFSET)
					file->code_offset = detail.value;
			break;
		default:
			break;
		}
	}
}

static void read_plain(struct simpleperf_file *file, struct cursor *entry, struct names *names)
{
	file->path = names_intern(names, cursor_text(entry));
	file->kind = cursor_u32(entry);
	file->code_address = cursor_u64(entry);
	for (uint32_t left = cursor_u32(entry); left && !entry->overrun; left--) {
		const uint64_t start = cursor_u64(entry), size = cursor_u32(entry);

		add_symbol(file, start, size, names_intern(names, cursor_text(entry)));
	}
	file->has_code_offset = (file->kind == SIMPLEPERF_ELF || file->kind == SIMPLEPERF_MODULE) &&
				cursor_left(entry) >= sizeof(uint64_t);
	if (file->has_code_offset)
		file->code_offset = cursor_u64(entry);
}

bool simpleperf_file_read(struct simpleperf_file *file, struct cursor *feature, bool is_protobuf,
			  struct names *names)
{
	struct cursor entry = cursor_part(feature, cursor_u32(feature));

	*file = (struct simpleperf_file){};
	(is_protobuf ? read_message : read_plain)(file, &entry, names);
	/* This is how it says that it couldn't read the file. */
	if (file->code_offset == UINT64_MAX)
		file->has_code_offset = false;
	if (file->path && !entry.overrun && !feature->overrun)
		return true;
	simpleperf_file_destroy(file);
	return false;
}

void simpleperf_file_destroy(struct simpleperf_file *file)
{
	vec_free(&file->symbols);
}
