#include "record/target/usage.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/table.h"
#include "base/text.h"
#include "record/target/proc.h"

#define FLAG_EXITING 4 /* PF_EXITING */

struct usage usage_plus(struct usage a, struct usage b)
{
	return (struct usage){a.user_ns + b.user_ns, a.kernel_ns + b.kernel_ns,
			      a.idle_ns + b.idle_ns, a.stolen_ns + b.stolen_ns};
}

struct usage usage_minus(struct usage a, struct usage b)
{
	return (struct usage){excess(a.user_ns, b.user_ns), excess(a.kernel_ns, b.kernel_ns),
			      excess(a.idle_ns, b.idle_ns), excess(a.stolen_ns, b.stolen_ns)};
}

uint64_t usage_resolution_ns(void)
{
	return NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
}

/* Fills `numbers` from a text of numbers between blanks. */
static void scan_numbers(const char *text, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end;

		numbers[i] = strtoull(text, &end, 10);
		text = end;
	}
}

struct usage usage_of_cpus(const u32_vec *cpus)
{
	enum {
		CPU,
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IO_WAIT,
		IRQ,
		SOFT_IRQ,
		STEAL,
		FIELDS
	};
	scoped(memory) char *text = read_file("/proc/stat", NULL);
	const uint64_t step_ns = usage_resolution_ns();
	struct usage sum = {};
	size_t next = 0;

	for (const char *line = text;
	     line && next < cpus->count && (line = strstr(line, "\ncpu"));) {
		uint64_t is[FIELDS];

		scan_numbers(line += strlen("\ncpu"), is, FIELDS);
		while (next < cpus->count && cpus->items[next] < is[CPU])
			next++;
		if (next < cpus->count && cpus->items[next] == is[CPU])
			sum = usage_plus(
				sum, (struct usage){(is[USER] + is[NICE]) * step_ns,
						    (is[SYSTEM] + is[IRQ] + is[SOFT_IRQ]) * step_ns,
						    (is[IDLE] + is[IO_WAIT]) * step_ns,
						    is[STEAL] * step_ns});
	}
	return sum;
}

static uint64_t labelled_ns(const char *text, const char *label)
{
	const char *at = text ? strstr(text, label) : NULL;

	return at ? strtoull(at + strlen(label), NULL, 10) * NS_PER_US : 0;
}

struct usage usage_of_cgroups(const struct cgroup_root *root, const cgroup_vec *cgroups)
{
	struct usage sum = {};

	vec_each(cgroup, cgroups) {
		scoped(memory) char *folder = cgroup_path(root, cgroup->name);
		scoped(memory) char *text = read_setting("%s/cpu.stat", folder);

		sum.user_ns += labelled_ns(text, "\nuser_usec ");
		sum.kernel_ns += labelled_ns(text, "\nsystem_usec ");
	}
	return sum;
}

bool usage_of_task(uint32_t id, bool whole_process, struct process_usage *usage)
{
	/* The fields of proc_pid_stat(5) that follow the state. */
	enum {
		PARENT,
		FLAGS = 5,
		USER = 10,
		SYSTEM,
		CHILD_USER,
		CHILD_SYSTEM,
		STARTED = 18,
		FIELDS
	};
	scoped(memory) char *text = whole_process ? read_setting("/proc/%u/stat", id)
						  : read_setting("/proc/%u/task/%u/stat", id, id);
	const char *name_end = text ? strrchr(text, ')') : NULL;
	const uint64_t step_ns = usage_resolution_ns();
	uint64_t is[FIELDS];

	if (!name_end || strlen(name_end) < strlen(") S "))
		return false;
	scan_numbers(name_end + strlen(") S "), is, FIELDS);
	*usage = (struct process_usage){id,
					(uint32_t)is[PARENT],
					is[FLAGS] & FLAG_EXITING,
					{is[USER] * step_ns, is[SYSTEM] * step_ns},
					{is[CHILD_USER] * step_ns, is[CHILD_SYSTEM] * step_ns},
					is[STARTED] * step_ns};
	return true;
}

void processes_below(const u32_vec *roots, u32_vec *found)
{
	scoped(memory) u32_vec all = {};
	scoped(table) struct table parents = {};
	scoped(table) struct table is_root = {};
	struct process_usage process;

	vec_each(root, roots)
		table_put(&is_root, *root, 1);
	proc_processes(&all);
	vec_each(pid, &all)
		if ((pid_t)*pid != getpid() && usage_of_task(*pid, true, &process))
			table_put(&parents, *pid, process.parent);
	vec_each(pid, &all) {
		uint32_t ancestor = *pid;

		/* A pid that is reused while we read could make a loop. */
		for (size_t steps = 0; steps < all.count && ancestor != TABLE_NONE &&
				       table_get(&is_root, ancestor) == TABLE_NONE;
		     steps++)
			ancestor = table_get(&parents, ancestor);
		if (ancestor != *pid && table_get(&is_root, ancestor) != TABLE_NONE)
			vec_push(found, *pid);
	}
}

void processes_since_us(u32_vec *found)
{
	scoped(memory) u32_vec all = {};
	struct process_usage us, process;

	if (!usage_of_task((uint32_t)getpid(), true, &us))
		return;
	proc_processes(&all);
	vec_each(pid, &all)
		if (*pid != us.pid && usage_of_task(*pid, true, &process) &&
		    process.started_ns >= us.started_ns)
			vec_push(found, *pid);
}
