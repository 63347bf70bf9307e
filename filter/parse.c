/* From a filter's text to a tree, with errors that point at the place. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/out.h"
#include "base/text.h"
#include "filter/tree.h"

#define CONTEXT_COLUMNS 70
#define ENDS_A_WORD " \t\r\n,()|&"
#define GLOB_CHARACTERS "*?[\\"

struct parser {
	const char *text, *at;
	cgroup_resolver *resolve;
	string_vec cgroups;
	struct arena arena;
	unsigned int depth, steps;
	const char *end_of_bare_name; /* of the last that names code and has no quotes */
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
		[COMPARE_ANY_BIT] = "&",   [COMPARE_GLOB] = "~",
	};

	skip_blanks(parser);

	const char *place = parser->at;
	const enum term_kind kind = node->term->kind;
	const bool is_name = kind != TERM_NUMBER && kind != TERM_CGROUP;

	for (size_t i = 0; i < ARRAY_SIZE(operators) && !starts_with(place, "&&"); i++) {
		if ((i == COMPARE_GLOB && kind == TERM_NUMBER) || !accept(parser, operators[i]))
			continue;
		node->comparison = (enum comparison)i;
		if (kind != TERM_NUMBER && i > COMPARE_NOT_EQUAL && !(is_name && i == COMPARE_GLOB))
			return fault(parser, place, "'%s' takes only == and !=%s", node->term->name,
				     is_name ? ", and ~ for a glob" : "");
		return NULL;
	}
	if (is_name && starts_with(place, "!~"))
		return fault(parser, place, "there is no !~. Write !(%s ~ GLOB)", node->term->name);
	return fault(parser, place, "expected one of == != %s after '%s'",
		     is_name ? "~" : "< <= > >= &", node->term->name);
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

/* Of the bracket at `text` with all that it holds; 0 if it is none, or the name ends first. */
static size_t bracket_length(const char *text)
{
	static const char *const never_in_names[] = {"==", "!=", "||", "<=", ">=", " ~", "\"", "'"};
	const char closer = (char)(*text == '(' ? ')' : *text == '<' ? '>' : ']');
	size_t depth = 0;

	for (const char *at = text; *at && strchr("(<[", *text); at++) {
		array_each(token, never_in_names)
			if (starts_with(at, *token))
				return 0;
		depth += *at == *text;
		if (*at == closer && !--depth)
			return (size_t)(at + 1 - text);
	}
	return 0;
}

/* Within its brackets, a name of code may have blanks and commas: "std::map<int, int>::at". */
static size_t code_name_length(const char *name)
{
	const char *at = name;

	for (;;) {
		const size_t length = bracket_length(at);

		if (starts_with(at, "operator<"))
			at += strlen("operator<") + (at[strlen("operator<")] == '<');
		else if (length || !strchr(ENDS_A_WORD, *at))
			at += length ?: 1;
		else
			return (size_t)(at - name);
	}
}

static struct sift_error *take_name(struct parser *parser, const struct term *term,
				    const char **name)
{
	const char *place = parser->at;

	if (*place == '"' || *place == '\'') {
		const char *end = strchr(place + 1, *place);

		if (!end)
			return fault(parser, place, "this quote is never closed");
		parser->at++;
		*name = take_text(parser, (size_t)(end - parser->at));
		parser->at++;
	} else if (term_names_code(term)) {
		*name = take_text(parser, code_name_length(place));
		parser->end_of_bare_name = parser->at;
	} else {
		*name = take_text(parser, strcspn(place, ENDS_A_WORD));
	}
	return **name ? NULL : fault(parser, place, "expected a name after '%s'", term->name);
}

/* A table compares a whole command, or under a mask its start. */
static struct sift_error *parse_comm(struct parser *parser, struct node *node)
{
	const char *place = parser->at;

	TRY(take_name(parser, node->term, &node->name));

	const size_t plain = node->comparison == COMPARE_GLOB ? strcspn(node->name, GLOB_CHARACTERS)
							      : strlen(node->name);
	const char *rest = node->name + plain;

	if (plain > COMM_MAX_LENGTH)
		return fault(parser, place, "the kernel keeps %d bytes of a name. Use '%.*s'",
			     COMM_MAX_LENGTH, COMM_MAX_LENGTH, node->name);
	node->is_late = rest[strspn(rest, "*")];
	memcpy(node->value, node->name, plain);
	memset(node->mask, UINT8_MAX, *rest ? plain : sizeof(node->mask));
	return NULL;
}

static struct sift_error *parse_cgroup(struct parser *parser, struct node *node)
{
	const char *place = parser->at, *name = "";
	uint64_t id;

	TRY(take_name(parser, node->term, &name));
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

static struct sift_error *parse_value(struct parser *parser, struct node *node)
{
	switch (node->term->kind) {
	case TERM_NUMBER:
		return parse_number(parser, node);
	case TERM_CGROUP:
		return parse_cgroup(parser, node);
	case TERM_COMM:
		return parse_comm(parser, node);
	default:
		node->is_late = true;
		return take_name(parser, node->term, &node->name);
	}
}

static struct sift_error *parse_comparison(struct parser *parser, struct node *node)
{
	TRY(parse_term(parser, node));
	TRY(parse_operator(parser, node));
	skip_blanks(parser);
	TRY(parse_value(parser, node));
	node->written =
		arena_strndup(&parser->arena, node->start, (size_t)(parser->at - node->start));
	node->steps = node->term->kind == TERM_COMM && !node->is_late ? 2 : 1;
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

/* What follows a comparison is none of `joiners`. */
static struct sift_error *unexpected(const struct parser *parser, const char *expected)
{
	const char *end = parser->end_of_bare_name;

	return fault(parser, parser->at, "expected %s%s", expected,
		     end && end + strspn(end, " \t\r\n") == parser->at
			     ? ". If the name goes on, put it in quotes"
			     : "");
}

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
			return *parser->at ? unexpected(parser, ") or , or && or ||")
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
	parent->is_late |= part->is_late;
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

static const struct node *find_owner_term(const struct node *node)
{
	const struct node *found = NULL;

	if (node->term && (node->term->field == FIELD_UID || node->term->field == FIELD_GID))
		return node;
	for (const struct node *part = node->first; part && !found; part = part->next)
		found = find_owner_term(part);
	return found;
}

static struct sift_error *lower_clauses(const struct parser *parser, struct filter *filter,
					const struct node *node)
{
	if (node->kind == NODE_ALL && !node->bracketed) {
		for (const struct node *part = node->first; part; part = part->next)
			TRY(lower_clauses(parser, filter, part));
		return NULL;
	}

	const struct node *owner = node->is_late ? find_owner_term(node) : NULL;

	if (owner)
		return fault(parser, owner->start,
			     "'%s' is known only while a sample is taken, and the names in this "
			     "clause only later. Give it a clause of its own, after a comma",
			     owner->term->name);
	lower_clause(filter, node);
	return NULL;
}

struct sift_error *parse_clauses(struct filter *filter, const char *text, cgroup_resolver *resolve)
{
	scoped(parser) struct parser parser = {.text = text, .at = text, .resolve = resolve};
	struct node *root;

	if (strlen(text) > FILTER_MAX_TEXT_BYTES)
		return error_usage("bad filter: it is longer than %d bytes, which is the limit",
				   FILTER_MAX_TEXT_BYTES);
	TRY(parse_joined(&parser, 0, &root));
	if (*parser.at)
		return unexpected(&parser, ", or && or || or the end");
	TRY(lower_clauses(&parser, filter, root));
	lower_finish(filter);
	filter->cgroups = parser.cgroups;
	parser.cgroups = (string_vec){};
	return NULL;
}

struct sift_error *filter_parse(struct filter *filter, const char *text, cgroup_resolver *resolve)
{
	scoped(filter) struct filter parsed = {.text = xstrdup(text)};

	TRY(parse_clauses(&parsed, text, resolve));
	*filter = parsed;
	parsed = (struct filter){};
	return NULL;
}

void filter_destroy(struct filter *filter)
{
	free(filter->text);
	strings_destroy(&filter->clauses);
	strings_destroy(&filter->cgroups);
	vec_each(pattern, &filter->patterns) {
		free(pattern->text);
		free(pattern->value);
	}
	vec_free(&filter->patterns);
	vec_free(&filter->terms);
	vec_free(&filter->is_late);
	vec_free(&filter->steps);
	vec_free(&filter->late_steps);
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
