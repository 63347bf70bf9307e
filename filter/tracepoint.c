/* A tracepoint's filter: ours where it names code. The rest is the kernel's, and is not parsed. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/out.h"
#include "base/text.h"
#include "filter/tree.h"

static bool is_in_word(char c)
{
	return isalnum((uint8_t)c) || c == '_' || c == '.';
}

/* A format file has a line such as "field:char comm[16];" for each. */
static void list_fields(const char *format, string_vec *names)
{
	for (const char *at = format; (at = strstr(at, "field:")); at++) {
		const char *end = at + strcspn(at, ";"), *start;

		if (end[-1] == ']' && memrchr(at, '[', (size_t)(end - at)))
			end = memrchr(at, '[', (size_t)(end - at));
		for (start = end; is_in_word(start[-1]);)
			start--;
		vec_push(names, xstrndup(start, (size_t)(end - start)));
	}
}

static bool has_field(const char *format, const char *name)
{
	scoped(strings) string_vec names = {};

	list_fields(format, &names);
	vec_each(known, &names)
		if (equal(*known, name))
			return true;
	return false;
}

/* Past the character at `at`, or past the string that it opens. */
static const char *step_over(const char *at)
{
	const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

	return (closing ?: at) + 1;
}

/* Does a comparison of sym, dso or stack start here? */
static bool starts_with_code_term(const char *at, const char *format)
{
	for (const struct term *term = terms; term->name; term++) {
		if (!term_names_code(term) || !starts_with(at, term->name))
			continue;
		at += strlen(term->name);
		at += strspn(at, " \t\r\n");
		return *at && strchr("=!~", *at) && !has_field(format, term->name);
	}
	return false;
}

static bool names_code(const char *text, const char *end, const char *format)
{
	for (const char *at = text; at < end; at = step_over(at))
		if ((at == text || !is_in_word(at[-1])) && starts_with_code_term(at, format))
			return true;
	return false;
}

bool filter_text_names_code(const char *text)
{
	return names_code(text, text + strlen(text), "");
}

/* The first name that is compared, and that neither the tracepoint nor the kernel has. To be freed.
 */
static char *find_unknown_field(const char *text, const char *format)
{
	static const char *const of_all =
		" comm COMM cpu CPU common_cpu common_comm stacktrace STACKTRACE ";
	bool expects_field = true;

	for (const char *at = text; *at; at = step_over(at)) {
		if (expects_field && is_in_word(*at)) {
			scoped(memory) char *name = xstrndup(at, strcspn(at, " \t\n.=!<>&~)"));
			scoped(memory) char *padded = xformat(" %s ", name);

			if (!has_field(format, name) && !strstr(of_all, padded))
				return take(name);
			expects_field = false;
		}
		expects_field |= starts_with(at, "&&") || starts_with(at, "||");
	}
	return NULL;
}

struct sift_error *filter_explain_refusal(const char *text, const char *format)
{
	scoped(memory) char *unknown = find_unknown_field(text, format);
	struct suggestion suggestion = {.typed = unknown ?: ""};
	scoped(strings) string_vec names = {};
	scoped(out) struct out all = {};

	list_fields(format, &names);
	vec_each(name, &names) {
		suggestion_offer(&suggestion, *name);
		out_printf(&all, " %s", *name);
	}
	if (!unknown)
		return error_usage("the kernel refused the filter '%s'. A tracepoint takes the "
				   "kernel's filter syntax, and this one's fields are:%s",
				   text, out_text(&all));
	return error_usage("the kernel refused the filter '%s', as the tracepoint has no field "
			   "'%s'. %s%s%sIts fields are:%s",
			   text, unknown, suggestion.best ? "Did you mean '" : "",
			   suggestion.best ?: "", suggestion.best ? "'? " : "", out_text(&all));
}

/* At the next comma that no quotes or brackets hold. */
static const char *end_of_part(const char *at)
{
	for (int depth = 0; *at && (*at != ',' || depth > 0); at = step_over(at))
		depth += (strchr("({", *at) != NULL) - (strchr(")}", *at) != NULL);
	return at;
}

static char *join_for_kernel(const string_vec *parts)
{
	scoped(out) struct out text = {};

	if (parts->count == 1)
		return xstrdup(parts->items[0]);
	vec_each(part, parts)
		out_printf(&text, "%s(%s)", text.size ? " && " : "", *part);
	return xstrdup(out_text(&text));
}

static struct sift_error *parse_parts(struct filter *filter, const char *text, const char *format)
{
	scoped(strings) string_vec kernels = {};
	scoped(out) struct out ours = {};

	for (const char *at = text, *end; *at; at = end + (*end == ',')) {
		end = end_of_part(at += strspn(at, " \t\r\n"));
		if (names_code(at, end, format))
			out_printf(&ours, "%s%.*s", ours.size ? ", " : "", (int)(end - at), at);
		else if (end > at)
			vec_push(&kernels, xstrndup(at, (size_t)(end - at)));
	}
	if (kernels.count || !ours.size) {
		vec_push(&filter->clauses,
			 kernels.count ? join_for_kernel(&kernels) : xstrdup(text));
		vec_push(&filter->is_late, false);
	}
	if (!ours.size)
		return NULL;

	struct sift_error *error = parse_clauses(filter, out_text(&ours), NULL);

	/* Another term could be taken for the tracepoint's field of that name. */
	vec_each(term, &filter->terms)
		if (!error && !term_names_code(*term))
			error = error_usage("bad filter: it mixes '%s' with the names of code",
					    (*term)->name);
	if (!error)
		return NULL;

	scoped(error) struct sift_error *cause = error;

	return error_usage("%s\nOn a tracepoint, set sym, dso and stack apart with commas, and put "
			   "their names in quotes: ret < 0, stack == \"main\"",
			   cause->message);
}

struct sift_error *filter_parse_for_tracepoint(struct filter *filter, const char *text,
					       const char *format)
{
	scoped(filter) struct filter parsed = {.text = xstrdup(text)};

	TRY(parse_parts(&parsed, text, format));
	*filter = parsed;
	parsed = (struct filter){};
	return NULL;
}
