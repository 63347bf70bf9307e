#include "report/profile/lens.h"

#include "base/cleanup.h"

struct sift_error *lens_compile(regex_t **regex, const char *text, const char *option)
{
	scoped(memory) regex_t *compiled = xnew(regex_t);
	const int trouble = regcomp(compiled, text, REG_EXTENDED | REG_NOSUB);
	char why[128];

	if (trouble) {
		regerror(trouble, compiled, why, sizeof(why));
		return error_usage("%s takes a regular expression, not '%s': %s", option, text,
				   why);
	}
	*regex = take(compiled);
	return NULL;
}

void lens_forget_facets(struct lens *lens)
{
	vec_each(facet, &lens->facets) {
		free(facet->field);
		free(facet->event);
	}
	lens->facets.count = 0;
}

void lens_destroy(struct lens *lens)
{
	regex_t *const regexes[] = {lens->parent, lens->last_callee};

	array_each(regex, regexes) {
		if (*regex)
			regfree(*regex);
		free(*regex);
	}
	lens_forget_facets(lens);
	vec_free(&lens->facets);
}

uint32_t lens_parts(const struct lens *lens, const struct hit *hit)
{
	return lens->mode == LENS_BRANCHES ? hit->sample.branch_count : 1;
}

static bool fits(const regex_t *regex, struct table *known, const struct name *function)
{
	if (!regex || !function)
		return false;
	if (table_get(known, function->id) == TABLE_NONE)
		table_add(known, function->id, regexec(regex, function->raw, 0, NULL, 0) == 0);
	return table_get(known, function->id);
}

static const struct name *function_of(const struct frame *frame, const struct hit *hit)
{
	struct location room;

	return frame_locate(frame, &hit->context, &room)->function;
}

/* Returns the parent. */
static const struct name *look_at_stack(struct lens_view *view, const struct hit *hit)
{
	const struct lens *lens = view->lens;
	const struct stack *stack = hit_stack(hit);
	const struct name *parent = NULL;

	view->truncated = stack->truncated;
	vec_each(frame, &stack->frames) {
		const struct name *function = function_of(frame, hit);

		if (!parent && fits(lens->parent, &view->parents, function))
			parent = function;
		if (fits(lens->last_callee, &view->last_callees, function)) {
			view->frames.count = 0;
			view->own = *frame;
		}
		if (function || !lens->hides_unresolved)
			vec_push(&view->frames, *frame);
	}
	return parent;
}

static const struct name *name_facets(struct lens_view *view, struct facet_subject subject)
{
	view->text.size = 0;
	vec_each(facet, &view->lens->facets) {
		subject.facet = facet;
		view->cell.size = 0;
		facet->print(&view->cell, &subject);
		out_safe(&view->text, out_text(&view->cell), view->cell.size);
		out_char(&view->text, '\n');
	}
	return view->text.size ? names_intern(view->names, out_text(&view->text)) : NULL;
}

bool lens_look(struct lens_view *view, const struct hit *hit, uint32_t part, bool with_stack)
{
	const struct lens *lens = view->lens;
	struct facet_subject subject = {hit};

	view->own = hit_frame(hit);
	view->period = lens->mode == LENS_MEMORY ? hit->sample.weight ?: 1 : hit->period;
	view->frames.count = 0;
	view->truncated = false;
	if (lens->mode == LENS_BRANCHES) {
		subject.branch = &hit->sample.branches[part];
		view->own = (struct frame){
			subject.branch->to, NULL,
			context_locate_anywhere(&hit->context, subject.branch->to).is_kernel
				? MODE_KERNEL
				: MODE_USER};
		view->period = 1;
	} else if ((with_stack || lens->parent || lens->last_callee) &&
		   hit->event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN) {
		subject.parent = look_at_stack(view, hit);
		view->frames.count = with_stack ? view->frames.count : 0;
	}
	if (lens->hides_unresolved &&
	    (!function_of(&view->own, hit) ||
	     (subject.branch &&
	      !context_locate_anywhere(&hit->context, subject.branch->from).function)))
		return false;
	view->is_chosen = hit->is_chosen_task && (subject.parent || !lens->needs_parent) &&
			  (!lens->has_socket || hit_socket(hit) == (int64_t)lens->socket);
	view->facets = view->is_chosen ? name_facets(view, subject) : NULL;
	return true;
}

void lens_view_destroy(struct lens_view *view)
{
	vec_free(&view->frames);
	table_destroy(&view->parents);
	table_destroy(&view->last_callees);
	out_destroy(&view->text);
	out_destroy(&view->cell);
}
