#include "report/views/table/layout.h"

#include "base/cleanup.h"
#include "base/text.h"

#define DEFAULT_PARENT "^sys_|^do_page_fault"

static const char *const figure_names[TABLE_FIGURES] = {
	[TABLE_KEY] = "",
	[TABLE_CHILDREN] = "overhead_children",
	[TABLE_SELF] = "overhead",
	[TABLE_KERNEL] = "overhead_sys",
	[TABLE_USER] = "overhead_us",
	[TABLE_SAMPLES] = "sample",
	[TABLE_PERIOD] = "period",
};

struct layout_parser {
	struct table_layout *layout;
	const struct layout_request *request;
	const struct recording *recording;
};

/* Takes the facet's texts. One that is named twice is made once. */
static const struct sort_key *make_key(struct table_layout *layout, struct sort_key like,
				       struct facet facet)
{
	vec_each(known, &layout->made) {
		const struct facet *other = &layout->lens.facets.items[(*known)->slot];

		if (equal((*known)->name, like.name) && other->is_raw == facet.is_raw &&
		    equal(other->event ?: "", facet.event ?: "")) {
			free(facet.field);
			free(facet.event);
			return *known;
		}
	}
	like.slot = (uint32_t)layout->lens.facets.count;
	facet.print = like.facet;
	vec_push(&layout->lens.facets, facet);
	vec_push(&layout->made, memcpy(xnew(struct sort_key), &like, sizeof(like)));
	return vec_last(&layout->made);
}

static void add_field(table_field_vec *fields, struct table_field field)
{
	vec_each(known, fields)
		if (known->figure == field.figure && known->key == field.key)
			return;
	vec_push(fields, field);
}

static void add_tracepoint_field(struct table_layout *layout, table_field_vec *fields,
				 const char *event, const char *name, bool is_raw)
{
	char *field = xstrdup(name);
	const struct sort_key like = {field, NULL, field, DETAIL_FACETS,
				      .facet = facet_print_field};

	add_field(fields,
		  (struct table_field){
			  .key = make_key(layout, like,
					  (struct facet){NULL, field, event ? xstrdup(event) : NULL,
							 is_raw})});
}

static struct tracepoints *open_formats(const struct recording *recording)
{
	/* No worker runs meanwhile. */
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	return tracepoints_open(&recording->tracing_data, &lock);
}

/* Of the tracepoint of this name, or with NULL, of all. */
static void list_fields(const struct recording *recording, const char *tracepoint,
			string_vec *names)
{
	struct tracepoints *formats = open_formats(recording);

	vec_each(event, &recording->meta->events)
		if (!tracepoint || tracepoints_is_called(formats, *event, tracepoint))
			tracepoints_list_fields(formats, *event, names);
	tracepoints_close(formats);
}

/* "[EVENT.]FIELD[/raw]" */
static void add_of_tracepoint(const struct layout_parser *parser, table_field_vec *fields,
			      char *word)
{
	const bool is_raw = parser->request->raw_trace || ends_with(word, "/raw");
	const char *event = strchr(word, '.') ? strsep(&word, ".") : NULL;
	scoped(strings) string_vec names = {};

	word[strlen(word) - (ends_with(word, "/raw") ? strlen("/raw") : 0)] = '\0';
	if (!equal(word, "*") && !equal(word, "trace_fields"))
		vec_push(&names, xstrdup(word));
	else if (parser->recording)
		list_fields(parser->recording, event, &names);
	vec_each(name, &names)
		add_tracepoint_field(parser->layout, fields, event, *name, is_raw);
	if (!names.count)
		add_field(fields,
			  (struct table_field){.key = make_key(parser->layout,
							       *sort_key_find(facet_keys, "trace"),
							       (struct facet){.is_raw = is_raw})});
}

static void add_word(const struct layout_parser *parser, table_field_vec *fields, char *word)
{
	const struct sort_key *key = sort_key_find(sort_keys, word),
			      *facet = sort_key_find(facet_keys, word);

	for (enum table_figure figure = TABLE_CHILDREN; figure < TABLE_FIGURES; figure++) {
		if (equal(word, figure_names[figure])) {
			add_field(fields, (struct table_field){figure});
			return;
		}
	}
	if (key && key->details & DETAIL_TIME && parser->request->times_in_ns)
		key = &time_key_in_ns;
	if (facet)
		key = make_key(parser->layout, *facet,
			       (struct facet){.is_raw = parser->request->raw_trace});
	if (key)
		add_field(fields, (struct table_field){.key = key});
	else
		add_of_tracepoint(parser, fields, word);
}

/* Keys in braces are one level of a hierarchy. */
static void add_list(const struct layout_parser *parser, table_field_vec *fields, const char *list)
{
	scoped(strings) string_vec words = {};
	bool is_in_braces = false;

	split(list, ", ", &words);
	vec_each(word, &words) {
		const bool opens = **word == '{', closes = ends_with(*word, "}");
		const size_t before = fields->count;

		(*word)[strlen(*word) - closes] = '\0';
		if ((*word)[opens])
			add_word(parser, fields, *word + opens);
		for (size_t i = before; i < fields->count; i++)
			fields->items[i].joins_previous = is_in_braces;
		is_in_braces = (is_in_braces || opens) && !closes;
	}
}

static void forget_keys(struct table_layout *layout)
{
	vec_each(key, &layout->made)
		free(*key);
	lens_forget_facets(&layout->lens);
	layout->made.count = layout->fields.count = layout->order.count = 0;
}

static const char *default_sort(const struct table_layout *layout,
				const struct layout_request *request)
{
	if (layout->lens.mode == LENS_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	return layout->lens.mode == LENS_MEMORY
		       ? "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"
			 "local_ins_lat,local_p_stage_cyc"
		       : request->default_sort;
}

/* A list that starts with + adds to the default. Any other -F has all the columns, and the order.
 */
struct sift_error *layout_parse(struct table_layout *layout, sort_key_vec *keys,
				const struct layout_request *request,
				const struct recording *recording)
{
	const struct layout_parser parser = {layout, request, recording};
	const char *sort = request->sort ?: "", *fields = request->fields ?: "+";
	scoped(memory) table_field_vec sorted = {};

	forget_keys(layout);
	keys->count = 0;
	layout->is_strict = *fields != '+';
	add_list(&parser, &layout->fields, fields + !layout->is_strict);
	if (*sort == '+' || (!request->sort && !layout->is_strict))
		add_list(&parser, &sorted, default_sort(layout, request));
	add_list(&parser, &sorted, sort + (*sort == '+'));
	if (layout->lens.needs_parent || request->shows_parent)
		add_list(&parser, &sorted, "parent");
	vec_each(field, &sorted) {
		add_field(&layout->fields, *field);
		if (layout->is_strict)
			add_field(&layout->order, *field);
	}
	vec_each(field, &layout->fields) {
		if (layout->is_strict)
			add_field(&layout->order, *field);
		if (field->key)
			vec_push(keys, field->key);
		if (field->key && field->key->sample_type == PERF_SAMPLE_BRANCH_STACK)
			layout->lens.mode = LENS_BRANCHES;
		if (field->key && equal(field->key->name, "parent") && !layout->lens.parent)
			TRY(lens_compile(&layout->lens.parent, DEFAULT_PARENT, "-p"));
	}
	return keys->count ? NULL : error_usage("--sort or --fields needs a key, such as sym");
}

static struct sift_error *no_such_key(const char *word, struct recordings recordings)
{
	const struct sort_key *const tables[] = {sort_keys, facet_keys};
	scoped(strings) string_vec fields = {};
	scoped(out) struct out known = {};

	array_each(table, tables)
		for (const struct sort_key *key = *table; key->name; key++)
			out_printf(&known, " %s", key->name);
	vec_each(recording, &recordings)
		list_fields(*recording, NULL, &fields);
	vec_each(field, &fields)
		out_printf(&known, "%s %s",
			   field == fields.items ? "\nThe fields of its tracepoints are:" : "",
			   *field);
	return error_usage("there is no sort key '%s'. They are:%s", word, out_text(&known));
}

struct sift_error *layout_check_keys(const char *list)
{
	scoped(memory) sort_key_vec keys = {};
	struct table_layout layout = {};
	struct sift_error *error =
		layout_parse(&layout, &keys, &(struct layout_request){.default_sort = list}, NULL);

	vec_each(facet, &layout.lens.facets)
		if (facet->field && !error)
			error = error_usage("there is no sort key '%s'", facet->field);
	layout_destroy(&layout);
	return error;
}

struct sift_error *layout_check_spelling(const struct table_layout *layout)
{
	vec_each(facet, &layout->lens.facets) {
		struct suggestion suggestion = {.typed = facet->field};

		for (const struct sort_key *key = sort_keys; facet->field && key->name; key++)
			suggestion_offer(&suggestion, key->name);
		if (suggestion.best)
			return no_such_key(facet->field, (struct recordings){});
	}
	return NULL;
}

static bool has_field(struct recordings recordings, const struct facet *facet)
{
	bool found = false;

	vec_each(recording, &recordings) {
		struct tracepoints *formats = open_formats(*recording);

		vec_each(event, &(*recording)->meta->events)
			found |= (!facet->event ||
				  tracepoints_is_called(formats, *event, facet->event)) &&
				 tracepoints_have_field(formats, *event, facet->field);
		tracepoints_close(formats);
	}
	return found;
}

static struct sift_error *check_needs(uint64_t recorded, uint64_t needed, const char *by)
{
	static const struct {
		uint64_t sample_type;
		const char *what, *option;
	} remedies[] = {
		{PERF_SAMPLE_BRANCH_STACK, "branches", "-b"},
		{PERF_SAMPLE_WEIGHT, "weights", "-W"},
		{PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR, "data addresses", "-d"},
		{PERF_SAMPLE_CPU, "CPUs", "--sample-cpu"},
		{PERF_SAMPLE_CALLCHAIN, "call chains", "-g"},
		{PERF_SAMPLE_RAW, "tracepoints", "-e and a tracepoint"},
		{PERF_SAMPLE_PHYS_ADDR, "physical addresses", "--phys-data"},
		{PERF_SAMPLE_DATA_PAGE_SIZE, "page sizes", "--data-page-size"},
		{PERF_SAMPLE_CODE_PAGE_SIZE, "page sizes", "--code-page-size"},
	};

	array_each(remedy, remedies)
		if (needed & remedy->sample_type && !(needed & recorded))
			return error_new("the recording has no %s, which %s needs. Record with %s",
					 remedy->what, by, remedy->option);
	return NULL;
}

struct sift_error *layout_check(const struct table_layout *layout, struct recordings recordings)
{
	const struct lens *lens = &layout->lens;
	uint64_t recorded = 0;

	vec_each(recording, &recordings)
		vec_each(event, &(*recording)->meta->events)
			recorded |= event_is_dummy(*event) ? 0 : (*event)->attr.is.sample_type;
	TRY(check_needs(recorded, lens->mode == LENS_BRANCHES ? PERF_SAMPLE_BRANCH_STACK : 0,
			"branch mode"));
	TRY(check_needs(recorded, lens->mode == LENS_MEMORY ? PERF_SAMPLE_DATA_SRC : 0,
			"--mem-mode"));
	TRY(check_needs(recorded, lens->has_socket ? PERF_SAMPLE_CPU : 0, "--socket-filter"));
	TRY(check_needs(recorded, lens->last_callee ? PERF_SAMPLE_CALLCHAIN : 0,
			"--ignore-callees"));
	vec_each(key, &layout->made) {
		const struct facet *facet = &lens->facets.items[(*key)->slot];
		scoped(memory) char *by = xformat("the key '%s'", (*key)->name);

		TRY(check_needs(recorded, (*key)->sample_type, by));
		if (facet->field && !has_field(recordings, facet))
			return no_such_key(facet->field, recordings);
	}
	return NULL;
}

bool layout_has_figure(const struct table_layout *layout, enum table_figure figure)
{
	vec_each(field, &layout->fields)
		if (field->figure == figure)
			return true;
	return false;
}

bool layout_is_plain(const struct table_layout *layout)
{
	vec_each(field, &layout->fields)
		if (field->figure > TABLE_SELF)
			return false;
	return !layout->is_strict && !layout->is_hierarchy && !layout->widths.count &&
	       !layout->ranking_event && lens_is_clear(&layout->lens);
}

void layout_destroy(struct table_layout *layout)
{
	forget_keys(layout);
	lens_destroy(&layout->lens);
	vec_free(&layout->made);
	vec_free(&layout->fields);
	vec_free(&layout->order);
	vec_free(&layout->widths);
}
