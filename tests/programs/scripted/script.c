#include "script.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../support/random.h"

#define BLANKS " \t"

_Noreturn void script_fail(const struct script *script, const char *what, const char *subject)
{
	fprintf(stderr, "%s:%u: %s '%s'\n", script->current.path ?: "scripted",
		script->current.number, what, subject);
	exit(1);
}

static bool accept(const char **at, const char *token)
{
	const bool found = !strncmp(*at, token, strlen(token));

	*at += found ? strlen(token) : 0;
	return found;
}

static uint64_t *find_variable(struct script *script, const char *name, size_t length)
{
	for (struct variable *each = script->names; each < script->names + script->name_count;
	     each++)
		if (!strncmp(each->name.bytes, name, length) && !each->name.bytes[length])
			return &each->value;
	return NULL;
}

uint64_t *script_variable(struct script *script, const char *name)
{
	uint64_t *const known = find_variable(script, name, strlen(name));

	if (known)
		return known;
	if (script->name_count == MAX_NAMES)
		script_fail(script, "no room for the name", name);

	struct variable *const fresh = &script->names[script->name_count++];

	snprintf(fresh->name.bytes, sizeof(fresh->name.bytes), "%s", name);
	return &fresh->value;
}

static uint64_t draw_below(struct script *script, uint64_t limit)
{
	const uint64_t drawn = random_next(script_variable(script, "seed"));

	return limit ? drawn % limit : drawn;
}

static uint64_t read_atom(struct script *script, const char **at)
{
	if (isdigit((unsigned char)**at)) {
		char *end;
		const uint64_t value = strtoull(*at, &end, 0);

		*at = end;
		if (accept(at, "us"))
			return value * 1000;
		if (accept(at, "ms"))
			return value * 1000000;
		return accept(at, "s") ? value * 1000000000 : value;
	}

	const char *const name = *at;

	while (isalnum((unsigned char)**at) || **at == '_')
		++*at;

	const uint64_t *const value = find_variable(script, name, (size_t)(*at - name));

	if (!value)
		script_fail(script, "no number or known name at", name);
	return *value;
}

static uint64_t read_term(struct script *script, const char **at)
{
	uint64_t value = read_atom(script, at);

	if (accept(at, "..")) {
		const uint64_t last = read_atom(script, at);

		return value + draw_below(script, last - value + 1);
	}
	for (uint64_t seen = 2; accept(at, "|"); seen++) {
		const uint64_t other = read_atom(script, at);

		value = draw_below(script, seen) ? value : other;
	}
	return value;
}

static uint64_t read_number(struct script *script, const char **at)
{
	uint64_t sum = **at == '-' ? 0 : read_term(script, at);

	for (;;) {
		if (accept(at, "+"))
			sum += read_term(script, at);
		else if (accept(at, "-"))
			sum -= read_term(script, at);
		else
			return sum;
	}
}

static struct word *find_word(struct line *line, const char *key)
{
	for (uint32_t i = 0; i < line->count; i++)
		if (!strcmp(line->words[i].key, key))
			return &line->words[i];
	return NULL;
}

static void put_word(const struct script *script, struct line *line, struct word word)
{
	struct word *const known = find_word(line, word.key);

	if (!known && line->count == MAX_WORDS)
		script_fail(script, "no room for the key", word.key);
	*(known ?: &line->words[line->count++]) = word;
}

static struct word *use_word(struct script *script, const char *key)
{
	const struct word *const usual = find_word(&script->defaults, key);

	if (usual && !find_word(&script->current, key))
		put_word(script, &script->current, *usual);

	struct word *const word = find_word(&script->current, key);

	if (word)
		word->is_used = true;
	return word;
}

bool script_has(struct script *script, const char *key)
{
	return use_word(script, key) != NULL;
}

uint64_t script_number(struct script *script, const char *key, uint64_t otherwise)
{
	struct word *const word = use_word(script, key);

	if (word && !word->is_drawn) {
		const char *at = word->value;

		word->number = read_number(script, &at);
		word->is_drawn = true;
		if (*at)
			script_fail(script, "a number can't go on with", at);
	}
	return word ? word->number : otherwise;
}

void script_list(struct script *script, const char *key, struct list *list)
{
	const struct word *const word = use_word(script, key);

	list->count = 0;
	for (const char *at = word ? word->value : ""; *at;) {
		const char *const item = at;

		read_number(script, &at);
		for (uint64_t left = accept(&at, "*") ? read_number(script, &at) : 1; left;
		     left--) {
			const char *again = item;

			if (list->count == MAX_LIST)
				script_fail(script, "too long a list for", key);
			list->items[list->count++] = read_number(script, &again);
		}
		if (*at && !accept(&at, ","))
			script_fail(script, "a list can't go on with", at);
	}
}

struct text script_text(struct script *script, const char *key)
{
	const struct word *const word = use_word(script, key);
	struct text text = {};
	size_t used = 0;

	for (const char *at = word ? word->value : ""; *at;) {
		if (used + sizeof("18446744073709551615") > sizeof(text.bytes))
			script_fail(script, "too long a text for", key);
		if (!accept(&at, "{")) {
			text.bytes[used++] = *at++;
			continue;
		}
		used += (size_t)snprintf(text.bytes + used, sizeof(text.bytes) - used, "%" PRIu64,
					 read_number(script, &at));
		if (!accept(&at, "}"))
			script_fail(script, "no } before", at);
	}
	return text;
}

/* Cuts `rest` up in place, into the current line. */
static void split_line(struct script *script, char *rest)
{
	while (rest && *(rest += strspn(rest, BLANKS)) && *rest != '#') {
		if (!script->current.verb) {
			script->current.verb = strsep(&rest, BLANKS);
			continue;
		}

		const char *const key = strsep(&rest, "=");

		if (!rest)
			script_fail(script, "no value for", key);

		const bool is_quoted = *rest == '"';

		rest += is_quoted;
		put_word(script, &script->current,
			 (struct word){.key = key,
				       .value = strsep(&rest, is_quoted ? "\"" : BLANKS)});
	}
}

void script_append(struct script *script, const char *path)
{
	FILE *const file = fopen(path, "r");
	size_t room = 0;

	if (!file || script->source_count == MAX_FILES ||
	    getdelim(&script->sources[script->source_count], &room, '\0', file) < 0)
		script_fail(script, "can't read", path);
	fclose(file);

	char *rest = script->sources[script->source_count++];

	for (uint32_t number = 1; rest; number++) {
		if (script->line_count == MAX_LINES)
			script_fail(script, "too many lines in", path);
		script->current = (struct line){.path = path, .number = number};
		split_line(script, strsep(&rest, "\n"));
		script->lines[script->line_count++] = script->current;
	}
	script->current = (struct line){};
}

static void begin_loop(struct script *script)
{
	const uint64_t times = script_number(script, "times", 0);

	if (!times || script->depth == sizeof(script->loops) / sizeof(*script->loops))
		script_fail(script, "no times, or too deep:", "repeat");
	script->loops[script->depth++] = (struct loop){script->next_line, times};
}

static void end_loop(struct script *script)
{
	if (!script->depth)
		script_fail(script, "no repeat before", "end");
	if (--script->loops[script->depth - 1].left)
		script->next_line = script->loops[script->depth - 1].first_line;
	else
		script->depth--;
}

/* False if the line is not the language's own. */
static bool obey(struct script *script)
{
	struct line *const line = &script->current;

	if (!strcmp(line->verb, "let")) {
		for (uint32_t i = 0; i < line->count; i++) {
			const uint64_t value = script_number(script, line->words[i].key, 0);

			*script_variable(script, line->words[i].key) = value;
		}
	} else if (!strcmp(line->verb, "set")) {
		for (uint32_t i = 0; i < line->count; i++)
			put_word(script, &script->defaults, line->words[i]);
		line->count = 0;
	} else if (!strcmp(line->verb, "repeat")) {
		begin_loop(script);
	} else if (!strcmp(line->verb, "end")) {
		end_loop(script);
	} else {
		return false;
	}
	return true;
}

const char *script_next(struct script *script)
{
	do {
		for (uint32_t i = 0; i < script->current.count; i++)
			if (!script->current.words[i].is_used)
				script_fail(script, "nothing takes the key",
					    script->current.words[i].key);
		if (script->next_line == script->line_count && script->depth)
			script_fail(script, "no end after", "repeat");
		if (script->next_line == script->line_count)
			return NULL;
		script->current = script->lines[script->next_line++];
	} while (!script->current.verb || obey(script));
	return script->current.verb;
}

void script_close(struct script *script)
{
	while (script->source_count)
		free(script->sources[--script->source_count]);
}
