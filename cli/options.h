/*
 * Commands and their options, as tables. The parser, --help, the man pages and the shell
 * completions are all driven by them. The syntax is perf's: -abc, -ofile, --name=value, --no-name,
 * and any prefix of a long name that is unique. Options end at the first word that is not one,
 * unless the command takes its operands among them.
 */
#pragma once

#include "base/error.h"
#include "base/out.h"

enum option_kind {
	OPTION_END,
	OPTION_SET,	/* bool */
	OPTION_CLEAR,	/* bool */
	OPTION_BITS,	/* uint64_t, which gets `bits` */
	OPTION_TEXT,	/* const char * */
	OPTION_NUMBER,	/* uint64_t, at most `bits` */
	OPTION_PERCENT, /* double */
	OPTION_CHOICE,	/* an enum: the index in `choices` */
	OPTION_BECOME,	/* an enum, which becomes `bits` */
	OPTION_CALL,
	OPTION_IGNORED,
};

enum option_age {
	WITH_THE_FIRST,
	WITH_WAITS,
	WITH_THE_PAGE,
};

struct option {
	char letter;
	const char *name;
	/* NULL for none. In [brackets] it is optional and attached; in {braces}, optional. */
	const char *argument;
	const char *help; /* NULL hides it */
	enum option_kind kind;
	size_t offset;
	uint64_t bits;
	const char *const *choices;
	struct sift_error *(*call)(void *settings, const char *value);
	/* Of several that a prefix fits, the oldest wins. So a new option breaks no script. */
	enum option_age age;
};

/* SETTINGS names the struct that the table is for. The member must have the kind's type. */
#define OPTION_MEMBER(option_kind, member, type)                                                   \
	.kind = (option_kind), .offset = _Generic(((SETTINGS *)0)->member, type                    \
						  : offsetof(SETTINGS, member))
#define SETS(member) OPTION_MEMBER(OPTION_SET, member, bool)
#define CLEARS(member) OPTION_MEMBER(OPTION_CLEAR, member, bool)
#define ADDS(member, mask) OPTION_MEMBER(OPTION_BITS, member, uint64_t), .bits = (mask)
#define TEXT(member) OPTION_MEMBER(OPTION_TEXT, member, const char *)
#define NUMBER(member, most) OPTION_MEMBER(OPTION_NUMBER, member, uint64_t), .bits = (most)
#define PERCENT(member) OPTION_MEMBER(OPTION_PERCENT, member, double)
#define CHOICE(member, names) OPTION_MEMBER(OPTION_CHOICE, member, unsigned int), .choices = (names)
#define BECOMES(member, value) OPTION_MEMBER(OPTION_BECOME, member, unsigned int), .bits = (value)
#define CALLS(function) .kind = OPTION_CALL, .call = (function)
#define IGNORED .kind = OPTION_IGNORED

/* Defines a function for CALLS whose body sees `settings`, with its type, and `value`. */
#define OPTION_HANDLER(name)                                                                       \
	static struct sift_error *name##_typed(SETTINGS *settings, const char *value);             \
	static struct sift_error *name(void *settings, const char *value)                          \
	{                                                                                          \
		return name##_typed(settings, value);                                              \
	}                                                                                          \
	static struct sift_error *name##_typed(SETTINGS *settings,                                 \
					       __attribute__((unused)) const char *value)

/* A table, and where its struct lies within the command's. */
struct option_group {
	const struct option *options;
	size_t offset;
};

struct example {
	const char *purpose, *command;
};

#define MAX_GROUPS 6
#define MAX_EXAMPLES 5

struct invocation {
	const struct command *command;
	char **command_line; /* the whole of it */
	char **words;	     /* after the command's name; once parsed, after the options */
	int exit_status;
};

struct command {
	const char *name, *summary;
	const char *operands; /* NULL if it takes none */
	const char *description;
	struct option_group groups[MAX_GROUPS + 1];
	struct example examples[MAX_EXAMPLES + 1];
	const char *lacking; /* perf's options that we don't have, each between blanks */
	struct sift_error *(*run)(struct invocation *invocation);
	/* With this, operands may stand among the options, and it gets each in its turn. */
	struct sift_error *(*take_operand)(void *settings, const char *word);
};

#define options_each(option, group, command)                                                       \
	for (const struct option_group *group = (command)->groups; group->options; group++)        \
		for (const struct option *option = group->options; option->kind; option++)

MUST_USE struct sift_error *options_parse(struct invocation *invocation, void *settings);
/* Is -h or --help among the options? */
bool options_ask_for_help(const struct invocation *invocation);
