/*
 * A script describes a recording, one record a line:
 *
 *	event name=cycles fields=IP+TID+TIME+PERIOD+CALLCHAIN
 *	comm pid=100 name="my app"
 *	sample pid=100 period=7 chain=U,0x401010,0x401234	# a comment
 *
 * This is the language. records.c has the kinds of line and their keys.
 *
 *	let NAME=NUMBER...	names numbers
 *	set KEY=VALUE...	for the lines that follow and lack the key
 *	repeat times=NUMBER	runs the lines up to its `end` so often
 *
 * A NUMBER is a sum or difference of terms. A term is 12, 0xc, 12us, 12ms, 12s, a name, A|B|C for
 * one of these at random, or A..B for any from A to B. A list has commas, and NUMBER*COUNT in it
 * stands for COUNT draws of NUMBER. In a text, {NUMBER} stands for its digits. The draws follow
 *from `seed`, which `let` can change, and are the same on every machine.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FILES 8
#define MAX_WORDS 48
#define MAX_NAMES 256
#define MAX_LINES 4096
#define MAX_LIST 8000
#define MAX_TEXT_BYTES 256

struct word {
	const char *key, *value;
	bool is_used, is_drawn;
	uint64_t number; /* once drawn, so that a key has one value throughout its line */
};

struct line {
	const char *path, *verb;
	uint32_t number, count;
	struct word words[MAX_WORDS];
};

struct list {
	uint32_t count;
	uint64_t items[MAX_LIST];
};

struct text {
	char bytes[MAX_TEXT_BYTES];
};

struct script {
	char *sources[MAX_FILES];
	struct line lines[MAX_LINES], current, defaults;
	uint32_t source_count, line_count, next_line, name_count, depth;
	struct variable {
		struct text name;
		uint64_t value;
	} names[MAX_NAMES];
	struct loop {
		uint32_t first_line;
		uint64_t left;
	} loops[8];
};

/* All of these exit with a message if the script is wrong. */
void script_append(struct script *script, const char *path);
/* Moves to the next line that isn't the language's own, and returns its verb; or NULL. */
const char *script_next(struct script *script);
void script_close(struct script *script);

uint64_t *script_variable(struct script *script, const char *name);
bool script_has(struct script *script, const char *key);
uint64_t script_number(struct script *script, const char *key, uint64_t otherwise);
void script_list(struct script *script, const char *key, struct list *list);
struct text script_text(struct script *script, const char *key);
_Noreturn void script_fail(const struct script *script, const char *what, const char *subject);
