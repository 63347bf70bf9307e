/* From a profile's buckets to the functions that they are in. */
#include "base/cleanup.h"
#include "report/annotate/rows.h"
#include "symbols/match.h"

#define NOT_LOOKED_AT 0
#define IN_NO_FUNCTION UINT32_MAX

struct finder {
	const struct listing_request *request;
	sampled_function_vec *functions;
	struct table by_start;
};

struct code_address code_address_of(const struct site *site, uint64_t address)
{
	return (struct code_address){
		site->binary, site->function ? address : binary_address(site->binary, address),
		site->code_tag};
}

double heat_of(const struct profile_event *event, struct tally tally)
{
	return event->total.period ? (double)tally.period / (double)event->total.period *
					     (double)event->total.samples
				   : (double)tally.samples;
}

static bool may_have_code(const struct site *site)
{
	return site->binary && (site->function || site->binary->is.kind <= BINARY_VDSO);
}

/* One more than its index. */
static uint32_t function_of(struct finder *finder, const struct place *place)
{
	const struct site *site = place->site;
	uint64_t start = site->function_start;
	struct table_walk walk;

	if (!may_have_code(site))
		return IN_NO_FUNCTION;
	if (!start) {
		const struct code bounds = code_bounds(code_address_of(site, place->address));

		if (!site->function && !bounds.size_bytes)
			return IN_NO_FUNCTION;
		start = bounds.start;
	}

	const uint64_t hash = hash_mix(site->binary->index, start);

	for (uint32_t i = table_first(&finder->by_start, hash, &walk); i != TABLE_NONE;
	     i = table_next(&finder->by_start, &walk)) {
		const struct sampled_function *known = &finder->functions->items[i];

		if (known->start == start && known->site->binary == site->binary &&
		    known->site->function == site->function &&
		    known->site->code_tag == site->code_tag)
			return i + 1;
	}
	table_add(&finder->by_start, hash, (uint32_t)finder->functions->count);
	vec_push(finder->functions,
		 (struct sampled_function){site, place->address, start, .first_seen = UINT64_MAX});
	return (uint32_t)finder->functions->count;
}

static void add_buckets(struct finder *finder, struct buckets buckets, uint32_t column,
			uint32_t *by_place)
{
	const struct listing_request *request = finder->request;

	vec_each(bucket, &buckets) {
		const struct place *place = &request->profile->places.items[bucket->own];
		uint32_t *known = &by_place[bucket->own];

		if ((request->tasks && !request->tasks[bucket->task]) ||
		    (request->places && !request->places[bucket->own]))
			continue;
		if (*known == NOT_LOOKED_AT)
			*known = function_of(finder, place);
		if (*known == IN_NO_FUNCTION)
			continue;

		struct sampled_function *function = &finder->functions->items[*known - 1];

		function->address = MIN(function->address, place->address);
		function->first_seen = MIN(function->first_seen, (uint64_t)bucket->first_seen);
		vec_push(&function->spots,
			 (struct spot){code_address_of(place->site, place->address).address, column,
				       bucket->tally});
	}
}

/* The spots are by column. Whole numbers are added first, so that their order is nothing to it. */
static void weigh(struct sampled_function *function, const struct listing_request *request)
{
	struct tally sum = {};

	vec_each(spot, &function->spots) {
		tally_add(&sum, spot->tally);
		if (spot != &vec_last(&function->spots) && spot[1].column == spot->column)
			continue;

		const struct profile_event *event =
			&request->profile->events.items[request->events[spot->column]];

		function->samples += sum.samples;
		function->heat += heat_of(event, sum);
		function->percent =
			MAX(function->percent, percent_of(sum.period, event->total.period));
		sum = (struct tally){};
	}
}

COMPARISON(by_heat, struct sampled_function)
{
	return COMPARE(b->heat, a->heat)
		       ?: place_compare(&(struct place){a->site, a->start},
					&(struct place){b->site, b->start})
		       ?: COMPARE(a->first_seen, b->first_seen);
}

void sampled_functions_find(sampled_function_vec *functions, const struct listing_request *request)
{
	const struct profile *profile = request->profile;
	scoped(memory) uint32_t *by_place = xcalloc(profile->places.count, sizeof(*by_place));
	struct finder finder = {request, functions};

	for (uint32_t column = 0; column < request->event_count; column++)
		vec_each(sheet, &profile->sheets)
			add_buckets(&finder, sheet_buckets(profile, sheet, request->events[column]),
				    column, by_place);
	table_destroy(&finder.by_start);
	vec_each(function, functions)
		weigh(function, request);
	vec_sort(functions, by_heat);
}

void sampled_functions_destroy(sampled_function_vec *functions)
{
	vec_each(function, functions)
		vec_free(&function->spots);
	vec_free(functions);
}
