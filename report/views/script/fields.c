#include "report/views/script/fields.h"

#include "base/cleanup.h"
#include "base/out.h"
#include "base/text.h"

#define FIELD(name) BIT(PRINT_##name)
#define WHO_AND_WHEN (FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define WHERE (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define USUAL (WHO_AND_WHEN | WHERE | FIELD(PERIOD))
#define MEMORY                                                                                     \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(PHYS_ADDR) |                        \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE) | FIELD(INS_LAT) | FIELD(RETIRE_LAT))

static const struct {
	const char *name;
	uint64_t sample_type; /* one of which the event must have */
	const char *recorded_by;
} fields[PRINT_FIELD_COUNT] = {
	[PRINT_COMM] = {"comm", 0, NULL},
	[PRINT_PID] = {"pid", PERF_SAMPLE_TID, NULL},
	[PRINT_TID] = {"tid", PERF_SAMPLE_TID, NULL},
	[PRINT_CPU] = {"cpu", PERF_SAMPLE_CPU, "--sample-cpu"},
	[PRINT_MISC] = {"misc", 0, NULL},
	[PRINT_TOD] = {"tod", PERF_SAMPLE_TIME, NULL},
	[PRINT_TIME] = {"time", PERF_SAMPLE_TIME, NULL},
	[PRINT_PERIOD] = {"period", 0, NULL},
	[PRINT_EVENT] = {"event", 0, NULL},
	[PRINT_FLAGS] = {"flags", 0, NULL},
	[PRINT_TRACE] = {"trace", 0, NULL},
	[PRINT_ADDR] = {"addr", PERF_SAMPLE_ADDR, "-d"},
	[PRINT_DATA_SRC] = {"data_src", PERF_SAMPLE_DATA_SRC, "-d"},
	[PRINT_WEIGHT] = {"weight", PERF_SAMPLE_WEIGHT_TYPE, "-W"},
	[PRINT_INS_LAT] = {"ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
	[PRINT_RETIRE_LAT] = {"retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W"},
	[PRINT_STATE] = {"state", 0, NULL},
	[PRINT_CGROUP] = {"cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups"},
	[PRINT_IP] = {"ip", PERF_SAMPLE_IP, NULL},
	[PRINT_SYM] = {"sym", 0, NULL},
	[PRINT_SYMOFF] = {"symoff", 0, NULL},
	[PRINT_DSO] = {"dso", 0, NULL},
	[PRINT_SRCLINE] = {"srcline", 0, NULL},
	[PRINT_IREGS] = {"iregs", PERF_SAMPLE_REGS_INTR, "-I"},
	[PRINT_UREGS] = {"uregs", PERF_SAMPLE_REGS_USER, "--user-regs"},
	[PRINT_BRSTACK] = {"brstack", PERF_SAMPLE_BRANCH_STACK, "-b"},
	[PRINT_BRSTACKSYM] = {"brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b"},
	[PRINT_INSNLEN] = {"insnlen", PERF_SAMPLE_IP, NULL},
	[PRINT_INSN] = {"insn", PERF_SAMPLE_IP, NULL},
	[PRINT_DISASM] = {"disasm", PERF_SAMPLE_IP, NULL},
	[PRINT_PHYS_ADDR] = {"phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data"},
	[PRINT_DATA_PAGE_SIZE] = {"data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"},
	[PRINT_CODE_PAGE_SIZE] = {"code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"},
};

struct field_choice field_choice_default(void)
{
	return (struct field_choice){.fields = {[CLASS_HARDWARE] = USUAL,
						[CLASS_SOFTWARE] = USUAL,
						[CLASS_TRACEPOINT] = WHO_AND_WHEN | FIELD(TRACE),
						[CLASS_RAW] = USUAL | MEMORY,
						[CLASS_BREAKPOINT] = USUAL}};
}

static struct sift_error *find_field(const char *name, uint64_t *bit)
{
	struct suggestion suggestion = {.typed = name};
	scoped(out) struct out known = {};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		*bit = BIT(i);
		if (equal(fields[i].name, name))
			return NULL;
		suggestion_offer(&suggestion, fields[i].name);
		out_printf(&known, " %s", fields[i].name);
	}
	if (suggestion.best)
		return error_usage("there is no field '%s'. Did you mean '%s'?", name,
				   suggestion.best);
	return error_usage("there is no field '%s'. They are:%s", name, out_text(&known));
}

static struct sift_error *apply(struct field_choice *choice, size_t class, const string_vec *words)
{
	bool replaces = !words->count || !strchr("+-", *words->items[0]);

	if (replaces) {
		choice->fields[class] = choice->named[class] = 0;
		choice->replaced[class] = true;
	}
	vec_each(word, words) {
		uint64_t bit;

		if (replaces == (strchr("+-", **word) != NULL))
			return error_usage(
				"-F takes either a list of fields or a list of +FIELD and -FIELD");
		TRY(find_field(*word + !replaces, &bit));
		choice->fields[class] =
			**word == '-' ? choice->fields[class] & ~bit : choice->fields[class] | bit;
		choice->named[class] = (choice->named[class] | bit) & choice->fields[class];
	}
	return NULL;
}

struct sift_error *field_choice_parse(struct field_choice *choice, const char *text)
{
	static const char *const classes[CLASS_COUNT] = {"hw:", "sw:", "trace:", "raw:", "break:"};
	const char *colon = strchr(text, ':');
	scoped(strings) string_vec words = {};
	bool applied = false;

	split(colon ? colon + 1 : text, ",", &words);
	if (!colon && !words.count)
		return error_usage("-F needs a list of fields");
	for (size_t class = 0; class < CLASS_COUNT; class ++) {
		if (colon && !starts_with(text, classes[class]))
			continue;
		TRY(apply(choice, class, &words));
		applied = true;
	}
	return applied ? NULL
		       : error_usage("in -F %s, the type must be hw, sw, trace, raw or break",
				     text);
}

static enum event_class class_of(const struct perf_event_attr *attr)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
	case PERF_TYPE_HW_CACHE:
		return CLASS_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return CLASS_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return CLASS_TRACEPOINT;
	case PERF_TYPE_BREAKPOINT:
		return CLASS_BREAKPOINT;
	default:
		return CLASS_RAW;
	}
}

struct sift_error *field_choice_for(const struct field_choice *choice, uint64_t anywhere,
				    const struct event *event, bool with_stacks, uint64_t *chosen)
{
	const struct perf_event_attr *attr = &event->attr.is;
	enum event_class class = class_of(attr);

	*chosen = choice->fields[class];
	if (class != CLASS_TRACEPOINT)
		*chosen &= ~FIELD(TRACE);
	else if (with_stacks && attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
		 !choice->replaced[class])
		*chosen |= WHERE;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!fields[i].sample_type || fields[i].sample_type & attr->sample_type)
			continue;
		if (choice->named[class] & BIT(i) && !(fields[i].sample_type & anywhere))
			return error_new("the samples of '%s' don't hold the field '%s'%s%s",
					 event->name, fields[i].name,
					 fields[i].recorded_by ? ". Record with " : "",
					 fields[i].recorded_by ?: "");
		*chosen &= ~BIT(i);
	}
	return NULL;
}
