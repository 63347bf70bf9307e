#include "replay/rewrite/round.h"

#include "base/cleanup.h"

struct sift_error *treatments_open(struct treatments *treatments,
				   const struct refinery_options *options)
{
	TRY(meta_copy(&treatments->raw, options->meta));
	TRY(meta_copy(&treatments->written, options->meta));
	vec_each(event, &treatments->raw.events) {
		vec_push(&treatments->events, options->events[(*event)->index]);
		(*event)->attr = vec_last(&treatments->events).raw;
	}
	return NULL;
}

void treatments_destroy(struct treatments *treatments)
{
	meta_destroy(&treatments->raw);
	meta_destroy(&treatments->written);
	vec_free(&treatments->events);
	table_destroy(&treatments->cpus_by_id);
}

struct assembly {
	struct round *round;
	struct treatments *treatments;
	struct sample sample;
	size_t next_outcome;
	struct table drops_by_key;
};

static void assembly_destroy(struct assembly *assembly)
{
	table_destroy(&assembly->drops_by_key);
}

static void learn_cpus(struct treatments *treatments, const struct id_index_record *index)
{
	for (uint64_t i = 0; i < index->count; i++)
		if ((uint32_t)index->entries[i].cpu != ANY_CPU)
			table_put(&treatments->cpus_by_id, index->entries[i].id,
				  (uint32_t)index->entries[i].cpu);
}

static void add_drop(struct assembly *assembly, const struct event *event, uint32_t clause)
{
	const struct sample *sample = &assembly->sample;
	const uint32_t cpu = sample->cpu != ANY_CPU
				     ? sample->cpu
				     : table_get(&assembly->treatments->cpus_by_id, sample->id);
	const uint64_t key = (uint64_t)cpu << 32 | event->index << 16 | (uint16_t)clause;
	struct round *round = assembly->round;
	uint32_t index = table_get(&assembly->drops_by_key, key);

	if (index == TABLE_NONE) {
		index = (uint32_t)round->drops.count;
		table_add(&assembly->drops_by_key, key, index);
		vec_push(&round->drops,
			 (struct round_drops){event->index,
					      {.header.type = RECORD_FILTERED_SAMPLES,
					       .id = event_first_id(event),
					       .cpu = cpu,
					       .clause = clause}});
	}

	struct filtered_record *drops = &round->drops.items[index].record;

	drops->time = MAX(drops->time, sample->time);
	drops->count++;
	drops->period += sample->period;
}

static void add_sample(struct assembly *assembly, const struct record_header *header)
{
	const struct treatments *treatments = assembly->treatments;
	const struct event *event = meta_event_of(&treatments->raw, header, false);
	struct round *round = assembly->round;
	struct outcome outcome = {header, NOT_REWRITTEN, FILTER_KEPT};

	if (assembly->next_outcome < round->outcomes.count &&
	    round->outcomes.items[assembly->next_outcome].sample == header)
		outcome = round->outcomes.items[assembly->next_outcome++];

	const bool is_done = outcome.offset != NOT_REWRITTEN;
	const bool is_known = event && (!is_done || outcome.clause != FILTER_KEPT) &&
			      sample_decode(&assembly->sample, &event->attr.is, header);

	if (is_known && outcome.clause != FILTER_KEPT)
		add_drop(assembly, event, outcome.clause);
	if (is_known && filter_drops(outcome.clause))
		return;
	if (is_done)
		header = (const struct record_header *)(round->rewritten.data + outcome.offset);
	if (!is_done && is_known && treatments->events.items[event->index].unwound_frames)
		rewrite_plainly(header, &assembly->sample,
				&treatments->written.events.items[event->index]->attr.is,
				&round->out);
	else
		bytes_add(&round->out, header, header->size);
}

void round_assemble(struct round *round, struct treatments *treatments)
{
	scoped(assembly) struct assembly assembly = {round, treatments};

	round->out.failed = round->in.failed || round->rewritten.failed;
	if (round->out.failed)
		return;
	records_each(header, round->in.data, round->in.size) {
		if (header->type == RECORD_ID_INDEX)
			learn_cpus(treatments, record_as(id_index, header));
		if (header->type == RECORD_SAMPLE)
			add_sample(&assembly, header);
		else
			bytes_add(&round->out, header, header->size);
	}
}

void round_free(struct round *round)
{
	bytes_destroy(&round->in);
	bytes_destroy(&round->rewritten);
	bytes_destroy(&round->out);
	vec_free(&round->outcomes);
	vec_free(&round->drops);
	free(round);
}
