/*
 * The kinds of line. Those of `kinds` take the keys listed there; for `event`, `sample` and
 * `build_id`, see their functions. A key that is left out is 0, except as field_value() says.
 *
 * A record's `time` is `now` unless it says otherwise, and each moves `now` on by `step`.
 */
#include "recording.h"

#define KERNEL_START UINT64_C(0xffff000000000000)
#define FIRST_CONTEXT ((uint64_t)PERF_CONTEXT_MAX)
#define FIRST_OWN_TYPE 64 /* from here on, records have no trailer */
#define FIRST_WRAPPED_TYPE 0x4653
#define BUILD_ID_BYTES 20
#define RECORD_BUILD_ID 67
#define RECORD_EVENT_UPDATE 78
#define X86_64_BP_SP_IP (1 << 6 | 1 << 7 | 1 << 8)

#define SAMPLE_FIELD(name)                                                                         \
	{                                                                                          \
#name, PERF_SAMPLE_##name                                                          \
	}

static const struct {
	const char *name;
	uint64_t value;
} predefined[] = {
	{"seed", 1},
	{"now", 1000000000},
	{"step", 1000000},
	/* In a chain. */
	{"K", (uint64_t)PERF_CONTEXT_KERNEL},
	{"U", (uint64_t)PERF_CONTEXT_USER},
	{"DEFERRED", (uint64_t)-640},
	/* For `misc`. */
	{"EXEC", 1 << 13},
	{"DATA", 1 << 13},
	{"OUT", 1 << 13},
	{"PREEMPT", 1 << 14},
	{"EXACT", 1 << 14},
	/* For the `weight` of a wait, to add to its count. */
	{"RUNNABLE", UINT64_C(1) << 32},
	{"SLEEP", UINT64_C(3) << 32},
	{"LOCK", UINT64_C(4) << 32},
	{"DISK", UINT64_C(5) << 32},
	{"POLL", UINT64_C(8) << 32},
	{"SUM", UINT64_C(1) << 48},
	{"WOKEN", UINT64_C(8) << 48},
	{"BY_INTERRUPT", UINT64_C(16) << 48},
	/* For an event's `fields`. */
	SAMPLE_FIELD(IP),
	SAMPLE_FIELD(TID),
	SAMPLE_FIELD(TIME),
	SAMPLE_FIELD(ADDR),
	SAMPLE_FIELD(CPU),
	SAMPLE_FIELD(PERIOD),
	SAMPLE_FIELD(READ),
	SAMPLE_FIELD(CALLCHAIN),
	SAMPLE_FIELD(BRANCH_STACK),
	SAMPLE_FIELD(REGS_USER),
	SAMPLE_FIELD(STACK_USER),
	SAMPLE_FIELD(WEIGHT_STRUCT),
	SAMPLE_FIELD(DATA_SRC),
	SAMPLE_FIELD(REGS_INTR),
	SAMPLE_FIELD(PHYS_ADDR),
	SAMPLE_FIELD(CGROUP),
	SAMPLE_FIELD(DATA_PAGE_SIZE),
	SAMPLE_FIELD(CODE_PAGE_SIZE),
};

enum shape {
	U16 = 1,
	U32,
	U64,
	TEXT,
	LIST,
	COUNTED_LIST,
	COUNTED_PAIRS,
	FILE_IDENTITY, /* the build id of that key if there is one, or else `inode` */
};

static const struct kind {
	const char *verb;
	uint32_t type;
	struct field {
		enum shape shape;
		const char *key;
	} fields[10];
} kinds[] = {
	// clang-format off
	{"mmap", 1, {{U32, "pid"}, {U32, "tid"}, {U64, "start"}, {U64, "length"}, {U64, "offset"},
		     {TEXT, "path"}}},
	{"lost", 2, {{U64, "event"}, {U64, "count"}}},
	{"comm", 3, {{U32, "pid"}, {U32, "tid"}, {TEXT, "name"}}},
	{"exit", 4, {{U32, "pid"}, {U32, "ppid"}, {U32, "tid"}, {U32, "ptid"}, {U64, "time"}}},
	{"throttle", 5, {{U64, "time"}, {U64, "event"}, {U64, "event"}}},
	{"unthrottle", 6, {{U64, "time"}, {U64, "event"}, {U64, "event"}}},
	{"fork", 7, {{U32, "pid"}, {U32, "ppid"}, {U32, "tid"}, {U32, "ptid"}, {U64, "time"}}},
	{"mmap2", 10, {{U32, "pid"}, {U32, "tid"}, {U64, "start"}, {U64, "length"}, {U64, "offset"},
		       {FILE_IDENTITY, "build_id"}, {U32, "prot"}, {U32, "flags"}, {TEXT, "path"}}},
	{"lost_samples", 13, {{U64, "count"}}},
	{"switch", 14},
	{"switch_cpu", 15, {{U32, "other"}, {U32, "other"}}},
	{"namespaces", 16, {{U32, "pid"}, {U32, "tid"}, {COUNTED_PAIRS, "links"}}},
	{"ksymbol", 17, {{U64, "start"}, {U32, "length"}, {U16, "kind"}, {U16, "unregister"},
			 {TEXT, "name"}}},
	{"bpf_event", 18, {{U16, "kind"}, {U16, "flags"}, {U32, "program"}, {U64, "tag"}}},
	{"cgroup", 19, {{U64, "cgroup"}, {TEXT, "path"}}},
	{"text_poke", 20, {{U64, "start"}, {U16, "old_length"}, {U16, "new_length"}, {TEXT, "bytes"}}},
	{"deferred", 22, {{U64, "cookie"}, {COUNTED_LIST, "chain"}}},
	{"round", 68},
	{"filtered", 0x4653, {{U64, "event"}, {U64, "time"}, {U32, "cpu"}, {U32, "clause"},
			      {U64, "count"}, {U64, "periods"}}},
	{"filter", 0x4654, {{U64, "event"}, {U32, "flags"}, {U32, "clauses"}, {TEXT, "text"},
			    {TEXT, "first"}, {TEXT, "second"}}},
	{"totals", 0x4655, {{U64, "event"}, {U32, "flags"}, {U32, "clauses"}, {U64, "count"},
			    {U64, "kept"}, {U64, "lost"}, {U64, "filtered"}, {U64, "periods"},
			    {LIST, "by_clause"}}},
	{"loss_span", 0x4656, {{U64, "event"}, {U64, "time"}, {U32, "cpu"}, {U32, "cause"},
			       {U64, "count"}, {U64, "since"}}},
	{"coverage", 0x4657, {{U64, "event"}, {U32, "flags"}, {U32, "cpus"}, {LIST, "figures"}}},
	{"times", 0x465a, {{U64, "event"}, {U64, "time"}, {U32, "pid"}, {U32, "tid"}, {U64, "since"},
			   {U64, "running"}, {U64, "runnable"}, {U64, "blocked"}, {U64, "unexplained"}}},
	// clang-format on
};

void recording_define_names(struct script *script)
{
	for (size_t i = 0; i < COUNT_OF(predefined); i++)
		*script_variable(script, predefined[i].name) = predefined[i].value;
}

static uint64_t field_value(struct script *script, const char *key)
{
	uint64_t otherwise = 0;

	if (!strcmp(key, "tid"))
		otherwise = script_number(script, "pid", 0);
	else if (!strcmp(key, "ptid"))
		otherwise = script_number(script, "ppid", 0);
	else if (!strcmp(key, "time"))
		otherwise = *script_variable(script, "now");
	else if (!strcmp(key, "event") || !strcmp(key, "period"))
		otherwise = 1;
	else if (!strcmp(key, "prot"))
		otherwise = 5; /* PROT_READ | PROT_EXEC */
	return script_number(script, key, otherwise);
}

static const struct perf_event_attr *attr_of(const struct recording *recording,
					     struct script *script)
{
	const uint64_t id = field_value(script, "event");

	if (!id || id > recording->event_count)
		script_fail(script, "there is no such", "event");
	return &recording->events[id - 1].attr;
}

/* `as` names its id. With READ, its samples hold the counts of `members` events, from itself on. */
static void add_event(struct recording *recording, struct script *script)
{
	if (recording->event_count == MOST_EVENTS)
		script_fail(script, "no room for another", "event");

	struct scripted_event *const event = &recording->events[recording->event_count++];
	const uint64_t fields = field_value(script, "fields");

	event->name = script_text(script, "name");
	event->members = (uint32_t)field_value(script, "members");
	event->attr = (struct perf_event_attr){
		.type = (uint32_t)field_value(script, "type"),
		.size = PERF_ATTR_SIZE_VER5,
		.config = field_value(script, "config"),
		.sample_period = field_value(script, "period"),
		.sample_type = fields | PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_ID | (fields & PERF_SAMPLE_READ ? PERF_FORMAT_GROUP : 0),
		.inherit = field_value(script, "inherit") != 0,
		.enable_on_exec = field_value(script, "on_exec") != 0,
		.sample_id_all = 1,
		.context_switch = field_value(script, "switches") != 0,
		.branch_sample_type = field_value(script, "branch_type"),
		.sample_regs_user = fields & PERF_SAMPLE_REGS_USER ? X86_64_BP_SP_IP : 0,
		.sample_stack_user = (uint32_t)field_value(script, "stack_bytes"),
		.sample_regs_intr = fields & PERF_SAMPLE_REGS_INTR ? X86_64_BP_SP_IP : 0,
	};
	if (script_has(script, "as"))
		*script_variable(script, script_text(script, "as").bytes) = recording->event_count;
}

/* A build id is given as one byte, which it repeats. */
static void put_build_id(struct buffer *out, struct script *script)
{
	uint8_t bytes[BUILD_ID_BYTES];

	memset(bytes, (uint8_t)field_value(script, "build_id"), sizeof(bytes));
	put_bytes(out, bytes, sizeof(bytes));
}

static void put_list(struct buffer *out, const struct list *list)
{
	put_bytes(out, list->items, list->count * sizeof(*list->items));
}

static void put_field(struct buffer *out, struct script *script, struct field field)
{
	struct list list;
	struct text text;

	switch (field.shape) {
	case U16:
		put_u16(out, field_value(script, field.key));
		break;
	case U32:
		put_u32(out, field_value(script, field.key));
		break;
	case U64:
		put_u64(out, field_value(script, field.key));
		break;
	case TEXT:
		text = script_text(script, field.key);
		put_bytes(out, text.bytes, strlen(text.bytes) + 1);
		break;
	case LIST:
	case COUNTED_LIST:
	case COUNTED_PAIRS:
		script_list(script, field.key, &list);
		if (field.shape != LIST)
			put_u64(out, list.count / (field.shape == COUNTED_PAIRS ? 2 : 1));
		put_list(out, &list);
		break;
	case FILE_IDENTITY:
		if (script_has(script, field.key)) {
			put_bytes(out, (const uint8_t[4]){BUILD_ID_BYTES}, 4);
			put_build_id(out, script);
			break;
		}
		put_u64(out, 0);
		put_u64(out, field_value(script, "inode"));
		put_u64(out, 0);
		break;
	}
}

static void align(struct buffer *out)
{
	pad_to(out, (out->size + 7) / 8 * 8);
}

static uint64_t mode_of_pid(struct script *script)
{
	return (uint32_t)field_value(script, "pid") == UINT32_MAX ? PERF_RECORD_MISC_KERNEL
								  : PERF_RECORD_MISC_USER;
}

/* For the header's list. It takes `build_id`, `path`, and pid=-1 if it is the kernel's. */
static void add_build_id(struct buffer *out, struct script *script)
{
	const size_t start = begin_record(out, RECORD_BUILD_ID, mode_of_pid(script) | 1 << 15);

	put_u32(out, UINT32_MAX);
	put_build_id(out, script);
	put_bytes(out, (const uint8_t[4]){BUILD_ID_BYTES}, 4);
	put_field(out, script, (struct field){TEXT, "path"});
	align(out);
	end_record(out, start);
}

struct optional_field {
	uint64_t bit;
	struct field field;
};

/* Those of `wanted` that `sample_type` has. */
static void put_optional(struct buffer *out, struct script *script, uint64_t sample_type,
			 const struct optional_field *wanted)
{
	for (; wanted->bit; wanted++)
		if (sample_type & wanted->bit)
			put_field(out, script, wanted->field);
}

static void put_counts(struct buffer *out, struct script *script)
{
	struct list counts;

	script_list(script, "counts", &counts);
	put_u64(out, counts.count);
	for (uint32_t i = 0; i < counts.count; i++) {
		put_u64(out, counts.items[i]);
		put_u64(out, field_value(script, "event") + i);
	}
}

/* `branches` is FROM,TO,FLAGS for each. */
static void put_branches(struct buffer *out, struct script *script)
{
	struct list branches;

	script_list(script, "branches", &branches);
	put_u64(out, branches.count / 3);
	put_list(out, &branches);
}

static void put_registers(struct buffer *out, struct script *script, uint64_t ip)
{
	put_u64(out, PERF_SAMPLE_REGS_ABI_64);
	put_u64(out, field_value(script, "bp"));
	put_u64(out, field_value(script, "sp"));
	put_u64(out, script_number(script, "user_ip", ip));
}

/* `stack` has the words from `sp` up. */
static void put_stack(struct buffer *out, struct script *script, size_t room_bytes)
{
	struct list words;

	script_list(script, "stack", &words);
	if (words.count * sizeof(uint64_t) > room_bytes)
		script_fail(script, "the event's stack_bytes has no room for", "stack");
	put_u64(out, room_bytes);

	const size_t end = out->size + room_bytes;

	put_list(out, &words);
	pad_to(out, end);
	put_u64(out, words.count * sizeof(uint64_t));
}

/* Its `ip` is the first address of its `chain` unless it says otherwise, and gives its mode. */
static void add_sample(struct recording *recording, struct script *script)
{
	static const struct optional_field before_counts[] = {
		{PERF_SAMPLE_TID, {U32, "pid"}},       {PERF_SAMPLE_TID, {U32, "tid"}},
		{PERF_SAMPLE_TIME, {U64, "time"}},     {PERF_SAMPLE_ADDR, {U64, "addr"}},
		{PERF_SAMPLE_CPU, {U32, "cpu"}},       {PERF_SAMPLE_CPU, {U32, "reserved"}},
		{PERF_SAMPLE_PERIOD, {U64, "period"}}, {},
	};
	static const struct optional_field after_stack[] = {
		{PERF_SAMPLE_WEIGHT_STRUCT, {U64, "weight"}},
		{PERF_SAMPLE_DATA_SRC, {U64, "data_src"}},
		{},
	};
	static const struct optional_field last[] = {
		{PERF_SAMPLE_PHYS_ADDR, {U64, "phys_addr"}},
		{PERF_SAMPLE_CGROUP, {U64, "cgroup"}},
		{PERF_SAMPLE_DATA_PAGE_SIZE, {U64, "data_page_size"}},
		{PERF_SAMPLE_CODE_PAGE_SIZE, {U64, "code_page_size"}},
		{},
	};
	const struct perf_event_attr *const attr = attr_of(recording, script);
	const uint64_t has = attr->sample_type, time = field_value(script, "time");
	struct buffer *const out = &recording->records;
	struct list chain;
	uint32_t leaf = 0;

	script_list(script, "chain", &chain);
	while (leaf < chain.count && chain.items[leaf] >= FIRST_CONTEXT)
		leaf++;

	const uint64_t ip = script_number(script, "ip", leaf < chain.count ? chain.items[leaf] : 0);
	const uint64_t mode = ip >= KERNEL_START ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	const size_t start =
		begin_record(out, PERF_RECORD_SAMPLE, mode | field_value(script, "misc"));

	put_u64(out, field_value(script, "event"));
	if (has & PERF_SAMPLE_IP)
		put_u64(out, ip);
	put_optional(out, script, has, before_counts);
	if (has & PERF_SAMPLE_READ)
		put_counts(out, script);
	if (has & PERF_SAMPLE_CALLCHAIN) {
		put_u64(out, chain.count);
		put_list(out, &chain);
	}
	if (has & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, script);
	if (has & PERF_SAMPLE_REGS_USER)
		put_registers(out, script, ip);
	if (has & PERF_SAMPLE_STACK_USER)
		put_stack(out, script, attr->sample_stack_user);
	put_optional(out, script, has, after_stack);
	if (has & PERF_SAMPLE_REGS_INTR)
		put_registers(out, script, ip);
	put_optional(out, script, has, last);
	end_record(out, start);
	if (!recording->first_sample_ns || time < recording->first_sample_ns)
		recording->first_sample_ns = time;
	if (time > recording->last_sample_ns)
		recording->last_sample_ns = time;
}

static uint64_t misc_of(const struct kind *kind, struct script *script)
{
	const uint64_t misc = field_value(script, "misc");

	if (kind->type == PERF_RECORD_MMAP2 && script_has(script, "build_id"))
		return misc | mode_of_pid(script) | 1 << 14;
	if (kind->type == PERF_RECORD_MMAP2 || kind->type == PERF_RECORD_MMAP)
		return misc | mode_of_pid(script);
	return misc;
}

static void add_other(struct recording *recording, struct script *script, const struct kind *kind)
{
	static const struct optional_field trailer[] = {
		{PERF_SAMPLE_TID, {U32, "pid"}},
		{PERF_SAMPLE_TID, {U32, "tid"}},
		{PERF_SAMPLE_TIME, {U64, "time"}},
		{PERF_SAMPLE_CPU, {U32, "cpu"}},
		{PERF_SAMPLE_CPU, {U32, "reserved"}},
		{PERF_SAMPLE_IDENTIFIER, {U64, "event"}},
		{},
	};
	struct buffer *const out = &recording->records;
	const size_t outer = out->size;

	if (kind->type >= FIRST_WRAPPED_TYPE) {
		begin_record(out, RECORD_EVENT_UPDATE, 0);
		put_u64(out, kind->type);
		put_u64(out, field_value(script, "event"));
	}

	const size_t start = begin_record(out, kind->type, misc_of(kind, script));

	for (const struct field *field = kind->fields; field->key; field++)
		put_field(out, script, *field);
	align(out);
	if (kind->type < FIRST_OWN_TYPE)
		put_optional(out, script, attr_of(recording, script)->sample_type, trailer);
	end_record(out, start);
	end_record(out, outer);
}

void recording_add(struct recording *recording, struct script *script, const char *verb)
{
	const struct kind *kind = kinds;

	if (!strcmp(verb, "event")) {
		add_event(recording, script);
		return;
	}
	if (!strcmp(verb, "recorder")) {
		recording->wall_ns = script_number(script, "wall", 0);
		recording->own_ns = script_number(script, "own", 0);
		if (script_has(script, "option"))
			recording->option = script_text(script, "option");
		return;
	}
	if (!strcmp(verb, "build_id")) {
		add_build_id(&recording->build_ids, script);
		return;
	}
	while (kind < kinds + COUNT_OF(kinds) && strcmp(kind->verb, verb) != 0)
		kind++;
	if (kind < kinds + COUNT_OF(kinds))
		add_other(recording, script, kind);
	else if (!strcmp(verb, "sample"))
		add_sample(recording, script);
	else
		script_fail(script, "there is no kind of line", verb);
	*script_variable(script, "now") += *script_variable(script, "step");
}
