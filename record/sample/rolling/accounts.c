#include "record/sample/rolling/accounts.h"

static void add_coverage(struct coverage_record *sum, const struct coverage_record *part)
{
	sum->target_ns += part->target_ns;
	sum->running_ns += part->running_ns;
	sum->absent_ns += part->absent_ns;
	sum->twins_ns += part->twins_ns;
	sum->elsewhere_ns += part->elsewhere_ns;
	sum->setuid_ns += part->setuid_ns;
	sum->unfollowed_ns += part->unfollowed_ns;
	sum->count += part->count;
	sum->excluded += part->excluded;
	sum->excluded_of += part->excluded_of;
	/* A counter for each CPU has run on from interval to interval. The rest are of new tasks.
	 */
	sum->counters += excess(part->counters, part->cpus);
	sum->foreign += part->foreign;
	sum->undecided += part->undecided;
	sum->slow_walks += part->slow_walks;
	sum->slow_walks_ns += part->slow_walks_ns;
	sum->lost_ns += part->lost_ns;
	sum->stackless_ns += part->stackless_ns;
	sum->needed_pages = MAX(sum->needed_pages, part->needed_pages);
}

struct account account_copy(const struct account *account)
{
	struct account copy = *account;

	copy.filter = copy.filter ? xstrdup(copy.filter) : NULL;
	copy.clauses = (__typeof__(copy.clauses)){};
	vec_each(clause, &account->clauses)
		vec_push(&copy.clauses, (struct clause){xstrdup(clause->text), clause->drops});
	return copy;
}

void account_add_earlier(struct account *sum, const struct account *part)
{
	sum->kept += part->kept;
	sum->total_lost += part->total_lost;
	sum->total_count += part->total_count;
	drops_add(&sum->total_filtered, part->total_filtered);
	for (size_t i = 0; i < sum->clauses.count; i++)
		drops_add(&sum->clauses.items[i].drops, part->clauses.items[i].drops);
	add_coverage(&sum->measured, &part->measured);
}

struct account account_take(struct account *account)
{
	const struct account taken = *account;

	*account = (struct account){.desc_flags = taken.desc_flags};
	return taken;
}
