#include "report/annotate/annotate.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/annotate/rows.h"
#include "report/views/notes.h"
#include "report/views/summary.h"

/* So many listings are made at once, and then printed in order. */
#define ROUND_FUNCTIONS 64

typedef bool function_test(const struct sampled_function *function, const char *symbol);

struct printed {
	struct out text;
	const char *trouble;
};

struct annotator {
	const struct annotate_options *options;
	struct out *out;
	struct replay replay;
	struct profile profile;
	u32_vec events;
	sampled_function_vec functions;
	function_test *meaning;	      /* how the symbol chose them; NULL if it fits none */
	VEC(struct listing_kit) kits; /* by worker */

	size_t round_start;
	struct printed round[ROUND_FUNCTIONS];
	size_t shown, with_code;
	const char *first_trouble;
};

static void annotator_destroy(struct annotator *annotator)
{
	array_each(each, annotator->round)
		out_destroy(&each->text);
	vec_each(kit, &annotator->kits)
		listing_kit_destroy(kit);
	vec_free(&annotator->kits);
	sampled_functions_destroy(&annotator->functions);
	vec_free(&annotator->events);
	profile_destroy(&annotator->profile);
	replay_destroy(&annotator->replay);
}

static struct listing_request request_of(const struct annotator *annotator)
{
	return (struct listing_request){&annotator->profile, .events = annotator->events.items,
					.event_count = annotator->events.count,
					.options = annotator->options->listing};
}

/* A compiler moves what seldom runs into "NAME.cold", and a library may add "@VERSION". */
static bool is_named(const struct name *function, const char *symbol)
{
	const char *rest =
		starts_with(function->raw, symbol) ? function->raw + strlen(symbol) : NULL;

	return rest && (!*rest || equal(rest, ".cold") || starts_with(rest, ".cold.") ||
			(*rest == '@' && !equal(rest, "@plt")));
}

static bool has_name(const struct sampled_function *function, const char *symbol)
{
	return !symbol || (function->site->function && is_named(function->site->function, symbol));
}

static bool has_symbol(const struct sampled_function *function, const char *symbol)
{
	const struct code_address at = code_address_of(function->site, function->address);
	const struct name *signature = code_signature(at);

	return equal(code_symbol(at) ?: "", symbol) || (signature && equal(signature->raw, symbol));
}

static bool spans(const struct sampled_function *function, uint64_t address)
{
	const struct code bounds = code_bounds(code_address_of(function->site, function->address));

	return address == function->start || address - bounds.start < bounds.size_bytes;
}

static bool has_address(const struct sampled_function *function, const char *symbol)
{
	uint64_t address;

	return starts_with(symbol, "0x") && parse_u64(symbol, &address) && spans(function, address);
}

static bool has_nameless_address(const struct sampled_function *function, const char *symbol)
{
	return !function->site->function && has_address(function, symbol);
}

/* That is how a report shows a sample without a name. */
static bool has_nameless_offset(const struct sampled_function *function, const char *symbol)
{
	uint64_t offset;

	return !function->site->function && starts_with(symbol, "0x") &&
	       parse_u64(symbol, &offset) &&
	       spans(function, code_address_of(function->site, offset).address);
}

static bool has_inlined(const struct sampled_function *function, const char *symbol)
{
	if (function->site->binary->is.kind != BINARY_FILE)
		return false;
	vec_each(spot, &function->spots) {
		const struct inlines *inlines =
			debug_info_inlines(function->site->binary, spot->address, false);

		for (uint32_t i = 0; inlines && i + 1 < inlines->count; i++)
			if (inlines->levels[i].function &&
			    is_named(inlines->levels[i].function, symbol))
				return true;
	}
	return false;
}

/* With a `symbol`, only those of that name, which is quicker than to test them all. */
static void find_functions(const struct annotator *annotator, const char *symbol,
			   bool obeys_selection, sampled_function_vec *functions)
{
	const struct selection *selection = &annotator->replay.recordings.items[0]->selection;
	const struct profile *profile = &annotator->profile;
	scoped(memory) bool *places = xcalloc(profile->places.count, sizeof(*places));
	struct listing_request request = request_of(annotator);

	for (uint32_t i = 0; i < profile->places.count; i++) {
		const struct site *site = profile_site(profile, i);

		places[i] = (!symbol || (site->function && is_named(site->function, symbol))) &&
			    (!obeys_selection || !selection->by_place ||
			     selection_has_place(selection, site->binary, site->function));
	}
	request.places = places;
	sampled_functions_find(functions, &request);
}

/* The first meaning of `symbol` that fits any of the functions; or NULL. */
static function_test *interpret(const sampled_function_vec *functions, const char *symbol)
{
	static function_test *const meanings[] = {
		has_name,    has_symbol, has_nameless_address, has_nameless_offset,
		has_address, has_inlined};

	array_each(meaning, meanings)
		vec_each(function, functions)
			if ((*meaning)(function, symbol))
				return *meaning;
	return NULL;
}

static void choose_functions(struct annotator *annotator)
{
	const struct annotate_options *options = annotator->options;
	sampled_function_vec *functions = &annotator->functions;
	size_t kept = 0;

	find_functions(annotator, options->symbol, true, functions);
	if (!functions->count && options->symbol)
		find_functions(annotator, NULL, true, functions);

	function_test *const meaning = annotator->meaning = interpret(functions, options->symbol);

	vec_each(function, functions) {
		if (meaning && function->percent >= options->percent_limit &&
		    meaning(function, options->symbol))
			functions->items[kept++] = *function;
		else
			vec_free(&function->spots);
	}
	functions->count = kept;
	if (kept && meaning == has_inlined && !options->replay.quiet)
		remark(&options->replay.remarks,
		       "'%s' has samples only where it is inlined, so the functions that it is in "
		       "are listed",
		       options->symbol);
}

/* Events that differ only in their filters would have columns of one name. */
static void tell_events_apart(struct annotator *annotator)
{
	const struct recording *recording = annotator->replay.recordings.items[0];
	struct profile *profile = &annotator->profile;

	vec_each(first, &profile->events) {
		const struct name *name = first->name;
		struct profile_event *const end = profile->events.items + profile->events.count;
		size_t count = 0, next = 0;

		for (const struct profile_event *event = first; event < end; event++)
			count += event->name == name;
		for (struct profile_event *event = first; count > 1 && event < end; event++) {
			const char *filter = NULL;
			size_t seen = 0;

			if (event->name != name)
				continue;
			vec_each(recorded, &recording->meta->events)
				if (equal((*recorded)->name, name->raw) && seen++ == next)
					filter = recording->ledger->accounts
							 .items[(*recorded)->index]
							 .filter;
			next++;
			event->name =
				filter ? names_format(profile->names, "%s #%zu (%s)", name->raw,
						      next, filter)
				       : names_format(profile->names, "%s #%zu", name->raw, next);
		}
	}
}

static struct sift_error *explain_no_function(const struct annotator *annotator)
{
	const struct annotate_options *options = annotator->options;
	scoped(sampled_functions) sampled_function_vec all = {};
	struct suggestion suggestion = {.typed = options->symbol};
	const char *containing = NULL;

	if (annotator->meaning)
		return error_new("no such function has %g%% of the samples. Lower --percent-limit",
				 options->percent_limit);
	find_functions(annotator, NULL, !options->symbol, &all);
	if (options->symbol && interpret(&all, options->symbol))
		return error_new(
			"'%s' has samples, but the selection leaves them out. Check -S and -d",
			options->symbol);
	if (!all.count || !options->symbol)
		return error_new(
			"no sample is in a known function. Record for longer, or check the "
			"filter and the selection");
	vec_each(function, &all) {
		const struct name *name = function->site->function;

		if (name)
			suggestion_offer(&suggestion, name->raw);
		if (name && !containing && strstr(name->raw, options->symbol))
			containing = name->raw;
	}
	if (containing || suggestion.best)
		return error_new("no sample is in a function called '%s'. Did you mean '%s'?",
				 options->symbol, containing ?: suggestion.best);
	return error_new(
		"no sample is in a function called '%s'. 'perfsift report --sort sym' lists "
		"those that have some",
		options->symbol);
}

static void write_listing(void *context, size_t index, uint32_t worker)
{
	struct annotator *annotator = context;
	const struct annotate_options *options = annotator->options;
	const struct sampled_function *function =
		&annotator->functions.items[annotator->round_start + index];
	struct printed *printed = &annotator->round[index];
	struct listing_request request = request_of(annotator);
	scoped(listing) struct listing listing = {};

	request.kit = &annotator->kits.items[worker];
	/* A listing would inflate the debug info alone. */
	debug_info_line(function->site->binary, function->start);
	listing_fill(&listing, function, &request);
	printed->trouble = listing.trouble;
	printed->text.size = 0;
	printed->text.colour = annotator->out->colour;
	if (options->json)
		listing_print_json(&listing, &options->style, &(struct json){&printed->text});
	else
		listing_print(&listing, &options->style, &printed->text);
}

static void print_listings(struct annotator *annotator)
{
	const struct annotate_options *options = annotator->options;
	struct out *out = annotator->out;

	vec_extend(&annotator->kits, crew_size(annotator->profile.crew));
	while (annotator->round_start < annotator->functions.count && !out->errnum) {
		const size_t count =
			MIN(annotator->functions.count - annotator->round_start, ROUND_FUNCTIONS);

		crew_each(annotator->profile.crew, count, write_listing, annotator);
		annotator->round_start += count;
		for (struct printed *printed = annotator->round; printed < annotator->round + count;
		     printed++) {
			annotator->with_code += !printed->trouble;
			annotator->first_trouble = annotator->first_trouble ?: printed->trouble;
			if (printed->trouble && options->skips_missing)
				continue;
			if (annotator->shown++)
				out_char(out, options->json ? ',' : '\n');
			out_pass_on(out, printed->text.data, printed->text.size);
		}
	}
}

static void print_json(struct annotator *annotator, struct recordings recordings)
{
	struct json json = {annotator->out, false};
	bool is_complete = true;

	vec_each(recording, &recordings)
		is_complete &= (*recording)->is_complete;
	json_object(&json, NULL);
	json_bool(&json, "complete", is_complete);
	summary_print_verdicts_json(recordings, &json);
	json_array(&json, "events");
	vec_each(index, &annotator->events) {
		const struct profile_event *event = &annotator->profile.events.items[*index];

		json_object(&json, NULL);
		json_string(&json, "name", event->name->raw);
		json_u64(&json, "samples", event->total.samples);
		json_u64(&json, "period", event->total.period);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_array(&json, "functions");
	print_listings(annotator);
	json_end_array(&json);
	json_end_object(&json);
	json_end_line(&json);
}

static struct sift_error *judge(const struct annotator *annotator)
{
	if (!annotator->functions.count)
		return explain_no_function(annotator);
	if (annotator->with_code || annotator->out->errnum || annotator->options->skips_missing)
		return NULL;

	const struct site *site = annotator->functions.items->site;

	return error_new("can't disassemble %s in %s: %s",
			 site->function ? site->function->raw : "the code",
			 site->binary->short_name->raw, annotator->first_trouble);
}

struct sift_error *annotate_run(const struct annotate_options *options,
				const struct workshop *workshop, struct out *out)
{
	const struct profile_plan plan = {.grain = GRAIN_FUNCTION,
					  .instructions = INSTRUCTIONS_SAMPLED};
	struct consumer consumer = {.work = profile_work, .needs_symbols = true, .only_adds = true};
	scoped(annotator) struct annotator annotator = {options, out};
	const struct remarks *remarks = &options->replay.remarks;

	profile_open(&annotator.profile, &plan, binaries_names(workshop->binaries), workshop->crew);
	consumer.context = &annotator.profile;
	TRY(replay_open(&annotator.replay, workshop, &options->replay, &consumer));
	TRY(replay_run(&annotator.replay));

	const struct recordings recordings = replay_recordings(&annotator.replay);
	scoped(gaps) struct gaps gaps = replay_gaps(&annotator.replay);

	profile_finish(&annotator.profile, recordings, &gaps);
	for (uint32_t i = 0; i < annotator.profile.events.count; i++)
		if (annotator.profile.events.items[i].total.samples)
			vec_push(&annotator.events, i);
	choose_functions(&annotator);
	if (!options->json)
		tell_events_apart(&annotator);
	if (options->json) {
		print_json(&annotator, recordings);
	} else {
		if (!options->replay.quiet && annotator.functions.count) {
			summary_print_verdicts(recordings, "# ", out);
			out_char(out, '\n');
		}
		print_listings(&annotator);
	}
	out_flush(out);
	if (!options->replay.quiet) {
		notes_on_recordings(recordings, remarks);
		notes_on_gaps(recordings, &gaps, remarks);
	}

	scoped(error) struct sift_error *failure = judge(&annotator);
	struct sift_error *damage = replay_damage(&annotator.replay);

	if (damage && failure)
		remark(remarks, "%s", failure->message);
	return damage ?: take(failure);
}
