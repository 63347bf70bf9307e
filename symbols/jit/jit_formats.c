/* The two formats in which JITs name their code. */
#include <byteswap.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/cursor.h"
#include "symbols/jit/jit.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_BYTES 40
#define JITDUMP_ARCH_TIMESTAMPS 1
#define JITDUMP_RECORD_HEADER_BYTES 16
/* How much overlapping code is searched for the latest. */
#define MAX_OVERLAPS 4096

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO,
	JIT_CODE_UNWINDING_INFO = 4,
};

static void add_code(struct jit *jit, uint64_t start, uint64_t size, const char *name,
		     uint64_t since)
{
	struct symbol symbol = {.start = start, .size = symbol_size(size)};

	if (start + size <= start || !*name)
		return;
	symbol.mangled = arena_strndup(&jit->arena, name, strlen(name));
	vec_push(&jit->code, (struct jit_code){.symbol = symbol, .since = since});
}

void jit_forget(struct jit *jit)
{
	jit->code.count = 0;
	jit->is_timed = false;
	free(take(jit->dump));
	arena_destroy(&jit->arena);
}

COMPARISON(by_start, struct jit_code)
{
	return COMPARE(a->symbol.start, b->symbol.start) ?: COMPARE(a->since, b->since);
}

static void index_code(struct jit *jit)
{
	uint64_t reach = 0;

	vec_sort(&jit->code, by_start);
	jit->last_since = 0;
	vec_each(code, &jit->code) {
		code->reach = reach = MAX(reach, code->symbol.start + code->symbol.size);
		jit->last_since = MAX(jit->last_since, code->since);
	}
}

/* Lines of "START SIZE NAME". A last line with no newline may be cut, but a cut name still helps.
 */
void jit_add_map(struct jit *jit, char *text)
{
	uint64_t number = jit->code.count ? jit->last_since + 1 : 0;

	for (char *rest = skip_byte_order_mark(text), *line; (line = strsep(&rest, "\n"));) {
		const char *at = line + strspn(line, " \t");
		uint64_t start, size;

		for (size_t length = strlen(line); length && strchr(" \t\r", line[length - 1]);)
			line[--length] = '\0';
		if (!scan_hex(&at, &start) || !strspn(at, " \t"))
			continue;
		at += strspn(at, " \t");
		if (scan_hex(&at, &size) && strspn(at, " \t"))
			add_code(jit, start, size, at + strspn(at, " \t"), number++);
	}
	index_code(jit);
}

void jit_parse_map(struct jit *jit, char *text)
{
	jit_forget(jit);
	jit_add_map(jit, text);
}

struct dump {
	struct cursor cursor;
	bool swapped;
};

static uint32_t dump_u32(struct dump *dump)
{
	uint32_t value = cursor_u32(&dump->cursor);

	return dump->swapped ? bswap_32(value) : value;
}

static uint64_t dump_u64(struct dump *dump)
{
	uint64_t value = cursor_u64(&dump->cursor);

	return dump->swapped ? bswap_64(value) : value;
}

/* The .eh_frame is followed by an index of it, which one function doesn't need. */
static const struct jit_frames *keep_frames(struct jit *jit, struct dump body)
{
	uint64_t both_size = dump_u64(&body), size = excess(both_size, dump_u64(&body));

	dump_u64(&body); /* how much of it is mapped */

	const uint8_t *bytes = cursor_take(&body.cursor, size);
	const struct jit_frames *last = jit->code.count ? vec_last(&jit->code).frames : NULL;

	if (!bytes || !size || body.swapped)
		return NULL;
	if (last && last->size == size && memcmp(last->bytes, bytes, size) == 0)
		return last;

	struct jit_frames *frames = arena_alloc(&jit->arena, sizeof(*frames) + size);

	*frames = (struct jit_frames){hash_bytes(bytes, size), size};
	memcpy(frames->bytes, bytes, size);
	return frames;
}

/* `ahead` has what earlier records said of the next code to be loaded. */
static void add_record(struct jit *jit, struct table *by_index, uint32_t kind, uint64_t time,
		       struct dump body, struct jit_code *ahead)
{
	cursor_take(&body.cursor, kind == JIT_CODE_MOVE ? 24 : 16); /* pid, tid, vma, old address */

	uint64_t address = dump_u64(&body), size = dump_u64(&body), index = dump_u64(&body);
	uint32_t loaded = table_get(by_index, index);
	size_t before = jit->code.count;
	const struct jit_code said = *ahead;

	if (kind == JIT_CODE_LOAD) {
		*ahead = (struct jit_code){};
		add_code(jit, address, size, cursor_text(&body.cursor), time);
	} else if (loaded != TABLE_NONE && !body.cursor.overrun) {
		vec_push(&jit->code,
			 (struct jit_code){{.start = address,
					    .size = symbol_size(size),
					    .mangled = jit->code.items[loaded].symbol.mangled},
					   time,
					   0});
	}
	if (jit->code.count == before)
		return;

	const struct jit_code *known = kind == JIT_CODE_LOAD ? &said : &jit->code.items[loaded];
	struct jit_code *code = &vec_last(&jit->code);
	struct cursor lines = known->lines;

	code->index = index;
	code->frames = known->frames;
	if (kind != JIT_CODE_LOAD || cursor_u64(&lines) == address)
		code->lines = known->lines;
	if (kind == JIT_CODE_LOAD)
		code->bytes = cursor_take(&body.cursor, size);
	else if (size <= known->symbol.size)
		code->bytes = known->bytes;
	table_put(by_index, index, (uint32_t)before);
}

/* As tools/perf/Documentation/jitdump-specification.txt in Linux specifies it. */
static bool take_header(struct jit *jit, struct dump *dump)
{
	const uint32_t magic = cursor_u32(&dump->cursor);

	jit->is_swapped = dump->swapped = magic == bswap_32(JITDUMP_MAGIC);
	dump_u32(dump); /* the version */

	const uint32_t header_size = dump_u32(dump);

	if ((magic != JITDUMP_MAGIC && !dump->swapped) || header_size < JITDUMP_HEADER_BYTES)
		return false;
	jit->machine = (uint16_t)dump_u32(dump);
	cursor_take(&dump->cursor, 16); /* padding, pid, time */
	jit->is_timed = !(dump_u64(dump) & JITDUMP_ARCH_TIMESTAMPS);
	cursor_take(&dump->cursor, header_size - JITDUMP_HEADER_BYTES);
	return !dump->cursor.overrun;
}

size_t jit_add_dump(struct jit *jit, const uint8_t *data, size_t size, bool has_header)
{
	struct dump dump = {cursor_over(data, size), jit->is_swapped};
	struct jit_code ahead = {};
	scoped(table) struct table by_index = {};

	if (has_header && !take_header(jit, &dump))
		return 0;

	size_t used = size - cursor_left(&dump.cursor);

	for (uint32_t i = 0; i < jit->code.count; i++)
		table_put(&by_index, jit->code.items[i].index, i);
	while (cursor_left(&dump.cursor)) {
		uint32_t kind = dump_u32(&dump), total = dump_u32(&dump);
		uint64_t time = dump_u64(&dump),
			 body_size = (uint64_t)total - JITDUMP_RECORD_HEADER_BYTES;
		const uint8_t *body = cursor_take(&dump.cursor, body_size);

		if (!body)
			break;

		const struct dump record = {cursor_over(body, body_size), dump.swapped};

		if (kind == JIT_CODE_UNWINDING_INFO)
			ahead.frames = keep_frames(jit, record);
		else if (kind == JIT_CODE_DEBUG_INFO && !dump.swapped)
			ahead.lines = record.cursor;
		else if (kind <= JIT_CODE_MOVE)
			add_record(jit, &by_index, kind, time, record, &ahead);
		if (kind <= JIT_CODE_MOVE)
			used = size - cursor_left(&dump.cursor);
	}
	index_code(jit);
	return used;
}

void jit_parse_dump(struct jit *jit, const uint8_t *data, size_t size)
{
	jit_forget(jit);
	jit_add_dump(jit, data, size, true);
}

/* Goes through all the code that has been at an address. */
struct overlaps {
	const struct jit *jit;
	uint64_t address;
	size_t left, steps;
};

static struct overlaps overlaps_at(const struct jit *jit, uint64_t address)
{
	return (struct overlaps){jit, address, vec_count_up_to(&jit->code, symbol.start, address)};
}

static const struct jit_code *overlaps_next(struct overlaps *walk)
{
	const struct jit_code *all = walk->jit->code.items;

	while (walk->left && all[walk->left - 1].reach > walk->address &&
	       walk->steps++ < MAX_OVERLAPS) {
		const struct jit_code *code = &all[--walk->left];

		if (walk->address - code->symbol.start < code->symbol.size)
			return code;
	}
	return NULL;
}

const struct jit_code *jit_find(const struct jit *jit, uint64_t address, uint64_t time)
{
	struct overlaps walk = overlaps_at(jit, address);
	const struct jit_code *latest = NULL, *earliest = NULL;

	for (const struct jit_code *code; (code = overlaps_next(&walk));) {
		if ((!jit->is_timed || code->since <= time) &&
		    (!latest || code->since > latest->since))
			latest = code;
		if (!earliest || code->since < earliest->since)
			earliest = code;
	}
	/* Code may run a moment before its JIT has written the record. */
	return latest ?: earliest;
}

const struct jit_code *jit_find_at_fork(const struct jit *jit, uint64_t address, uint64_t time,
					bool is_on_clock)
{
	if (jit->is_timed && is_on_clock) {
		const struct jit_code *code = jit_find(jit, address, time);

		return code && code->since <= time ? code : NULL;
	}
	if (jit->age.not_after < time)
		return jit_find(jit, address, UINT64_MAX);

	/* The file may have grown since. Of its entries, only the last has a time: the file's. */
	struct overlaps walk = overlaps_at(jit, address);
	const struct jit_code *agreed = NULL, *last = NULL;

	for (const struct jit_code *code; (code = overlaps_next(&walk));) {
		if (code->since == jit->last_since && jit->age.not_before > time)
			last = code;
		else if (agreed && !equal(agreed->symbol.mangled, code->symbol.mangled))
			return NULL;
		else
			agreed = code;
	}
	/* A line that stands alone may have waited in the parent's buffer. */
	return agreed ?: last;
}

uint16_t jit_code_tag(const struct jit_code *code)
{
	return (uint16_t)(hash_mix(code->symbol.start, code->since) % UINT16_MAX + 1);
}

const struct jit_code *jit_find_tagged(const struct jit *jit, uint64_t address, uint16_t tag)
{
	struct overlaps walk = overlaps_at(jit, address);
	const struct jit_code *code;

	if (!tag)
		return jit_find(jit, address, UINT64_MAX);
	while ((code = overlaps_next(&walk)) && jit_code_tag(code) != tag) {
	}
	return code;
}

static bool is_same_code(const struct jit_code *a, const struct jit_code *b)
{
	return a->symbol.start == b->symbol.start && a->symbol.size == b->symbol.size && a->bytes &&
	       b->bytes && memcmp(a->bytes, b->bytes, a->symbol.size) == 0;
}

bool jit_is_ambiguous(const struct jit *jit, const struct jit_code *code, uint16_t tag)
{
	const uint64_t start = code->symbol.start;
	size_t left = vec_count_up_to(&jit->code, symbol.start, start + code->symbol.size - 1);

	for (size_t steps = 0; left && jit->code.items[left - 1].reach > start; steps++) {
		const struct jit_code *other = &jit->code.items[--left];

		if (steps == MAX_OVERLAPS)
			return !tag;
		if (other->symbol.start + other->symbol.size > start &&
		    (!tag || jit_code_tag(other) == tag) && !is_same_code(code, other))
			return true;
	}
	return false;
}

void jit_destroy(struct jit *jit)
{
	free(take(jit->dump));
	vec_free(&jit->code);
	arena_destroy(&jit->arena);
	jit_census_free(take(jit->census));
}
