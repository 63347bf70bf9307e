#include "symbols/code/jit_code.h"

#include "base/text.h"
#include "symbols/image.h"

/* V8 adds this to the address of each line, for the ELF header that perf puts before the code. */
#define V8_LINE_BIAS 0x40

/* The binary whose file has the code: the process's own, or an ancestor's. */
static const struct binary *owner_of(struct code_address at)
{
	const struct binary *binary = at.binary;

	for (;; binary = binary->is.jit.heritage->parent) {
		hold(&binary->image->lock);
		if (jit_find_tagged(&binary->image->jit, at.address, at.tag) ||
		    !jit_heritage_has(binary->is.jit.heritage, at.address))
			return binary;
	}
}

/* With the owner's lock. */
static const struct jit_code *entry_of(const struct binary *owner, const struct code *code)
{
	return jit_find_tagged(&owner->image->jit, code->at.address, code->at.tag);
}

void jit_code_find(struct code *code)
{
	const struct binary *owner = owner_of(code->at);
	const struct jit *jit = &owner->image->jit;

	hold(&owner->image->lock);

	const struct jit_code *entry = entry_of(owner, code);

	code->trouble = "its JIT's map has names, but no code. Have the JIT write a jitdump: "
			"node --perf-prof, python -X perf_jit, or java -agentpath:libperf-jvmti.so";
	if (!entry)
		return;
	code->start = entry->symbol.start;
	code->size_bytes = entry->symbol.size;
	code->machine = jit->machine;
	if (jit->is_dump)
		code->trouble =
			entry->bytes ? NULL : "its record in the jitdump file lacks the code";
	code->caveat = jit_is_ambiguous(jit, entry, code->at.tag)
			       ? "other code has been at these addresses too, and some of the "
				 "samples may be of that. To tell them apart, record with -k mono"
			       : "this is the code as its JIT made it, which may patch it later";
}

const struct name *jit_code_dump(struct code_address at)
{
	const struct binary *owner = owner_of(at);
	const struct jit *jit = &owner->image->jit;

	hold(&owner->image->lock);
	return jit->is_dump && jit->path && jit->path->length ? jit->path : NULL;
}

size_t jit_code_read(const struct code *code, uint64_t address, uint8_t *into, size_t size)
{
	const struct binary *owner = owner_of(code->at);

	hold(&owner->image->lock);

	const struct jit_code *entry = entry_of(owner, code);

	if (!entry || !entry->bytes || address - entry->symbol.start >= entry->symbol.size)
		return 0;
	size = MIN(size, entry->symbol.start + entry->symbol.size - address);
	memcpy(into, entry->bytes + (address - entry->symbol.start), size);
	return size;
}

struct code_target jit_code_target(const struct code *code, uint64_t address)
{
	const struct binary *owner = owner_of(code->at);

	hold(&owner->image->lock);

	const struct jit_code *entry = entry_of(owner, code);
	const struct jit_code *target =
		entry ? jit_find(&owner->image->jit, address, entry->since) : NULL;

	if (!target)
		return (struct code_target){};
	return (struct code_target){symbol_name(&target->symbol, &owner->owner->names),
				    code->at.binary, address, address - target->symbol.start};
}

COMPARISON(by_address, struct jit_line)
{
	return COMPARE(a->address, b->address) ?: COMPARE(a->line.number, b->line.number);
}

/*
 * The record has the code's address and a count. Each entry has an address, a line, a column and a
 * file, which is "\xff" if it is the one before. Some versions of V8 write freed memory for a file.
 */
bool jit_code_lines(const struct code *code, jit_line_vec *lines)
{
	const struct binary *owner = owner_of(code->at);

	hold(&owner->image->lock);

	const struct jit_code *entry = entry_of(owner, code);
	struct cursor record = entry ? entry->lines : cursor_over(NULL, 0);
	const uint64_t origin =
		cursor_u64(&record) + (owner->is.jit.runtime == RUNTIME_NODE ? V8_LINE_BIAS : 0);
	const struct name *file = NULL;

	for (uint64_t left = cursor_u64(&record); left; left--) {
		const uint64_t offset = cursor_u64(&record) - origin;
		const int number = (int)cursor_u32(&record);

		cursor_u32(&record);

		const char *path = cursor_text(&record);
		const bool is_same = equal(path, "\xff");

		if (record.overrun || offset > code->size_bytes ||
		    (!is_same && path[printable_prefix(path, strlen(path))])) {
			lines->count = 0;
			return false;
		}
		if (!is_same)
			file = names_intern(
				&owner->owner->names,
				path + (starts_with(path, "file://") ? strlen("file://") : 0));
		vec_push(lines, (struct jit_line){code->start + offset, {file, number}});
	}
	vec_sort(lines, by_address);
	return true;
}
