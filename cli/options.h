/*
 * Commands and their options, as tables. The parser, --help, the man pages and the shell
 * completions are all driven by them. The syntax is perf's: -abc, -ofile, --name=value, --no-name,
 * and any prefix of a long name that is unique. Options end at the first word that is not one,
 * unless the command takes its operands among them.
 */
#pragma once

#include "base/error.h"
#include "base/out.h"
#include "cli/config.h"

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
	WITH_THE_ALIAS,
};

struct option {
	char letter;
	const char *name; /* "" for one that has only a letter, or only a key of .perfconfig */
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
	/* The key of .perfconfig that gives its default; or NULL. A * stands for the command, and a
	 * leading ! turns a truth value around. */
	const char *config;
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
	enum option_age age; /* in this command, none of them is older */
};

struct example {
	const char *purpose, *command;
};

/* Options of perf's that we don't have. */
struct lack {
	const char *options; /* each between blanks */
	const char *reason;  /* with our nearest way, if there is one */
};

#define MAX_GROUPS 9
#define MAX_EXAMPLES 6
#define MAX_LACKS 8

struct invocation {
	const struct command *command;
	char **command_line; /* the whole of it */
	char **words;	     /* after the command's name; once parsed, after the options */
	struct config config;
	int exit_status;
};

struct command {
	const char *name, *summary;
	const char *operands; /* NULL if it takes none */
	const char *description;
	struct option_group groups[MAX_GROUPS + 1];
	struct example examples[MAX_EXAMPLES + 1];
	struct lack lacks[MAX_LACKS + 1];
	struct sift_error *(*run)(struct invocation *invocation);
	/* With this, operands may stand among the options, and it gets each in its turn. */
	struct sift_error *(*take_operand)(void *settings, const char *word);
};

#define options_each(option, group, command)                                                       \
	for (const struct option_group *group = (command)->groups; group->options; group++)        \
		for (const struct option *option = group->options; option->kind; option++)

/* The first call applies .perfconfig before them. */
MUST_USE struct sift_error *options_parse(struct invocation *invocation, void *settings);
/* Is -h or --help among the options? */
bool options_ask_for_help(const struct invocation *invocation);
/* Its key of .perfconfig, which it must have. To be freed. */
char *option_config_key(const struct option *option, const struct command *command);
/* Takes the first of the words that are left if it is `name`, or three letters of it or more. */
bool options_take_verb(struct invocation *invocation, const char *name);
