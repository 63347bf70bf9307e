/* From a filter's text to a tree, with errors that point at the place. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/out.h"
#include "base/text.h"
#include "filter/tree.h"

#define COMM_MAX_LENGTH 15
#define CONTEXT_COLUMNS 70

struct parser {
	const char *text, *at;
	cgroup_resolver *resolve;
	string_vec cgroups;
	struct arena arena;
	unsigned int depth, steps;
};

/* Slashes at either end don't count. */
static size_t trim_path(const char **path)
{
	size_t length = strlen(*path += strspn(*path, "/"));

	while (length && (*path)[length - 1] == '/')
		length--;
	return length;
}

static uint64_t number_among(const string_vec *cgroups, const char *path)
{
	size_t length = trim_path(&path);

	for (size_t i = 0; i < cgroups->count; i++) {
		const char *known = cgroups->items[i];

		if (trim_path(&known) == length && memcmp(known, path, length) == 0)
			return i + 1;
	}
	return 0;
}

uint64_t filter_cgroup(const struct filter *filter, const char *path)
{
	return number_among(&filter->cgroups, path);
}

static void parser_destroy(struct parser *parser)
{
	strings_destroy(&parser->cgroups);
	arena_destroy(&parser->arena);
}

/* Takes `problem`, and shows it above the expression and a caret. */
static struct sift_error *point_at(const struct parser *parser, const char *place,
				   struct sift_error *problem)
{
	scoped(error) struct sift_error *taken = problem;
	scoped(out) struct out line = {};
	const char *from = place - MIN(place - parser->text, CONTEXT_COLUMNS);
	int column = 0;

	for (const char *at = from; *at && at < place + CONTEXT_COLUMNS; at++) {
		out_char(&line, isspace((uint8_t)*at) ? ' ' : *at);
		column += at < place && (*at & 0xc0) != 0x80;
	}
	return error_usage("bad filter: %s\n    %s\n    %*s^", taken->message, out_text(&line),
			   column, "");
}

#define fault(parser, place, ...) point_at(parser, place, error_usage(__VA_ARGS__))

static void skip_blanks(struct parser *parser)
{
	while (isspace((uint8_t)*parser->at))
		parser->at++;
}

static bool accept(struct parser *parser, const char *token)
{
	skip_blanks(parser);
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static char *take_text(struct parser *parser, size_t length)
{
	parser->at += length;
	return arena_strndup(&parser->arena, parser->at - length, length);
}

static char *take_word(struct parser *parser)
{
	size_t length = 0;

	while (isalnum((uint8_t)parser->at[length]) || parser->at[length] == '_')
		length++;
	return take_text(parser, length);
}

static struct sift_error *parse_term(struct parser *parser, struct node *node)
{
	struct suggestion suggestion = {.typed = take_word(parser)};

	if (!isalpha((uint8_t)*suggestion.typed))
		return fault(parser, node->start, "expected a term, such as ip, period or pid");
	for (node->term = terms; node->term->name; node->term++) {
		if (equal(node->term->name, suggestion.typed))
			return NULL;
		suggestion_offer(&suggestion, node->term->name);
	}
	if (suggestion.best)
		return fault(parser, node->start, "there is no term '%s'. Did you mean '%s'?",
			     suggestion.typed, suggestion.best);
	return fault(parser, node->start,
		     "there is no term '%s'. 'perfsift list filter' names them", suggestion.typed);
}

static struct sift_error *parse_operator(struct parser *parser, struct node *node)
{
	static const char *const operators[] = {
		[COMPARE_EQUAL] = "==",	   [COMPARE_NOT_EQUAL] = "!=", [COMPARE_AT_MOST] = "<=",
		[COMPARE_AT_LEAST] = ">=", [COMPARE_LESS] = "<",       [COMPARE_GREATER] = ">",
		[COMPARE_ANY_BIT] = "&",
	};

	skip_blanks(parser);

	const char *place = parser->at;

	for (size_t i = 0; i < ARRAY_SIZE(operators) && !starts_with(place, "&&"); i++) {
		if (!accept(parser, operators[i]))
			continue;
		node->comparison = (enum comparison)i;
		if (node->term->kind != TERM_NUMBER && i > COMPARE_NOT_EQUAL)
			return fault(parser, place, "'%s' takes only == and !=", node->term->name);
		return NULL;
	}
	return fault(parser, place, "expected one of == != < <= > >= & after '%s'",
		     node->term->name);
}

static struct sift_error *parse_number(struct parser *parser, struct node *node)
{
	const char *place = parser->at, *word = take_word(parser);
	scoped(out) struct out names = {};
	uint64_t number;

	if (isdigit((uint8_t)*word)) {
		if (!parse_u64(word, &number))
			return fault(parser, place, "'%s' is not a decimal or 0x number of 64 bits",
				     word);
		node->value[0] = number;
		return NULL;
	}
	for (const struct term_constant *known = node->term->constants; known && known->name;
	     known++) {
		node->value[0] = known->value;
		if (equal(known->name, word))
			return NULL;
		out_printf(&names, "%s%s", names.size ? ", " : " or one of ", known->name);
	}
	return fault(parser, place, "'%s' is compared with an unsigned number%s", node->term->name,
		     out_text(&names));
}

static struct sift_error *parse_name(struct parser *parser, struct node *node)
{
	const char *place = parser->at, *name;
	uint64_t id;

	if (*place == '"' || *place == '\'') {
		const char *end = strchr(place + 1, *place);

		if (!end)
			return fault(parser, place, "this quote is never closed");
		parser->at++;
		name = take_text(parser, (size_t)(end - parser->at));
		parser->at++;
	} else {
		name = take_text(parser, strcspn(place, " \t\r\n,()|&"));
	}
	if (!*name)
		return fault(parser, place, "expected a name after '%s'", node->term->name);
	if (node->term->kind == TERM_COMM) {
		filter_comm_words(name, node->value);
		if (strlen(name) > COMM_MAX_LENGTH)
			return fault(parser, place,
				     "the kernel keeps %d bytes of a name. Use '%.*s'",
				     COMM_MAX_LENGTH, COMM_MAX_LENGTH, name);
		return NULL;
	}

	if (!parser->resolve) {
		if (!number_among(&parser->cgroups, name))
			vec_push(&parser->cgroups, xstrdup(name));
		node->value[0] = number_among(&parser->cgroups, name);
		return NULL;
	}

	struct sift_error *error = parser->resolve(name, &id);

	if (error)
		return point_at(parser, place, error);
	node->value[0] = id;
	return NULL;
}

static struct sift_error *parse_comparison(struct parser *parser, struct node *node)
{
	TRY(parse_term(parser, node));
	TRY(parse_operator(parser, node));
	skip_blanks(parser);
	TRY(node->term->kind == TERM_NUMBER ? parse_number(parser, node)
					    : parse_name(parser, node));
	node->steps = node->term->kind == TERM_COMM ? 2 : 1;
	parser->steps += node->steps;
	if (parser->steps > FILTER_MAX_STEPS)
		return fault(parser, node->start,
			     "it has more than %d comparisons, which is the limit",
			     FILTER_MAX_STEPS);
	return NULL;
}

/* From the loosest to the tightest. */
static const struct {
	const char *token;
	enum node_kind kind;
} joiners[] = {{",", NODE_ALL}, {"||", NODE_ANY}, {"&&", NODE_ALL}};

static struct sift_error *parse_joined(struct parser *parser, size_t level, struct node **result);

static struct sift_error *parse_unary(struct parser *parser, struct node **result)
{
	bool negated = false;

	skip_blanks(parser);

	const char *start = parser->at;

	while (accept(parser, "!"))
		negated = !negated;

	const char *opening = parser->at;

	if (accept(parser, "(")) {
		if (++parser->depth > FILTER_MAX_DEPTH)
			return fault(parser, opening, "it nests deeper than %d, which is the limit",
				     FILTER_MAX_DEPTH);
		TRY(parse_joined(parser, 0, result));
		if (!accept(parser, ")"))
			return *parser->at
				       ? fault(parser, parser->at, "expected ) or , or && or ||")
				       : fault(parser, opening, "this ( is never closed");
		parser->depth--;
		(*result)->bracketed = true;
	} else {
		*result = arena_new(&parser->arena, struct node);
		(*result)->start = parser->at;
		TRY(parse_comparison(parser, *result));
	}
	(*result)->negated ^= negated;
	(*result)->start = start;
	(*result)->end = parser->at;
	return NULL;
}

static void adopt(struct node *parent, struct node *part)
{
	*(parent->last ? &parent->last->next : &parent->first) = part;
	parent->last = part;
	parent->steps += part->steps;
	parent->end = part->end;
}

static struct sift_error *parse_joined(struct parser *parser, size_t level, struct node **result)
{
	if (level == ARRAY_SIZE(joiners))
		return parse_unary(parser, result);
	TRY(parse_joined(parser, level + 1, result));
	if (!accept(parser, joiners[level].token))
		return NULL;

	struct node *parent = arena_new(&parser->arena, struct node), *part = *result;

	*parent = (struct node){.kind = joiners[level].kind, .start = part->start};
	adopt(parent, part);
	do {
		TRY(parse_joined(parser, level + 1, &part));
		adopt(parent, part);
	} while (accept(parser, joiners[level].token));
	*result = parent;
	return NULL;
}

static void lower_clauses(struct filter *filter, const struct node *node, bool is_last)
{
	if (node->kind != NODE_ALL || node->bracketed) {
		lower_clause(filter, node, is_last);
		return;
	}
	for (const struct node *part = node->first; part; part = part->next)
		lower_clauses(filter, part, is_last && !part->next);
}

struct sift_error *filter_parse(struct filter *filter, const char *text, cgroup_resolver *resolve)
{
	scoped(parser) struct parser parser = {.text = text, .at = text, .resolve = resolve};
	struct node *root;

	if (strlen(text) > FILTER_MAX_TEXT_BYTES)
		return error_usage("bad filter: it is longer than %d bytes, which is the limit",
				   FILTER_MAX_TEXT_BYTES);
	TRY(parse_joined(&parser, 0, &root));
	if (*parser.at)
		return fault(&parser, parser.at, "expected , or && or || or the end");
	*filter = (struct filter){.text = xstrdup(text), .cgroups = parser.cgroups};
	parser.cgroups = (string_vec){};
	lower_clauses(filter, root, true);
	return NULL;
}

void filter_destroy(struct filter *filter)
{
	free(filter->text);
	strings_destroy(&filter->clauses);
	strings_destroy(&filter->cgroups);
	vec_free(&filter->steps);
	*filter = (struct filter){};
}

const char *filter_term_name(uint32_t fields, uint64_t sample_type)
{
	const struct term *term = terms;

	while (term->name && !(fields & FIELD_BIT(term->field)) &&
	       !(sample_type & term->sample_type))
		term++;
	return term->name ?: "?";
}
