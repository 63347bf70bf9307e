#include <ftw.h>
#include <linux/hw_breakpoint.h>

#include "record/events/spec.h"
#include "tests/support/check.h"

#define SYSFS_TEMPLATE "/tmp/perfsift-sysfs-XXXXXX"

static void make_hybrid_machine(void)
{
	static const char *const files[][2] = {
		{"cpu_core/type", "4"},
		{"cpu_core/cpus", "0-1"},
		{"cpu_core/format/event", "config:0-7,32-35"},
		{"cpu_core/format/umask", "config:8-15"},
		{"cpu_core/format/edge", "config:18"},
		{"cpu_core/format/ldlat", "config1:0-15"},
		{"cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
		{"cpu_atom/type", "10"},
		{"cpu_atom/cpus", "2-3"},
		{"uncore_imc_0/type", "20"},
		{"uncore_imc_0/cpumask", "0"},
		{"uncore_imc_0/events/reads", "config=4"},
		{"uncore_imc_0/events/reads.scale", "0.5"},
		{"uncore_imc_0/events/reads.unit", "MiB"},
		{"uncore_imc_1/type", "21"},
		{"uncore_imc_1/events/reads", "config=4"},
	};
	char root[] = SYSFS_TEMPLATE;

	cr_assert_not_null(mkdtemp(root));
	setenv("SYSFS_PATH", root, 1);
	array_each(file, files) {
		scoped(memory) char *path =
			xformat("%s/bus/event_source/devices/%s", root, (*file)[0]);

		for (char *slash = path + sizeof(root); (slash = strchr(slash, '/'));
		     *slash++ = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}

		scoped(file) FILE *stream = fopen(path, "w");

		cr_assert_not_null(stream);
		fprintf(stream, "%s\n", (*file)[1]);
	}
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static void remove_hybrid_machine(void)
{
	const char *root = getenv("SYSFS_PATH");

	if (root && !strncmp(root, SYSFS_TEMPLATE, strcspn(SYSFS_TEMPLATE, "X")))
		nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#define ON_HYBRID_MACHINE .init = make_hybrid_machine, .fini = remove_hybrid_machine

static void use_machine_without_pmus(void)
{
	setenv("SYSFS_PATH", "/nonexistent", 1);
}

static event_specs parsed(const char *text, size_t count)
{
	event_specs specs = {};

	OK(event_specs_parse(&specs, text));
	cr_assert_eq(specs.count, count);
	return specs;
}

static void refused(const char *text, const char *words)
{
	scoped(event_specs) event_specs specs = {};

	must_fail(event_specs_parse(&specs, text), words);
}

#define ATTR(index) specs.items[index].attr.is

Test(event_names, generic_cache_and_raw_events, .init = use_machine_without_pmus)
{
	scoped(event_specs) event_specs specs =
		parsed("instructions,faults,LLC-store-misses,r1a8,cgroup-switches", 5);

	cr_expect(ATTR(0).type == PERF_TYPE_HARDWARE &&
		  ATTR(0).config == PERF_COUNT_HW_INSTRUCTIONS);
	cr_expect(attr_is_software(&ATTR(1), PERF_COUNT_SW_PAGE_FAULTS));
	cr_expect(ATTR(2).type == PERF_TYPE_HW_CACHE && ATTR(2).config == 0x10102);
	cr_expect(ATTR(3).type == PERF_TYPE_RAW && ATTR(3).config == 0x1a8);
	cr_expect(attr_is_software(&ATTR(4), 11));
}

Test(event_names, modifiers_terms_and_groups, .init = use_machine_without_pmus)
{
	scoped(event_specs) event_specs specs = parsed(
		"cycles:uppD,cs/period=7,name=mine,call-graph=dwarf/k,{cycles,cs}:S,mem:0x10/8:w",
		5);

	cr_expect(ATTR(0).exclude_kernel && !ATTR(0).exclude_user && ATTR(0).precise_ip == 2 &&
		  ATTR(0).pinned);
	cr_expect(ATTR(1).sample_period == 7 && ATTR(1).exclude_user);
	cr_expect_str_eq(specs.items[1].name, "mine");
	cr_expect_eq(specs.items[1].call_graph.kind, CALL_GRAPH_DWARF);
	cr_expect(specs.items[2].reads_group && specs.items[3].leader == 2);
	cr_expect(ATTR(4).bp_addr == 0x10 && ATTR(4).bp_len == 8 &&
		  ATTR(4).bp_type == HW_BREAKPOINT_W);
}

Test(event_names, terms_and_aliases_come_from_sysfs, ON_HYBRID_MACHINE)
{
	scoped(event_specs) event_specs specs =
		parsed("cpu_core/event=0x1c4,umask=2,edge/u,cpu_core/mem-loads/,imc/reads/", 4);

	cr_expect(ATTR(0).type == 4 && ATTR(0).config == 0x1000402c4 && ATTR(0).exclude_kernel);
	cr_expect(ATTR(1).config == 0x1cd && ATTR(1).config1 == 3);
	cr_expect(ATTR(2).type == 20 && ATTR(3).type == 21 && ATTR(3).config == 4);
	cr_expect(specs.items[2].scale == 0.5 && !event_spec_counts_on(&specs.items[2], 1));
	cr_expect_str_eq(specs.items[2].unit, "MiB");
	refused("cpu_core/umask=256/", "0xff");
	refused("cpu_core/unmask=1/", "umask");
}

Test(event_names, a_hybrid_machine_gets_each_event_for_each_core, ON_HYBRID_MACHINE)
{
	scoped(event_specs) event_specs specs = parsed("{cycles,instructions}", 4);

	cr_expect_str_eq(specs.items[0].name, "cpu_atom/cycles/");
	cr_expect(ATTR(1).config == ((uint64_t)10 << 32 | PERF_COUNT_HW_INSTRUCTIONS));
	cr_expect(ATTR(2).config == (uint64_t)4 << 32 && specs.items[3].leader == 2);
	cr_expect(event_spec_counts_on(&specs.items[0], 2) &&
		  !event_spec_counts_on(&specs.items[0], 1));
}

Test(event_names, a_group_is_split_among_uncore_units, ON_HYBRID_MACHINE)
{
	scoped(event_specs) event_specs specs =
		parsed("{cpu_core/mem-loads/,uncore_imc_0/reads/,cs}:D", 3);

	cr_expect(specs.items[1].leader == 0 && ATTR(1).type == PERF_TYPE_SOFTWARE);
	cr_expect(specs.items[2].leader == NO_LEADER && ATTR(2).type == 20 && ATTR(2).pinned);
}

Test(event_names, groups_outlast_the_removal_of_events, .init = use_machine_without_pmus)
{
	scoped(event_specs) event_specs specs =
		parsed("cs,mine{cycles,faults,branches}:D,{r1,r2}", 6);

	event_specs_remove(&specs, 1);
	event_specs_remove(&specs, 0);
	cr_assert_eq(specs.count, 4);
	cr_expect_str_eq(specs.items[0].name, "faults");
	cr_expect_str_eq(specs.items[0].group_name, "mine");
	cr_expect(specs.items[0].leader == NO_LEADER && ATTR(0).pinned);
	cr_expect(specs.items[1].leader == 0 && specs.items[2].leader == NO_LEADER &&
		  specs.items[3].leader == 2);
}

Test(event_names, mistakes_are_named, .init = use_machine_without_pmus)
{
	refused("cycels", "'cycles'");
	refused("cycles:z", "z");
	refused("cycles/period=1", "closing /");
	refused("{cycles,{cs}}", "group");
	refused("cycles,", "missing");
	refused("mem:0x10/3", "1, 2, 4 or 8");
}
