/* Walks the current task's user stack by the tables of its code, and asks for those that it lacks.
 */
#pragma once

#include "bpf/region.bpf.h"

#include <linux/perf_event.h>

#define RECENT_REGIONS 16
#define RECENT_RULE_BITS 11
#define WINDOW_WORDS 64
#define ASKED_SLOTS 256
#define ASK_AGAIN_NS 50000000
/* No page is smaller, so a piece is there whole or not at all. */
#define PIECE_BYTES 4096
#define DUMP_BYTES (MESSAGE_WORDS * sizeof(__u64))

const volatile struct unwinder_constants unwinder SEC(".rodata.unwinder") = {};

struct recent_rule {
	__u64 identity, offset;
	struct table_rule rule;
};

/*
 * Each CPU has one, as the kernel never runs two of these programs at once there. A call costs more
 * than all else that a frame needs, so it keeps what the last calls found.
 */
struct user_walk {
	__u64 pc, sp, fp;
	__u64 fp_at; /* it is loaded from there once a rule needs it; 0: it has been */
	__u64 link;  /* 0: unknown */
	__u32 pc_is_exact, has_guessed;

	__u64 edition; /* the regions of any other are void */
	__u32 regions_found, last_region;
	struct region regions[RECENT_REGIONS];
	__u64 window_start, window_bytes;
	__u64 window[WINDOW_WORDS]; /* of the stack */
	/* These outlast a walk, as an identity never stands for other code. */
	struct recent_rule rules[1 << RECENT_RULE_BITS];

	struct tree_search search;
	/* From any of these on, it can be sent as it lies. */
	__u64 envelope[ENVELOPE_WORDS];
	struct user_registers registers;
	struct stack_message message;
	/* The excess is for the verifier. */
	__u64 words[MESSAGE_WORDS + PIECE_BYTES / sizeof(__u64)];
};

struct asked {
	__u64 key, time_ns;
};

struct table {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(union table_cell));
	__uint(max_entries, 1);
	__uint(map_flags, BPF_F_INNER_MAP | BPF_F_MMAPABLE);
};

/* By the identity of their code. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH_OF_MAPS);
	__uint(key_size, sizeof(__u64));
	__uint(max_entries, UNWINDER_TABLES);
	__array(values, struct table);
} tables SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} requests SEC(".maps");

MAP(asked, ARRAY, __u32, struct asked, ASKED_SLOTS, 0);
MAP(walks, ARRAY, __u32, struct user_walk, 1, 0);

enum {
	GO_ON,
	STOP
};

INLINED struct user_walk *own_walk(void)
{
	return array_at(walks, bpf_get_smp_processor_id());
}

/* Each process may ask, as the last one that did may have ended before it could be looked into. */
INLINED void ask_for_table(const struct region *region, __u64 address)
{
	const __u64 key = mixed(region->identity, bpf_get_current_pid_tgid() >> 32),
		    now = bpf_ktime_get_ns();
	struct asked *last = array_at(asked, key % ASKED_SLOTS);

	if (!last || (last->key == key && now - last->time_ns < ASK_AGAIN_NS))
		return;
	*last = (struct asked){key, now};

	struct table_request request = {
		region->identity, address,
		task_id_in((const void *)bpf_get_current_task(), unwinder.pid_namespace),
		region->kind};

	bpf_ringbuf_output(&requests, &request, sizeof(request), 0);
}

INLINED const union table_cell *read_cell(void *table, __u32 cell)
{
	return bpf_map_lookup_elem(table, &cell);
}

INLINED int region_has(const struct user_walk *walk, const struct region *region, __u64 address)
{
	return region->edition == walk->edition &&
	       address - region->start < region->end - region->start;
}

/* The functions that aren't inlined are global, so that the verifier checks each once. */

/* Sets `last_region`. Most stacks go to and fro between a few. */
__attribute__((noinline)) int enter_region(__u64 address)
{
	struct user_walk *walk = own_walk();
	__u32 index;

	if (!walk)
		return 0;
	for (index = 0; index < RECENT_REGIONS; index++) {
		walk->last_region = index;
		if (region_has(walk, &walk->regions[index], address))
			return 0;
	}
	walk->last_region = index = walk->regions_found++ % RECENT_REGIONS;
	region_find(&walk->regions[index], address, &walk->search);
	/* Where no code was found, the tree may have been changing. */
	walk->regions[index].edition = walk->regions[index].kind == CODE_OTHER ? 0 : walk->edition;
	return 0;
}

/* 0 if there is none. */
__attribute__((noinline)) int look_up_rule(const struct region *region, __u64 address,
					   struct table_rule *rule)
{
	if (!region || !rule)
		return 0;

	__u64 identity = region->identity;
	void *table = bpf_map_lookup_elem(&tables, &identity);

	if (!table) {
		ask_for_table(region, address);
		return 0;
	}

	const struct table_rule *found = table_find_rule(table, read_cell, address - region->base);

	if (found)
		*rule = *found;
	return found != NULL;
}

INLINED const struct region *region_of(struct user_walk *walk, __u64 address)
{
	const struct region *last = &walk->regions[walk->last_region % RECENT_REGIONS];

	if (!region_has(walk, last, address))
		enter_region(address);
	return &walk->regions[walk->last_region % RECENT_REGIONS];
}

/* NULL if there is none. */
INLINED const struct table_rule *rule_for(struct user_walk *walk, const struct region *region,
					  __u64 address)
{
	const __u64 offset = address - region->base;
	struct recent_rule *recent =
		&walk->rules[mixed(region->identity, offset) % (1 << RECENT_RULE_BITS)];

	if (region->kind == CODE_OTHER)
		return NULL;
	if (recent->identity == region->identity && recent->offset == offset)
		return &recent->rule;
	if (!look_up_rule(region, address, &recent->rule))
		return NULL;
	recent->identity = region->identity;
	recent->offset = offset;
	return &recent->rule;
}

INLINED int load(__u64 *value, __u64 address)
{
	return !bpf_probe_read_user(value, sizeof(*value), (const void *)address);
}

/* After a small frame come more, so this reads ahead. */
INLINED int load_return_address(struct user_walk *walk, __u64 address)
{
	__u64 at = address - walk->window_start, size = PIECE_BYTES - address % PIECE_BYTES;

	if (at < walk->window_bytes && at % sizeof(__u64) == 0) {
		walk->pc = walk->window[at / sizeof(__u64) % WINDOW_WORDS];
		return 1;
	}
	if (address - walk->sp > sizeof(walk->window) / 4 || address % sizeof(__u64))
		return load(&walk->pc, address);
	if (!is_at_most(&size, sizeof(walk->window)))
		size = sizeof(walk->window);
	if (bpf_probe_read_user(walk->window, size, (const void *)address))
		return 0;
	walk->window_start = address;
	walk->window_bytes = size;
	walk->pc = walk->window[0];
	return 1;
}

/* Moves the walk on to the caller's frame. 0 if it can't. */
INLINED int follow(struct user_walk *walk, const struct table_rule *rule)
{
	const __u32 flags = rule->flags;

	if (flags & RULE_FROM_FP && walk->fp_at) {
		if (!load(&walk->fp, walk->fp_at))
			return 0;
		walk->fp_at = 0;
	}

	const __u64 base = flags & RULE_FROM_FP ? walk->fp : walk->sp;
	__u64 cfa = base + rule->cfa_offset;

	if (!(flags & (RULE_FROM_FP | RULE_FROM_SP)) ||
	    (flags & RULE_GUESS && (base < walk->sp || base % sizeof(__u64))) ||
	    (flags & RULE_LOADS_CFA && !load(&cfa, cfa)))
		return 0;
	cfa += rule->cfa_addend;
	walk->pc = walk->link;
	if (flags & RULE_SAVES_RA
		    ? !load_return_address(walk,
					   (flags & RULE_RA_BY_BASE ? base : cfa) + rule->ra_offset)
		    : !walk->pc)
		return 0;
	if (flags & RULE_SAVES_FP) {
		walk->fp = (flags & RULE_FP_BY_BASE ? base : cfa) + rule->fp_offset;
		walk->fp_at = flags & RULE_FP_IS_SUM ? 0 : walk->fp;
	}
	walk->link = 0;
	if (HAS_LINK_REGISTER && flags & RULE_SIGNAL)
		load(&walk->link, walk->fp_at + sizeof(__u64));
	walk->pc &= unwinder.address_mask;
	walk->pc_is_exact = flags & RULE_SIGNAL;
	walk->sp = cfa;
	return 1;
}

INLINED void add_word(struct user_walk *walk, __u64 word)
{
	__u64 count = walk->message.count;

	if (is_at_most(&count, MESSAGE_WORDS - 1)) {
		walk->words[count] = word;
		walk->message.count++;
	}
}

INLINED long end_as(struct user_walk *walk, enum message_kind kind)
{
	walk->message.kind = kind;
	return STOP;
}

INLINED long arrive(struct user_walk *walk)
{
	return end_as(walk, walk->has_guessed ? MESSAGE_GUESSED : MESSAGE_WHOLE);
}

/* makecontext() plants a return address at the start of a function, where no call comes before. */
INLINED int is_planted(const struct user_walk *walk, const struct region *region)
{
	struct table_rule rule = {};

	return !walk->pc_is_exact && look_up_rule(region, walk->pc, &rule) && rule.flags &&
	       !(rule.flags & RULE_GUESS);
}

static long add_frame(__u32 depth, struct user_walk **context)
{
	struct user_walk *walk = *context;
	/* A call may be the last instruction of its function. */
	const __u64 address = walk->pc - !walk->pc_is_exact;
	const struct region *region = region_of(walk, address);
	const struct table_rule *rule = rule_for(walk, region, address);

	if (!rule)
		return end_as(walk, MESSAGE_DUMP);
	if (depth && walk->pc_is_exact)
		add_word(walk, PERF_CONTEXT_USER);
	add_word(walk, walk->pc);
	if (rule->flags & RULE_OUTERMOST)
		return arrive(walk);
	if (rule->flags & RULE_GUESS && region->kind == CODE_FILE) {
		if (is_planted(walk, region))
			return arrive(walk);
		walk->has_guessed = 1;
	}
	if (!follow(walk, rule))
		return end_as(walk, MESSAGE_DUMP);
	if (walk->pc)
		return GO_ON;
	return rule->flags & (RULE_GUESS | RULE_SIGNAL) ? end_as(walk, MESSAGE_DUMP) : arrive(walk);
}

/* From `sp` up to `pc`, which stands for the end. */
static long copy_piece(__attribute__((unused)) __u32 index, __attribute__((unused)) void *nothing)
{
	struct user_walk *walk = own_walk();

	if (!walk || walk->sp >= walk->pc)
		return STOP;

	__u64 done = walk->sp - walk->message.sp, size = PIECE_BYTES - walk->sp % PIECE_BYTES;

	if (!is_at_most(&done, DUMP_BYTES) || !is_at_most(&size, PIECE_BYTES) ||
	    bpf_probe_read_user((__u8 *)walk->words + done, size, (const void *)walk->sp))
		return STOP;
	walk->sp += size;
	return GO_ON;
}

INLINED void dump_stack(struct user_walk *walk, const struct mm_struct *mm)
{
	const __u64 start = walk->sp = walk->message.sp;
	struct region *stack = walk->regions;

	stack->edition = 0;
	walk->pc = start + DUMP_BYTES;
	if (map_at(mm, start, &walk->search, stack) && stack->end < walk->pc)
		walk->pc = stack->end;
	bpf_loop(DUMP_BYTES / PIECE_BYTES + 2, copy_piece, NULL, 0);
	walk->message.count = (__u16)((walk->sp - start) / sizeof(__u64));
	if (walk->message.count >= MESSAGE_WORDS) {
		walk->message.count = MESSAGE_WORDS;
		walk->message.kind = MESSAGE_CUT_DUMP;
	}
}

INLINED void begin(struct user_walk *walk)
{
	const struct user_registers *registers = &walk->registers;

	walk->pc = registers->pc;
	walk->message.sp = walk->sp = registers->sp;
	walk->fp = registers->fp;
	walk->link = LINK_REGISTER(registers);
	walk->pc_is_exact = 1;
	walk->fp_at = walk->window_bytes = 0;
	walk->has_guessed = walk->message.count = 0;
	walk->message.kind = IS_32_BIT(registers) ? MESSAGE_DUMP : MESSAGE_TOO_DEEP;
}

/* Into the CPU's message, whose kind is MESSAGE_DUMP if it got stuck. NULL without a user space. */
INLINED struct user_walk *walk_stack(struct task_struct *task)
{
	const struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct user_walk *walk = own_walk(), *handed = walk;

	if (!walk || !mm || BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    bpf_probe_read_kernel(&walk->registers, sizeof(walk->registers),
				  (const void *)bpf_task_pt_regs(task)))
		return NULL;
	begin(walk);
	walk->edition = edition_of_maps(task) ?: walk->edition + 1;
	/* The kernel's workers for io_uring are threads of a process, but never in user space. */
	if (!BPF_CORE_READ(mm, start_code) || !walk->sp)
		walk->message.kind = MESSAGE_NO_STACK;
	if (walk->message.kind == MESSAGE_TOO_DEEP)
		bpf_loop(unwinder.max_frames, add_frame, &handed, 0);
	return walk;
}
