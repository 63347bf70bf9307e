#include "replay/judge.h"

#include "base/cleanup.h"
#include "replay/spelling.h"

/* Some patterns, by their numbers. Mostly there are none. */
struct matches {
	uint32_t first, count;
};

/* What matches an address: its symbol, and for `stack` the calls that are inlined there. */
struct judged_address {
	const struct binary *binary;
	uint64_t address;
	enum term_kind kind;
	struct matches matches;
};

struct judge {
	const struct filter *filter;
	struct findings findings;
	struct worker worker; /* of its own, as a view's would hand on what its options left out */

	u32_vec patterns; /* what all the matches point into */
	VEC(struct matches) names;
	struct table names_by_key;
	VEC(struct judged_address) addresses;
	struct table addresses_by_hash;

	/* Of the sample at hand. */
	bool *matched;		      /* by pattern */
	uint32_t open_kinds[DOUBTS];  /* KIND_BIT of each term that may have missed a name so */
	const struct binary *missing; /* behind DOUBT_NO_FILE */
	const struct binary *last_told;
};

struct judge *judge_new(const struct filter *filter)
{
	struct judge *judge = xnew(struct judge);

	judge->filter = filter;
	judge->worker.stack = (struct stack){
		.max_stack = MAX_STACK_FRAMES, .needs_ends = true, .needs_gaps = true};
	judge->matched = xcalloc(filter->patterns.count + 1, sizeof(*judge->matched));
	resolver_open(&judge->worker.resolver);
	return judge;
}

static struct matches try_patterns(struct judge *judge, enum term_kind kind,
				   const struct spellings *name)
{
	const struct filter *filter = judge->filter;
	const uint32_t first = (uint32_t)judge->patterns.count;

	for (uint32_t i = 0; i < filter->patterns.count; i++)
		if (filter->patterns.items[i].is_late &&
		    filter->patterns.items[i].term->kind == kind &&
		    findings_try(&judge->findings, filter, i, name))
			vec_push(&judge->patterns, i);
	return (struct matches){first, (uint32_t)judge->patterns.count - first};
}

/* `name` is a command, or a function's linkage. It and `binary` are NULL for what has no name. */
static struct matches try_name(struct judge *judge, enum term_kind kind, const struct name *name,
			       const struct binary *binary)
{
	scoped(arena) struct arena arena = {};
	struct spellings spellings = {{UNKNOWN_NAME}};

	if (binary)
		spellings = spell_binary(binary, &arena);
	else if (name && kind == TERM_COMM)
		spellings.as[SPELLING_USUAL] =
			arena_strndup(&arena, name->raw, strnlen(name->raw, COMM_MAX_LENGTH));
	else if (name)
		spellings = spell_function(name->raw, &arena);
	return try_patterns(judge, kind, &spellings);
}

static struct matches matches_of_name(struct judge *judge, enum term_kind kind,
				      const struct name *name, const struct binary *binary)
{
	const uint64_t key = (uint64_t)kind << 32 | (binary ? binary->index
						     : name ? name->id
							    : UINT32_MAX);
	const uint32_t known = table_get(&judge->names_by_key, key);

	if (likely(known != TABLE_NONE))
		return judge->names.items[known];

	const struct matches matches = try_name(judge, kind, name, binary);

	table_add(&judge->names_by_key, key, (uint32_t)judge->names.count);
	vec_push(&judge->names, matches);
	return matches;
}

static struct matches matches_of_symbol(struct judge *judge, enum term_kind kind,
					const struct context *context,
					const struct location *location)
{
	const struct code_point point = {location->offset,     context->time,
					 context->received_ns, context->scene->pid,
					 location->is_return,  .wants_linkage = true};

	return matches_of_name(judge, kind, binary_match(location->binary, &point).linkage, NULL);
}

static struct matches unite(struct judge *judge, struct matches a, struct matches b)
{
	const struct matches both = {(uint32_t)judge->patterns.count, a.count + b.count};

	if (!a.count || !b.count)
		return a.count ? a : b;
	for (uint32_t i = 0; i < both.count; i++) {
		const uint32_t pattern =
			judge->patterns.items[i < a.count ? a.first + i : b.first + i - a.count];

		vec_push(&judge->patterns, pattern);
	}
	return both;
}

static struct matches add_inlined(struct judge *judge, const struct location *location,
				  struct matches matches)
{
	const struct binary *binary = location->binary;
	const struct inlines *inlines =
		binary->is.kind <= BINARY_VDSO && debug_info_may_exist(binary)
			? debug_info_inlines(binary, location->address - location->is_return, false)
			: NULL;

	for (uint32_t i = 0; inlines && i < inlines->count; i++) {
		const char *linkage = inlines->levels[i].linkage;
		const struct name *name =
			linkage ? names_intern(binaries_names(binary->owner), linkage) : NULL;

		if (name)
			matches = unite(judge, matches,
					matches_of_name(judge, TERM_STACK, name, NULL));
	}
	return matches;
}

/* Of a location that has a function. */
static struct matches matches_of_location(struct judge *judge, enum term_kind kind,
					  const struct context *context,
					  const struct location *location)
{
	/* An address of a JIT means other code in another process, or at another time. */
	if (location->binary->is.kind == BINARY_JIT)
		return matches_of_symbol(judge, kind, context, location);

	const uint64_t address = location->address - location->is_return;
	const uint64_t hash = hash_mix(location->binary->index, address);
	struct table_walk walk;

	for (uint32_t i = table_first(&judge->addresses_by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&judge->addresses_by_hash, &walk)) {
		const struct judged_address *known = &judge->addresses.items[i];

		if (known->binary == location->binary && known->address == address &&
		    known->kind == kind)
			return known->matches;
	}

	struct matches matches = matches_of_symbol(judge, kind, context, location);

	if (kind == TERM_STACK)
		matches = add_inlined(judge, location, matches);
	table_add(&judge->addresses_by_hash, hash, (uint32_t)judge->addresses.count);
	vec_push(&judge->addresses,
		 (struct judged_address){location->binary, address, kind, matches});
	return matches;
}

static void mark(struct judge *judge, struct matches matches)
{
	for (uint32_t i = 0; i < matches.count; i++)
		judge->matched[judge->patterns.items[matches.first + i]] = true;
}

static void mark_function(struct judge *judge, enum term_kind kind, const struct context *context,
			  const struct location *location)
{
	mark(judge, location->function ? matches_of_location(judge, kind, context, location)
				       : matches_of_name(judge, kind, NULL, NULL));
}

/* `binary` has code without a name, or ends a stack early. It may be NULL. */
static void doubt_in(struct judge *judge, const struct binary *binary, enum doubt doubt,
		     uint32_t kinds)
{
	if (binary && binary->is.kind == BINARY_JIT && doubt == DOUBT_NO_NAME) {
		doubt = DOUBT_UNLISTED;
	} else if (binary && binary->is.kind < BINARY_VDSO && binary_lacks_file(binary)) {
		doubt = DOUBT_NO_FILE;
		judge->missing = binary;
	}
	judge->open_kinds[doubt] |= kinds & judge->filter->late_kinds;
}

static void look_at_own(struct judge *judge, const struct context *context,
			const struct location *own)
{
	const uint32_t kinds = judge->filter->late_kinds;

	if (kinds & KIND_BIT(TERM_SYM))
		mark_function(judge, TERM_SYM, context, own);
	if (kinds & KIND_BIT(TERM_DSO))
		mark(judge, matches_of_name(judge, TERM_DSO, NULL, own->binary));
	if (kinds & KIND_BIT(TERM_STACK))
		mark_function(judge, TERM_STACK, context, own);
	if (!own->function && kinds & (KIND_BIT(TERM_SYM) | KIND_BIT(TERM_STACK)))
		doubt_in(judge, own->binary, DOUBT_NO_NAME,
			 KIND_BIT(TERM_SYM) | KIND_BIT(TERM_STACK));
	if (!own->binary)
		doubt_in(judge, NULL, DOUBT_NO_NAME, KIND_BIT(TERM_DSO));
}

/*
 * Nearly every stack starts in a stripped C library, and a chain may end in a few addresses that
 * are no code. A note about those would be a note about every sample.
 */
static bool may_hide_a_name(const struct context *context, const struct location *location)
{
	if (!location->binary)
		return location->is_kernel;
	return location->binary->is.kind != BINARY_DATA &&
	       binary_start_code(location->binary, context->scene->pid) != START_CODE_C_LIBRARY;
}

/* The recorder may have asked for half a stack, and the other half of a deferred one may be lost.
 */
static bool lacks_a_half(const struct hit *hit)
{
	const struct sample *sample = &hit->sample;
	const struct perf_event_attr *attr = sample->decoded_for;

	if (attr->exclude_callchain_kernel && record_mode(hit->header) == MODE_KERNEL)
		return true;
	return !(attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	       (attr->exclude_callchain_user ||
		(sample->callchain_count &&
		 sample->callchain[sample->callchain_count - 1] == PERF_CONTEXT_USER));
}

static void look_at_stack(struct judge *judge, const struct hit *hit, const struct context *context,
			  const struct stack *stack)
{
	vec_each(frame, &stack->frames) {
		const struct location *location = &frame_resolve(frame, context)->location;

		mark_function(judge, TERM_STACK, context, location);
		if (!location->function && may_hide_a_name(context, location))
			doubt_in(judge, location->binary, DOUBT_NO_NAME, KIND_BIT(TERM_STACK));
	}
	if (stack->end != STACK_WHOLE || lacks_a_half(hit))
		doubt_in(judge, stack->ends_in, DOUBT_CUT_STACK, KIND_BIT(TERM_STACK));
	if (stack->has_gaps)
		doubt_in(judge, NULL, DOUBT_SKIPPED_CALLER, KIND_BIT(TERM_STACK));
}

static const struct stack *walk(struct judge *judge, struct hit hit)
{
	hit.worker = &judge->worker;
	hit.context.resolver = &judge->worker.resolver;
	return hit_stack(&hit);
}

/* Fills in what is of the sample at hand. */
static void look_at(struct judge *judge, const struct hit *hit)
{
	const uint32_t kinds = judge->filter->late_kinds;
	struct context context = hit->context;

	context.resolver = &judge->worker.resolver;
	memset(judge->matched, 0, judge->filter->patterns.count * sizeof(*judge->matched));
	memset(judge->open_kinds, 0, sizeof(judge->open_kinds));
	if (kinds & KIND_BIT(TERM_COMM))
		mark(judge, matches_of_name(judge, TERM_COMM, context.scene->comm, NULL));
	if (kinds & ~KIND_BIT(TERM_COMM)) {
		struct location own;

		/* `dso` alone needs no symbols. */
		if (kinds & (KIND_BIT(TERM_SYM) | KIND_BIT(TERM_STACK)))
			own = context_locate(&context, record_mode(hit->header), hit->sample.ip);
		else
			context_map(&context, record_mode(hit->header), hit->sample.ip, false,
				    &own);
		look_at_own(judge, &context, &own);
	}
	if (kinds & KIND_BIT(TERM_STACK))
		look_at_stack(judge, hit, &context, walk(judge, *hit));
}

/* `open_kinds` is as for filter_judge_late(). */
static uint32_t decide(const struct judge *judge, const struct hit *hit, uint32_t open_kinds)
{
	const struct filter *filter = judge->filter;
	const struct scene *scene = hit->context.scene;
	struct filter_task task = {scene->comm->raw, .cgroup = hit->sample.cgroup};

	if (filter->cgroups.count)
		task.cgroup = scene->cgroup ? filter_cgroup(filter, scene->cgroup->raw) : 0;
	return filter_judge_late(filter, &hit->sample, &task, judge->matched, open_kinds);
}

/* The first that can turn the verdict, with those before it; or DOUBTS. */
static enum doubt decisive_doubt(const struct judge *judge, const struct hit *hit)
{
	uint32_t open_kinds = 0;
	enum doubt doubt = 0;

	for (; doubt < DOUBTS; doubt++) {
		if (!(judge->open_kinds[doubt] & ~open_kinds))
			continue;
		open_kinds |= judge->open_kinds[doubt];
		if (decide(judge, hit, open_kinds) == FILTER_UNDECIDED)
			break;
	}
	return doubt;
}

static void count_doubt(struct judge *judge, enum doubt doubt, bool is_kept)
{
	judge->findings.doubtful[doubt].kept += is_kept;
	judge->findings.doubtful[doubt].dropped += !is_kept;
	if (doubt != DOUBT_NO_FILE || judge->missing == judge->last_told)
		return;

	scoped(memory) char *missing =
		xformat("%s: %s", judge->missing->is.path->raw, binary_explain(judge->missing));

	findings_offer_missing(&judge->findings, missing);
	judge->last_told = judge->missing;
}

uint32_t judge_hit(struct judge *judge, const struct hit *hit, bool is_live)
{
	look_at(judge, hit);

	const enum doubt doubt = decisive_doubt(judge, hit);
	const bool is_put_off = is_live && doubt == DOUBT_UNLISTED;
	const uint32_t clause = is_put_off ? FILTER_UNDECIDED : decide(judge, hit, 0);

	if (doubt != DOUBTS)
		count_doubt(judge, doubt, is_put_off || clause == FILTER_KEPT);
	return clause;
}

uint32_t judge_hit_again(struct judge *judge, const struct hit *hit)
{
	look_at(judge, hit);
	return decide(judge, hit, 0);
}

const struct findings *judge_findings(const struct judge *judge)
{
	return &judge->findings;
}

void judge_free(struct judge *judge)
{
	if (!judge)
		return;
	findings_destroy(&judge->findings);
	worker_destroy(&judge->worker);
	vec_free(&judge->patterns);
	vec_free(&judge->names);
	table_destroy(&judge->names_by_key);
	vec_free(&judge->addresses);
	table_destroy(&judge->addresses_by_hash);
	free(judge->matched);
	free(judge);
}
