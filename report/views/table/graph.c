#include "report/views/table/graph.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "report/profile/sources.h"

#define MARGIN 12
#define INDENT 10

static bool apply_word(struct graph_options *options, const char *word)
{
	static const char *const styles[] = {"graph", "fractal", "flat", "folded", "none"};
	static const char *const values[] = {"percent", "period", "count"};
	static const char *const keys[] = {"function", "srcline", "address"};

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (equal(styles[i], word)) {
			options->style = (enum graph_style)i;
			return true;
		}
		if (i < ARRAY_SIZE(values) && equal(values[i], word)) {
			options->value = (enum graph_value)i;
			return true;
		}
		if (i < ARRAY_SIZE(keys) && equal(keys[i], word)) {
			options->key = (enum graph_key)i;
			return true;
		}
	}
	if (!equal(word, "caller") && !equal(word, "callee"))
		return false;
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
		} else if (!(has_threshold && parse_u64(*word, &options->most_branches)) &&
			   !apply_word(options, *word)) {
			return error_usage(
				"-g has no setting '%s'. It takes graph, fractal, flat, folded or "
				"none; a threshold, and after it a limit of branches; caller or "
				"callee; function, srcline or address; and percent, period or "
				"count",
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

/* The chain's frames in the graph's order. */
struct reading {
	const uint32_t *first;
	ptrdiff_t step;
	uint32_t count;
};

static struct reading read_chain(const struct graph *graph, const struct chain *chain,
				 u32_vec *places)
{
	bucket_read(&graph->splitter.profile->sheets.items[chain->sheet], chain->bucket, places);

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
		part_fetch_ahead(graph->splitter.profile, part, i);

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
		&graph->splitter.profile->places
			 .items[splitter_place(&graph->splitter, part->chains, depth)];

	if (place->site->function) {
		out_name(graph->out, place->site->function);
	} else {
		out_str(graph->out, place->ip ? "0x" : "");
		out_hex(graph->out, place->ip, 0);
	}
	if (graph->options->key && place->site->file) {
		out_char(graph->out, ' ');
		source_line_print(graph->out,
				  (struct source_line){place->site->file, place->site->line},
				  place->site->binary, 0);
	} else if (graph->options->key && place->site->function) {
		out_str(graph->out, " +");
		out_u64(graph->out, place->address - place->site->function_start, 0);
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
	struct part ended = splitter_split(&graph->splitter, whole, parts);
	struct tally rest = {whole->tally.samples - ended.tally.samples,
			     whole->tally.period - ended.tally.period};
	uint64_t least =
		graph_threshold(graph->options, is_fractal ? rest.period : graph->total_period);

	parts_keep_heavy(parts, least);
	parts->count = MIN(parts->count, graph->options->most_branches ?: SIZE_MAX);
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

	struct part ended = splitter_split(&graph->splitter, whole, &parts);

	ended.first_seen = ends->count; /* so that ties keep the order of the tree */
	if (ended.count && ended.tally.period >= least)
		vec_push(ends, ended);
	parts_keep_heavy(&parts, least);
	vec_each(part, &parts)
		find_ends(graph, part, ends);
}

static void print_whole_stacks(struct graph *graph, struct part *all)
{
	bool is_flat = graph->options->style == GRAPH_FLAT;
	scoped(memory) part_vec ends = {};

	find_ends(graph, all, &ends);
	parts_keep_heavy(&ends, 0);
	ends.count = MIN(ends.count, graph->options->most_branches ?: SIZE_MAX);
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
	struct part all = part_of_chains(chains);

	if (!chains->count)
		return;
	if (graph->options->style <= GRAPH_FRACTAL)
		print_tree(graph, &all);
	else
		print_whole_stacks(graph, &all);
}

void graph_destroy(struct graph *graph)
{
	splitter_destroy(&graph->splitter);
	vec_free(&graph->leading);
	vec_free(&graph->other);
}
