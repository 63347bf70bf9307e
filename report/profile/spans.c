#include "report/profile/spans.h"

#include "base/cleanup.h"
#include "base/text.h"

/* In a stack of the kernel's, the first of these that any function's name has decides. */
static const struct {
	const char *part;
	enum thread_state state;
} signs[] = {
	{"do_signal_stop", STATE_STOPPED},
	{"ptrace_stop", STATE_STOPPED},
	{"do_freezer_trap", STATE_STOPPED},
	{"handle_mm_fault", STATE_FAULT},
	{"do_user_addr_fault", STATE_FAULT},
	{"do_page_fault", STATE_FAULT},
	{"ep_poll", STATE_POLL},
	{"epoll_", STATE_POLL},
	{"do_sys_poll", STATE_POLL},
	{"do_select", STATE_POLL},
	{"core_sys_select", STATE_POLL},
	{"io_cqring_wait", STATE_POLL},
	{"io_schedule", STATE_DISK},
	{"fsync", STATE_DISK},
	{"fdatasync", STATE_DISK},
	{"futex", STATE_LOCK},
	{"semtimedop", STATE_LOCK},
	{"sys_flock", STATE_LOCK},
	{"fcntl_setlk", STATE_LOCK},
	{"pipe_read", STATE_PIPE},
	{"pipe_write", STATE_PIPE},
	{"sock_", STATE_NETWORK},
	{"sys_recv", STATE_NETWORK},
	{"sys_send", STATE_NETWORK},
	{"sys_accept", STATE_NETWORK},
	{"sys_connect", STATE_NETWORK},
	{"nanosleep", STATE_SLEEP},
	{"sigsuspend", STATE_SLEEP},
	{"sigtimedwait", STATE_SLEEP},
	{"sys_pause", STATE_SLEEP},
	{"do_wait", STATE_CHILD},
	{"kernel_wait4", STATE_CHILD},
	{"wait_for_vfork", STATE_CHILD},
};

static const char *function_at(const struct hit *hit, const struct frame *frame)
{
	const struct name *function = frame_resolve(frame, &hit->context)->location.function;

	return function ? function->raw : "";
}

/* Its index in `signs`, or one beyond. */
static size_t sign_at(struct draft *draft, const struct hit *hit, const struct frame *frame)
{
	const struct name *function = frame_resolve(frame, &hit->context)->location.function;
	uint32_t sign = function ? table_get(&draft->signs, function->id) : ARRAY_SIZE(signs);

	if (sign != TABLE_NONE)
		return sign;
	for (sign = 0; sign < ARRAY_SIZE(signs) && !strstr(function->raw, signs[sign].part);)
		sign++;
	table_add(&draft->signs, function->id, sign);
	return sign;
}

/* For a block whose recorder didn't say why. */
static enum thread_state state_by_stack(struct draft *draft, const struct hit *hit,
					const struct stack *stack)
{
	size_t first = ARRAY_SIZE(signs);

	vec_each(frame, &stack->frames)
		if (frame->mode == MODE_KERNEL)
			first = MIN(first, sign_at(draft, hit, frame));
	return first < ARRAY_SIZE(signs) ? signs[first].state : STATE_BLOCKED;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (starts_with(text, *prefixes))
			return true;
	return false;
}

/* How many of the innermost frames are only those of whatever took the stack. */
static size_t count_observers(const struct hit *hit, const struct stack *stack)
{
	static const char *const observers[] = {"bpf_",	       "__bpf_",       "___bpf_",
						"perf_trace_", "__traceiter_", NULL};
	const size_t deepest = 8;
	size_t count = 0;

	for (size_t i = 0; i < MIN(stack->frames.count, deepest); i++)
		if (stack->frames.items[i].mode == MODE_KERNEL &&
		    starts_with_any(function_at(hit, &stack->frames.items[i]), observers))
			count = i + 1;
	return count;
}

/* The innermost frame of the program itself; or else of user space; or else of all. */
static const struct frame *find_caller(const struct hit *hit, const struct frame *frames,
				       size_t count)
{
	static const char *const libraries[] = {"libc.so", "libc-",  "libpthread",
						"librt.",  "ld-",    "libstdc++",
						"libc++",  "[vdso]", NULL};
	const struct frame *innermost = NULL;

	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		if (frame->mode != MODE_USER)
			continue;

		const struct binary *binary = frame_resolve(frame, &hit->context)->location.binary;

		innermost = innermost ?: frame;
		if (binary && binary->is.kind != BINARY_DATA &&
		    !starts_with_any(binary->short_name->raw, libraries))
			return frame;
	}
	return innermost ?: frames;
}

static uint32_t add_label(struct draft *draft, const struct hit *hit, const struct name *label)
{
	vec_push(&draft->frames, places_label(&draft->places, hit->recording->wall.states, label));
	return 1;
}

static uint32_t add_frames(struct draft *draft, const struct hit *hit, const struct frame *frames,
			   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint32_t place = places_ask(&draft->places, hit, &frames[i], false);

		vec_push(&draft->frames, place);
	}
	return (uint32_t)count;
}

static bool has_stack(const struct hit *hit)
{
	return hit->sample.callchain_count || sample_has_dump(&hit->sample);
}

/* Beyond an interrupt's entry is only the task that it happened to meet. */
static size_t count_in_interrupt(const struct hit *hit, const struct stack *stack)
{
	static const char *const entries[] = {"asm_", "el1h_64_", "el0t_64_", NULL};
	size_t count = 0;

	while (count < stack->frames.count && stack->frames.items[count].mode == MODE_KERNEL)
		if (starts_with_any(function_at(hit, &stack->frames.items[count++]), entries))
			break;
	return count;
}

static uint32_t add_waker(struct draft *draft, const struct hit *waker, const struct span *span)
{
	uint32_t depth = 0;

	if (has_stack(waker)) {
		const struct stack *stack = hit_stack(waker);
		const size_t first = count_observers(waker, stack);
		const size_t end = span->waker_is_interrupt ? count_in_interrupt(waker, stack)
							    : stack->frames.count;

		depth = add_frames(draft, waker, stack->frames.items + first, excess(end, first));
	}
	return depth +
	       add_label(draft, waker,
			 names_format(draft->names, "[woken by %s]",
				      span->waker_is_interrupt ? "an interrupt"
							       : waker->context.scene->comm->raw));
}

static const struct name *name_waker(struct draft *draft, const struct hit *waker,
				     const struct span *span)
{
	return span->waker_is_interrupt
		       ? names_intern(draft->names, "[interrupt]")
		       : names_format(draft->names, "%d:%s", (int32_t)waker->sample.tid,
				      waker->context.scene->comm->raw);
}

struct span_frames span_add_frames(struct draft *draft, const struct batch *batch,
				   const struct hit *hit, const struct span *span)
{
	const unsigned int details = draft->places.plan->details;
	const size_t own_at = draft->frames.count;
	struct span_frames added = {span->state};
	struct hit waker = {};

	vec_push(&draft->frames, 0);
	if (span->waker.header) {
		worker_open_batched(hit->worker, batch, &span->waker, &waker);
		added.waker = details & DETAIL_WAKER ? name_waker(draft, &waker, span) : NULL;
	}
	if (span->waker.header && details & DETAIL_STACKS &&
	    hit->recording->wall.options.shows_wakers)
		added.depth = add_waker(draft, &waker, span);

	const struct stack *stack = has_stack(hit) ? hit_stack(hit) : NULL;
	const size_t first = stack ? count_observers(hit, stack) : 0;
	const size_t count = stack ? stack->frames.count - first : 0;

	if (stack && added.state == STATE_BLOCKED)
		added.state = state_by_stack(draft, hit, stack);
	added.truncated = stack && stack->truncated && details & DETAIL_STACKS;
	added.depth += add_label(draft, hit,
				 names_intern(draft->names, thread_state_kinds[added.state].label));
	draft->frames.items[own_at] = vec_last(&draft->frames);
	if (count) {
		struct frame own = *find_caller(hit, stack->frames.items + first, count);

		own.level = NULL;
		draft->frames.items[own_at] = places_ask(&draft->places, hit, &own, true);
	}
	if (count && details & DETAIL_STACKS)
		added.depth += add_frames(draft, hit, stack->frames.items + first, count);
	if (!(details & DETAIL_STACKS))
		draft->frames.count -= added.depth--;
	return added;
}

struct activity {
	uint64_t busy_ns, wall_ns;
};

bool *profile_drop_idle_tasks(struct profile *profile)
{
	bool *is_idle = xcalloc(profile->tasks.count, sizeof(*is_idle));
	scoped(memory) struct activity *threads = xcalloc(profile->tasks.count, sizeof(*threads));
	scoped(table) struct table by_tid = {};

	vec_each(task, &profile->tasks) {
		if (table_get(&by_tid, task->tid) == TABLE_NONE)
			table_add(&by_tid, task->tid, (uint32_t)by_tid.count);

		struct activity *thread = &threads[table_get(&by_tid, task->tid)];

		thread->wall_ns += task->total.period;
		thread->busy_ns += state_is_busy(task->state) ? task->total.period : 0;
	}
	vec_each(task, &profile->tasks) {
		const struct activity *thread = &threads[table_get(&by_tid, task->tid)];
		struct tally *total = &profile->events.items[task->event].total;

		if (!is_idle_share(thread->busy_ns, thread->wall_ns))
			continue;
		is_idle[task - profile->tasks.items] = true;
		total->samples -= task->total.samples;
		total->period -= task->total.period;
		task->total = (struct tally){};
	}
	return is_idle;
}
