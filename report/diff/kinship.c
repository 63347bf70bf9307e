#include "report/diff/kinship.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/stem.h"

/*
 * If two binaries' names differ by more than a version: how much of one's time must be in functions
 * that both have, and how much of the other's. Inlining takes from the second. A program that has a
 * library linked in is not that library.
 */
#define LEAST_OVERLAP 0.5
#define LEAST_OTHER_OVERLAP 0.2

/* A JIT's is named after its process, which no two runs share. */
static const struct name *name_of(const struct kinship *kinship, const struct binary *binary)
{
	return binary->is.kind == BINARY_JIT ? names_intern(kinship->names, "[JIT]")
					     : binary->short_name;
}

static uint64_t key_of(uint32_t side, const struct name *name)
{
	return (uint64_t)side << 32 | name->id;
}

static struct kin *find_kin(const struct kinship *kinship, uint32_t side, const struct name *name)
{
	const uint32_t index = table_get(&kinship->by_name, key_of(side, name));

	return index == TABLE_NONE ? NULL : &kinship->kins.items[index];
}

static const struct name *stem_of(struct kinship *kinship, const struct name *function)
{
	vec_extend(&kinship->stems, (size_t)function->id + 1);
	if (!kinship->stems.items[function->id]) {
		scoped(out) struct out stem = {};

		stem_print(&stem, function->raw);
		kinship->stems.items[function->id] =
			stem.size == strlen(function->raw)
				? function
				: names_intern(kinship->names, out_text(&stem));
	}
	return kinship->stems.items[function->id];
}

/* Neither has the tier. */
struct script_names {
	const struct name *placed, *unplaced;
};

static struct script_names script_names_of(const struct kinship *kinship,
					   const struct name *function)
{
	scoped(out) struct out text = {};
	const size_t length = stem_print_v8(&text, function->raw);

	if (!length)
		return (struct script_names){function, function};

	const struct name *placed = names_intern(kinship->names, out_text(&text));

	text.size = length;
	return (struct script_names){placed, names_intern(kinship->names, out_text(&text))};
}

static void add_position(struct kinship *kinship, uint32_t side, const struct name *function)
{
	const struct script_names names = script_names_of(kinship, function);
	const uint32_t known = table_get(&kinship->positions, key_of(side, names.unplaced));

	if (known == TABLE_NONE)
		table_add(&kinship->positions, key_of(side, names.unplaced), names.placed->id);
	else if (known != names.placed->id)
		table_put(&kinship->namesakes, names.unplaced->id, 0);
}

static void add_site(struct kinship *kinship, uint32_t side, const struct site *site,
		     uint64_t period)
{
	const struct name *name = name_of(kinship, site->binary);

	if (!find_kin(kinship, side, name)) {
		table_add(&kinship->by_name, key_of(side, name), (uint32_t)kinship->kins.count);
		vec_push(&kinship->kins, (struct kin){name, side});
	}

	struct kin *kin = find_kin(kinship, side, name);

	kin->is_file |= site->binary->is.kind == BINARY_FILE;
	kin->period += period;
	if (!site->function)
		return;

	if (site->binary->is.kind == BINARY_JIT)
		add_position(kinship, side, site->function);

	const struct name *stem = stem_of(kinship, site->function);

	kin->is_go |= starts_with(stem->raw, "runtime.") ||
		      (starts_with(stem->raw, "main.") && !strstr(stem->raw, "omp_"));
	kin->named_period += period;
	if (table_get(&kin->stems, stem->id) == TABLE_NONE) {
		table_add(&kin->stems, stem->id, (uint32_t)kin->periods.count);
		vec_push(&kin->periods, 0);
	}
	kin->periods.items[table_get(&kin->stems, stem->id)] += period;
}

static void add_run(struct kinship *kinship, const struct recorded_run *run)
{
	const struct profile *profile = &run->profile;
	scoped(memory) uint64_t *periods = xcalloc(profile->places.count, sizeof(*periods));
	/* So the matches are the same whether or not the stacks were read. */
	scoped(memory) bool *is_own = profile_find_own(profile);

	vec_each(sheet, &profile->sheets)
		vec_each(bucket, &sheet->buckets)
			periods[bucket->own] += bucket->tally.period;
	for (uint32_t i = 0; i < profile->places.count; i++)
		if (is_own[i] && profile_site(profile, i)->binary)
			add_site(kinship, run->side, profile_site(profile, i), periods[i]);
}

/* Just past a version such as "-1.2" or "_v3" at `at`, if one is there. */
static const char *skip_version(const char *at)
{
	for (;;) {
		const char *digits = at + (*at && strchr("-_.", *at));

		digits += digits > at && *digits == 'v';
		if (!isdigit((uint8_t)*digits))
			return at;
		at = digits + strspn(digits, "0123456789");
	}
}

static bool differ_in_version(const char *one, const char *other)
{
	for (;; one++, other++) {
		one = skip_version(one);
		other = skip_version(other);
		if (*one != *other || !*one)
			return *one == *other;
	}
}

/* The share of `one`'s named time that is in functions of `other`, apart from `ignored`. */
static double overlap(const struct kin *one, const struct kin *other, const struct name *ignored)
{
	uint64_t shared = 0;

	for (size_t i = 0; one->stems.slots && i <= one->stems.mask; i++) {
		const struct table_slot slot = one->stems.slots[i];

		if (slot.value_plus_one && !(ignored && slot.key == ignored->id) &&
		    table_get(&other->stems, slot.key) != TABLE_NONE)
			shared += one->periods.items[slot.value_plus_one - 1];
	}
	return share_of(shared, one->named_period);
}

/* 0 if they are not one binary under two names. */
static double likeness(const struct kinship *kinship, const struct kin *old, const struct kin *new)
{
	const bool is_version = differ_in_version(old->name->raw, new->name->raw);
	/* Any two programs have that in common. */
	const struct name *ignored = is_version ? NULL : names_intern(kinship->names, "main");
	const double of_old = overlap(old, new, ignored), of_new = overlap(new, old, ignored);
	const double shared = fmax(of_old, of_new);

	if (is_version)
		return shared > 0 || !old->named_period || !new->named_period ? 1 + shared : 0;
	return shared >= LEAST_OVERLAP && fmin(of_old, of_new) >= LEAST_OTHER_OVERLAP ? shared : 0;
}

/* Among those of the baseline that its own side lacks. A tie is no answer. */
static void find_original(struct kinship *kinship, struct kin *kin)
{
	struct kin *best = NULL;
	double most = 0;

	vec_each(old, &kinship->kins) {
		if (old->side || !old->is_file || find_kin(kinship, kin->side, old->name) ||
		    (old->renamed && old->renamed->side == kin->side))
			continue;

		const double alike = likeness(kinship, old, kin);

		if (alike >= most)
			best = alike > most ? old : NULL;
		most = fmax(most, alike);
	}
	kin->original = best;
	if (best)
		best->renamed = kin;
}

COMPARISON(by_side_and_weight, struct kin)
{
	return COMPARE(a->side, b->side) ?: COMPARE(b->period, a->period)
						    ?: strcmp(a->name->raw, b->name->raw);
}

void kinship_open(struct kinship *kinship, const struct runs *runs, struct names *names)
{
	kinship->names = names;
	vec_each(run, &runs->all)
		add_run(kinship, *run);
	vec_sort(&kinship->kins, by_side_and_weight);
	for (uint32_t i = 0; i < kinship->kins.count; i++)
		table_put(&kinship->by_name,
			  key_of(kinship->kins.items[i].side, kinship->kins.items[i].name), i);
	vec_each(kin, &kinship->kins)
		if (kin->is_file && !find_kin(kinship, 0, kin->name))
			find_original(kinship, kin);
}

const struct kin *kinship_baseline(const struct kinship *kinship, const struct kin *kin)
{
	return kin->original ?: find_kin(kinship, 0, kin->name);
}

const struct name *kinship_original(const struct kinship *kinship, uint32_t side,
				    const struct name *name)
{
	const struct kin *kin = name ? find_kin(kinship, side, name) : NULL;

	return kin && kin->original ? kin->original->name : name;
}

const struct name *kinship_binary(const struct kinship *kinship, uint32_t side,
				  const struct site *site)
{
	return site->binary ? kinship_original(kinship, side, name_of(kinship, site->binary))
			    : NULL;
}

const struct name *kinship_function(struct kinship *kinship, uint32_t side, const struct site *site)
{
	if (site->function && site->binary && site->binary->is.kind == BINARY_JIT) {
		const struct script_names names = script_names_of(kinship, site->function);

		return table_get(&kinship->namesakes, names.unplaced->id) == TABLE_NONE
			       ? names.unplaced
			       : names.placed;
	}
	if (!site->function || !site->binary)
		return site->function;

	const struct kin *kin = find_kin(kinship, side, site->binary->short_name);

	return kin && kin->is_go ? site->function : stem_of(kinship, site->function);
}

void kinship_destroy(struct kinship *kinship)
{
	vec_each(kin, &kinship->kins) {
		table_destroy(&kin->stems);
		vec_free(&kin->periods);
	}
	vec_free(&kinship->kins);
	table_destroy(&kinship->by_name);
	vec_free(&kinship->stems);
	table_destroy(&kinship->positions);
	table_destroy(&kinship->namesakes);
}
