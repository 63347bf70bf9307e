#include "report/profile/call_tree.h"

#include "base/cleanup.h"

static bool is_same_frame(const struct site *a, const struct site *b)
{
	return a->function == b->function && a->binary == b->binary &&
	       a->is_inlined == b->is_inlined && a->is_kernel == b->is_kernel;
}

uint32_t *call_tree_stand_ins(const struct profile *profile)
{
	uint32_t *stand_ins = xcalloc(profile->places.count, sizeof(*stand_ins));
	scoped(table) struct table firsts = {};

	for (uint32_t i = 0; i < profile->places.count; i++) {
		const struct site *site = profile_site(profile, i);
		const uint64_t hash = hash_mix((uintptr_t)site->function, (uintptr_t)site->binary);
		struct table_walk walk;
		uint32_t first = table_first(&firsts, hash, &walk);

		while (first != TABLE_NONE && !is_same_frame(profile_site(profile, first), site))
			first = table_next(&firsts, &walk);
		if (first == TABLE_NONE)
			table_add(&firsts, hash, first = i);
		stand_ins[i] = first;
	}
	return stand_ins;
}

void call_tree_plant(struct call_tree *tree, struct splitter *splitter, uint64_t id)
{
	tree->splitter = splitter;
	tree->root = (struct call_node){part_of_chains(&tree->chains), id};
}

static uint64_t name_hash(const struct name *name)
{
	return name ? hash_bytes(name->text, name->length) : 0;
}

void call_tree_split(const struct call_tree *tree, struct call_node *node)
{
	scoped(memory) part_vec parts = {};

	if (node->is_split || !node->part.count)
		return;
	node->is_split = true;
	node->own_period = splitter_split(tree->splitter, &node->part, &parts).tally.period;
	parts_keep_heavy(&parts, 0);
	vec_reserve(&node->children, parts.count);
	vec_each(part, &parts) {
		const struct site *site = part->place->site;
		const uint64_t own =
			hash_mix(name_hash(site->function) + site->is_inlined,
				 name_hash(site->binary ? site->binary->is.path : NULL));

		vec_push(&node->children, (struct call_node){*part, hash_mix(node->id, own)});
	}
}

static void node_destroy(struct call_node *node)
{
	vec_each(child, &node->children)
		node_destroy(child);
	vec_free(&node->children);
}

void call_tree_destroy(struct call_tree *tree)
{
	node_destroy(&tree->root);
	vec_free(&tree->chains);
	*tree = (struct call_tree){};
}
