#include "cli/options.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/notice.h"

struct parser {
	const struct command *command;
	char **next;
	uint8_t *settings; /* NULL: only look for --help */
	bool saw_help;
};

struct match {
	const struct option *option;
	size_t offset;
	bool negated;
	enum option_age age;
};

static struct sift_error *choose(const struct option *option, const char *value,
				 unsigned int *choice)
{
	scoped(out) struct out all = {};

	for (*choice = 0; option->choices[*choice]; ++*choice) {
		if (equal(option->choices[*choice], value))
			return NULL;
		out_printf(&all, "%s%s", *choice ? ", " : "", option->choices[*choice]);
	}
	return error_usage("--%s takes one of %s, not '%s'", option->name, out_text(&all), value);
}

static struct sift_error *parse_percent(const struct option *option, const char *value,
					double *percent)
{
	char *end;

	*percent = strtod(value, &end);
	if (end == value || end[*end == '%'] || !(*percent >= 0 && *percent <= 100))
		return error_usage("--%s takes a percentage from 0 to 100, not '%s'", option->name,
				   value);
	return NULL;
}

static struct sift_error *apply(const struct parser *parser, struct match match, const char *value)
{
	const struct option *option = match.option;

	if (!parser->settings)
		return NULL;

	void *member = parser->settings + match.offset + option->offset;
	uint64_t *number = member;

	switch (option->kind) {
	case OPTION_SET:
	case OPTION_CLEAR:
		*(bool *)member = (option->kind == OPTION_SET) != match.negated;
		return NULL;
	case OPTION_BITS:
		*number = match.negated ? *number & ~option->bits : *number | option->bits;
		return NULL;
	case OPTION_TEXT:
		*(const char **)member = value;
		return NULL;
	case OPTION_NUMBER:
		if (!parse_u64(value, number) || *number > option->bits)
			return error_usage("--%s takes a number from 0 to %" PRIu64 ", not '%s'",
					   option->name, option->bits, value);
		return NULL;
	case OPTION_PERCENT:
		return parse_percent(option, value, member);
	case OPTION_CHOICE:
		return choose(option, value, member);
	case OPTION_BECOME:
		*(unsigned int *)member = match.negated ? 0 : (unsigned int)option->bits;
		return NULL;
	case OPTION_CALL:
		return option->call(member, value);
	default:
		return NULL;
	}
}

/* `attached` is what followed the option in its own word, or NULL. */
static struct sift_error *take_option(struct parser *parser, struct match match,
				      const char *attached)
{
	const struct option *option = match.option;
	const char *argument = option->argument;

	if (!argument && attached)
		return error_usage("--%s takes no value", option->name);
	if (!argument || attached || *argument == '[')
		return apply(parser, match, attached);
	if (*argument == '{' && (!*parser->next || **parser->next == '-'))
		return apply(parser, match, NULL);
	if (!*parser->next)
		return *option->name
			       ? error_usage("--%s needs a value: %s", option->name, argument)
			       : error_usage("-%c needs a value: %s", option->letter, argument);
	return apply(parser, match, *parser->next++);
}

/* NULL unless it is one of perf's that we don't have. */
static const char *why_lacking(const struct command *command, const char *dashes, const char *name)
{
	scoped(memory) char *padded = xformat(" %s%s ", dashes, name);

	for (const struct lack *lack = command->lacks; lack->options; lack++)
		if (strstr(lack->options, padded))
			return lack->reason;
	return NULL;
}

static struct sift_error *unknown(const struct parser *parser, const char *dashes, const char *name)
{
	const struct command *command = parser->command;
	const char *reason = why_lacking(command, dashes, name);
	struct suggestion suggestion = {.typed = name};

	if (reason)
		return error_usage("%s%s is an option of perf %s that perfsift doesn't have: %s",
				   dashes, name, command->name, reason);
	options_each(option, group, command)
		if (*name && name[1] && *option->name)
			suggestion_offer(&suggestion, option->name);
	if (suggestion.best)
		return error_usage("%s has no option %s%s. Did you mean --%s?", command->name,
				   dashes, name, suggestion.best);
	return error_usage("%s has no option %s%s. See 'perfsift %s --help'", command->name, dashes,
			   name, command->name);
}

static struct sift_error *parse_letters(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		struct match match = {};

		options_each(option, group, parser->command)
			if (option->letter == *letters && !match.option)
				match = (struct match){option, group->offset, false};
		parser->saw_help |= !match.option && *letters == 'h';
		if (!match.option)
			return unknown(parser, "-", (char[]){*letters, '\0'});
		if (match.option->argument)
			return take_option(parser, match, letters[1] ? letters + 1 : NULL);
		TRY(take_option(parser, match, NULL));
	}
	return NULL;
}

static bool negates(const struct option *option, const char *name)
{
	bool is_flag = !option->argument && option->kind != OPTION_CALL;

	return is_flag && ((starts_with(name, "no-") && equal(name + 3, option->name)) ||
			   (starts_with(option->name, "no-") && equal(name, option->name + 3)));
}

static struct sift_error *parse_long(struct parser *parser, const char *word)
{
	scoped(memory) char *name = xstrndup(word, strcspn(word, "="));
	const char *attached = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
	struct match begun = {}, other = {}, negated = {};

	parser->saw_help |= equal(name, "help");
	options_each(option, group, parser->command) {
		struct match match = {option, group->offset, false, MAX(option->age, group->age)};

		if (!*option->name)
			continue;
		if (equal(option->name, name))
			return take_option(parser, match, attached);
		if (negates(option, name))
			negated = (struct match){option, group->offset, true};
		if (!*name || !starts_with(option->name, name))
			continue;
		if (!begun.option || match.age < begun.age) {
			begun = match;
			other = (struct match){};
		} else if (match.age == begun.age) {
			other = match;
		}
	}
	if (negated.option)
		return take_option(parser, negated, attached);
	if (!begun.option || why_lacking(parser->command, "--", name))
		return unknown(parser, "--", name);
	if (other.option)
		return error_usage("--%s could be --%s or --%s", name, begun.option->name,
				   other.option->name);
	return take_option(parser, begun, attached);
}

static struct sift_error *parse(struct parser *parser)
{
	const struct command *command = parser->command;
	bool has_options = true;

	while (*parser->next) {
		const char *word = *parser->next;
		const bool is_option = has_options && *word == '-' && word[1];

		if (!is_option && !command->take_operand)
			break;
		parser->next++;
		if (!is_option)
			TRY(parser->settings ? command->take_operand(parser->settings, word)
					     : NULL);
		else if (equal(word, "--"))
			has_options = false;
		else
			TRY(word[1] == '-' ? parse_long(parser, word + 2)
					   : parse_letters(parser, word + 1));
	}
	return NULL;
}

char *option_config_key(const struct option *option, const struct command *command)
{
	const char *key = option->config + (*option->config == '!'), *star = strchr(key, '*');

	return star ? xformat("%.*s%s%s", (int)(star - key), key, command->name, star + 1)
		    : xstrdup(key);
}

static struct sift_error *configure(const struct parser *parser, struct match match,
				    const char *value)
{
	bool is_true;

	if (match.option->argument)
		return apply(parser, match, value);
	if (!config_parse_truth(value, &is_true))
		return error_usage("'%s' is neither true nor false", value);
	match.negated = is_true == (*match.option->config == '!');
	return apply(parser, match, NULL);
}

/* The file is perf's too, so a value that we don't take stops nothing. */
static void apply_config(const struct parser *parser, const struct config *config)
{
	options_each(option, group, parser->command) {
		scoped(memory) char *key =
			option->config ? option_config_key(option, parser->command) : NULL;
		const struct config_entry *entry = key ? config_find(config, key) : NULL;
		scoped(error) struct sift_error *error =
			entry ? configure(parser, (struct match){option, group->offset},
					  entry->value)
			      : NULL;

		if (error)
			notice("%s: %s is ignored: %s", entry->path, key, error->message);
	}
}

struct sift_error *options_parse(struct invocation *invocation, void *settings)
{
	struct parser parser = {invocation->command, invocation->words, settings, false};

	if (!invocation->config.is_read) {
		config_read(&invocation->config);
		apply_config(&parser, &invocation->config);
	}
	TRY(parse(&parser));
	invocation->words = parser.next;
	if (*parser.next && !invocation->command->operands)
		return error_usage(
			"%s doesn't know what to do with '%s'. A recording is named with -i",
			invocation->command->name, *parser.next);
	return NULL;
}

bool options_ask_for_help(const struct invocation *invocation)
{
	struct parser parser = {invocation->command, invocation->words, NULL, false};

	sift_error_free(parse(&parser));
	return parser.saw_help;
}

bool options_take_verb(struct invocation *invocation, const char *name)
{
	const char *word = *invocation->words;
	const bool is_verb = word && strlen(word) >= 3 && starts_with(name, word) &&
			     !equal(invocation->words[-1], "--");

	invocation->words += is_verb;
	return is_verb;
}
