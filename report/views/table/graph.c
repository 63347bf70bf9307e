#include "report/views/table/graph.h"

#include "base/cleanup.h"
#include "base/text.h"

#define MARGIN 12
#define INDENT 10

/* Chains that have had the same `depth` frames so far. */
struct part {
	struct chain *chains;
	size_t count;
	uint32_t depth;
	struct tally tally;
	const struct place *place; /* that it was split off by; or NULL */
	uint64_t first_seen;
};

typedef VEC(struct part) part_vec;

static bool apply_word(struct graph_options *options, const char *word)
{
	static const char *const styles[] = {"graph", "fractal", "flat", "folded", "none"};
	static const char *const values[] = {"percent", "period", "count"};

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (equal(styles[i], word)) {
			options->style = (enum graph_style)i;
			return true;
		}
		if (i < ARRAY_SIZE(values) && equal(values[i], word)) {
			options->value = (enum graph_value)i;
			return true;
		}
	}
	if (!equal(word, "caller") && !equal(word, "callee"))
		return equal(word, "function");
	options->has_order = true;
	options->from_callers = equal(word, "caller");
	return true;
}

struct sift_error *graph_options_parse(struct graph_options *options, const char *text)
{
	scoped(strings) string_vec words = {};
	bool has_threshold = false;

	split(text, ",", &words);
	vec_each(word, &words) {
		char *end;
		double number = strtod(*word, &end);

		if (!*end && !has_threshold && number >= 0 && number <= 100) {
			options->threshold_percent = number;
			has_threshold = true;
		} else if (!apply_word(options, *word)) {
			return error_usage(
				"-g has no setting '%s'. It takes graph, fractal, flat, folded or "
				"none; a threshold; caller or callee; and percent, period or count",
				*word);
		}
	}
	return NULL;
}

void print_percent(struct out *out, double percent, int width)
{
	double scaled = percent * 100;
	uint64_t hundredths = (uint64_t)(scaled + 0.5);
	double error = (double)hundredths - scaled;

	if (percent > 0.5)
		out_colour(out, percent >= 5 ? COLOUR_RED : COLOUR_GREEN);
	/* printf is slow, but only it knows which way a near tie goes. */
	if (error > 0.4999 || error < -0.4999) {
		out_printf(out, "%*.2f", width, percent);
	} else {
		out_u64(out, hundredths / 100, MAX(width - 3, 0));
		out_char(out, '.');
		out_zero_padded(out, hundredths % 100, 2);
	}
	out_char(out, '%');
	if (percent > 0.5)
		out_colour(out, COLOUR_NONE);
}

/* TABLE_NONE where the chain has ended. */
static uint32_t place_at(const struct graph *graph, const struct chain *chain, uint32_t depth)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no part is empty */
	const struct bucket *bucket = chain->bucket;
	const uint32_t at = chain->start + depth, whole = bucket_depth(bucket);

	if (at >= whole)
		return TABLE_NONE;
	if (!bucket->stack.depth)
		return bucket->own;
	return stacks_place(&graph->profile->sheets.items[chain->sheet].stacks, bucket->stack,
			    graph->options->from_callers ? at : whole - 1 - at);
}

/* No sample is in two parts, so this order is total even where two binaries are named alike. */
COMPARISON(by_weight, struct part)
{
	return COMPARE(b->tally.period, a->tally.period)
		?: (a->place ? place_compare(a->place, b->place) : 0)
		?: COMPARE(a->first_seen, b->first_seen);
}

static void add_to_part(struct part *part, const struct bucket *bucket)
{
	if (!part->count++ || bucket->first_seen < part->first_seen)
		part->first_seen = bucket->first_seen;
	tally_add(&part->tally, bucket->tally);
}

/* A part's buckets, and their stacks, are all over memory. */
static void fetch_chains_ahead(const struct graph *graph, const struct part *part, size_t index)
{
	const struct sheet *sheets = graph->profile->sheets.items;
	const size_t gap = 6;

	if (index + 3 * gap >= part->count)
		return;

	const struct chain *chain = &part->chains[index];

	__builtin_prefetch(chain[3 * gap].bucket);
	__builtin_prefetch(&chain[3 * gap].bucket->stack.depth);
	stacks_prefetch_run(&sheets[chain[2 * gap].sheet].stacks, chain[2 * gap].bucket->stack);
	stacks_prefetch_places(&sheets[chain[gap].sheet].stacks, chain[gap].bucket->stack);
}

/* Splits a part by its next frame. Returns the chains that end here. */
static struct part split_part(struct graph *graph, const struct part *whole, part_vec *parts)
{
	scoped(memory) struct chain *sorted = xreallocarray(NULL, whole->count, sizeof(*sorted));
	scoped(memory) uint32_t *homes = xreallocarray(NULL, whole->count, sizeof(*homes));
	struct chain *next = whole->chains;

	vec_push(parts, (struct part){.depth = whole->depth});
	for (size_t i = 0; i < whole->count; i++) {
		fetch_chains_ahead(graph, whole, i);

		uint32_t place = place_at(graph, &whole->chains[i], whole->depth);

		if (place != TABLE_NONE && !graph->slots[place]) {
			graph->slots[place] = (uint32_t)parts->count;
			vec_push(parts,
				 (struct part){.depth = whole->depth + 1,
					       .place = &graph->profile->places.items[place]});
		}
		homes[i] = place == TABLE_NONE ? 0 : graph->slots[place];
		add_to_part(&parts->items[homes[i]], whole->chains[i].bucket);
		sorted[i] = whole->chains[i];
	}
	vec_each(part, parts) {
		part->chains = next;
		next += part->count;
		part->count = 0;
	}
	for (size_t i = 0; i < whole->count; i++)
		parts->items[homes[i]].chains[parts->items[homes[i]].count++] = sorted[i];

	struct part ended = parts->items[0];

	parts->items[0] = parts->items[--parts->count];
	vec_each(part, parts)
		graph->slots[part->place - graph->profile->places.items] = 0;
	return ended;
}

/* The heaviest first. */
static void keep_heavy(part_vec *parts, uint64_t least)
{
	size_t kept = 0;

	vec_each(part, parts)
		if (part->tally.period >= least)
			parts->items[kept++] = *part;
	parts->count = kept;
	vec_sort(parts, by_weight);
}

/* The chain's frames in the graph's order. */
struct reading {
	const uint32_t *first;
	ptrdiff_t step;
	uint32_t count;
};

static struct reading read_chain(const struct graph *graph, const struct chain *chain,
				 u32_vec *places)
{
	bucket_read(&graph->profile->sheets.items[chain->sheet], chain->bucket, places);

	const uint32_t count = (uint32_t)places->count - chain->start;

	return graph->options->from_callers
		       ? (struct reading){places->items + chain->start, 1, count}
		       : (struct reading){places->items + count - 1, -1, count};
}

/* Goes down as long as all the chains stay together. */
static void extend(struct graph *graph, struct part *part)
{
	const struct reading leader = read_chain(graph, part->chains, &graph->leading);
	uint32_t end = leader.count;

	for (size_t i = 1; i < part->count && end > part->depth; i++) {
		fetch_chains_ahead(graph, part, i);

		const struct reading other = read_chain(graph, &part->chains[i], &graph->other);
		uint32_t depth = part->depth;

		for (end = MIN(end, other.count);
		     depth < end &&
		     other.first[depth * other.step] == leader.first[depth * leader.step];)
			depth++;
		end = depth;
	}
	part->depth = end;
}

static void print_frame(const struct graph *graph, const struct part *part, uint32_t depth)
{
	const struct place *place =
		&graph->profile->places.items[place_at(graph, part->chains, depth)];

	if (place->site->function) {
		out_name(graph->out, place->site->function);
	} else {
		out_str(graph->out, place->ip ? "0x" : "");
		out_hex(graph->out, place->ip, 0);
	}
	if (place->site->is_inlined)
		out_str(graph->out, " (inlined)");
}

static void print_value(const struct graph *graph, struct tally tally, uint64_t whole)
{
	if (graph->options->value == VALUE_PERCENT)
		print_percent(graph->out, percent_of(tally.period, whole), 0);
	else
		out_u64(graph->out,
			graph->options->value == VALUE_COUNT ? tally.samples : tally.period, 0);
}

/* The parts that are shown, and what is left of the whole besides them. */
static struct tally heavy_parts(struct graph *graph, const struct part *whole, part_vec *parts)
{
	bool is_fractal = graph->options->style == GRAPH_FRACTAL;
	struct part ended = split_part(graph, whole, parts);
	struct tally rest = {whole->tally.samples - ended.tally.samples,
			     whole->tally.period - ended.tally.period};
	uint64_t least =
		graph_threshold(graph->options, is_fractal ? rest.period : graph->total_period);

	keep_heavy(parts, least);
	vec_each(part, parts) {
		rest.samples -= part->tally.samples;
		rest.period -= part->tally.period;
	}
	return rest;
}

/* `margin` holds what starts each line: blanks, and the bars of the branches that go on. */
static void print_branches(struct graph *graph, const part_vec *parts, struct tally rest,
			   struct out *margin)
{
	bool is_fractal = graph->options->style == GRAPH_FRACTAL;
	uint64_t whole = is_fractal ? rest.period : graph->total_period;
	size_t length = margin->size;

	vec_each(part, parts)
		whole += is_fractal ? part->tally.period : 0;
	vec_each(part, parts) {
		scoped(memory) part_vec below = {};
		bool is_last = part == &vec_last(parts) && !(is_fractal && rest.period);
		uint32_t first = part->depth - 1;

		out_bytes(graph->out, margin->data, length);
		out_str(graph->out, "|          \n");
		out_bytes(graph->out, margin->data, length);
		out_str(graph->out, is_last ? " --" : "|--");
		print_value(graph, part->tally, whole);
		out_str(graph->out, "--");
		out_char(margin, is_last ? ' ' : '|');
		out_repeat(margin, ' ', INDENT);
		extend(graph, part);
		for (uint32_t depth = first; depth < part->depth; depth++) {
			out_bytes(graph->out, margin->data, depth > first ? margin->size : 0);
			print_frame(graph, part, depth);
			out_char(graph->out, '\n');
		}
		print_branches(graph, &below, heavy_parts(graph, part, &below), margin);
		margin->size = length;
	}
	if (is_fractal && rest.period && parts->count) {
		out_bytes(graph->out, margin->data, length);
		out_str(graph->out, " --");
		print_value(graph, rest, whole);
		out_str(graph->out, "--[...]\n");
	}
}

static void print_tree(struct graph *graph, const struct part *all)
{
	scoped(memory) part_vec parts = {};
	scoped(out) struct out margin = {};
	struct tally rest = heavy_parts(graph, all, &parts);

	if (!parts.count)
		return;
	out_repeat(&margin, ' ', MARGIN);
	/* A trunk that has all of the row's weight needs no percentage. */
	if (parts.items->tally.period == all->tally.period) {
		struct part trunk = parts.items[0];

		extend(graph, &trunk);
		out_printf(graph->out, "%*s|\n%*s---", MARGIN, "", MARGIN, "");
		out_repeat(&margin, ' ', 3);
		for (uint32_t depth = 0; depth < trunk.depth; depth++) {
			out_bytes(graph->out, margin.data, depth ? margin.size : 0);
			print_frame(graph, &trunk, depth);
			out_char(graph->out, '\n');
		}
		parts.count = 0;
		rest = heavy_parts(graph, &trunk, &parts);
	}
	print_branches(graph, &parts, rest, &margin);
	out_char(graph->out, '\n');
}

static void find_ends(struct graph *graph, struct part *whole, part_vec *ends)
{
	uint64_t least = graph_threshold(graph->options, graph->total_period);
	scoped(memory) part_vec parts = {};

	extend(graph, whole);

	struct part ended = split_part(graph, whole, &parts);

	ended.first_seen = ends->count; /* so that ties keep the order of the tree */
	if (ended.count && ended.tally.period >= least)
		vec_push(ends, ended);
	keep_heavy(&parts, least);
	vec_each(part, &parts)
		find_ends(graph, part, ends);
}

static void print_whole_stacks(struct graph *graph, struct part *all)
{
	bool is_flat = graph->options->style == GRAPH_FLAT;
	scoped(memory) part_vec ends = {};

	find_ends(graph, all, &ends);
	vec_sort(&ends, by_weight);
	vec_each(end, &ends) {
		out_repeat(graph->out, ' ', is_flat ? MARGIN - 1 : 0);
		print_value(graph, end->tally, graph->total_period);
		for (uint32_t depth = 0; depth < end->depth; depth++) {
			out_str(graph->out, is_flat ? "\n                " : depth ? ";" : " ");
			print_frame(graph, end, depth);
		}
		out_str(graph->out, is_flat ? "\n\n" : "\n");
	}
}

void graph_print(struct graph *graph, chain_vec *chains)
{
	struct part all = {.chains = chains->items};

	if (!chains->count)
		return;
	if (!graph->slots)
		graph->slots = xcalloc(graph->profile->places.count, sizeof(*graph->slots));
	vec_each(chain, chains)
		add_to_part(&all, chain->bucket);
	if (graph->options->style <= GRAPH_FRACTAL)
		print_tree(graph, &all);
	else
		print_whole_stacks(graph, &all);
}

void graph_destroy(struct graph *graph)
{
	free(graph->slots);
	vec_free(&graph->leading);
	vec_free(&graph->other);
}
