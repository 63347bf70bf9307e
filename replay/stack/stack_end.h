/* Whether a stack reaches the start of its thread; and if not, why and where it stops. */
#pragma once

#include "format/unwound.h"
#include "replay/resolver.h"

/* Recordings hold these numbers, in four bits: see format/unwound.h. */
enum stack_end {
	STACK_WHOLE = 0,
	STACK_NO_FRAME_POINTER = 1,
	STACK_TOO_DEEP = 2,
	STACK_SMALL_DUMP = 3,
	STACK_SHORT_DUMP = 4, /* the kernel could not copy as much as there was room for */
	STACK_NO_FILE = 5,
	STACK_UNLISTED = 6, /* in JIT code whose rules would come with its name */
	STACK_NO_UNWIND_DATA = 7,
	STACK_LEFT_CODE = 8, /* the rules led to an address that is no code, or nowhere */
	STACK_SWITCHED = 9,  /* it goes on in another stack */
	STACK_ARCHITECTURE = 10,
	STACK_UNKNOWN = 11, /* it may be whole */
	STACK_ENDS,
};

_Static_assert(STACK_ENDS <= UNWOUND_ENDS, "a sample's mark has no room for another");

struct stack_end_kind {
	const char *key;   /* in JSON */
	const char *words; /* after a share of the stacks */
	const char *words_of_one;
};

extern const struct stack_end_kind stack_end_kinds[STACK_ENDS];

/* How many stacks ended in each way. */
struct stack_ends {
	uint64_t all, counts[STACK_ENDS];
	u64_vec by_binary[STACK_ENDS];
	uint64_t marked[UNWOUND_WAYS][STACK_ENDS]; /* those that the recording says end so */
	uint64_t largest_dump_bytes;
	bool is_estimate; /* some chains stood for several */
};

/* `binary` may be NULL. */
static inline void stack_ends_count(struct stack_ends *ends, enum stack_end end,
				    const struct binary *binary, uint32_t weight)
{
	ends->all += weight;
	ends->counts[end] += weight;
	ends->is_estimate |= weight > 1;
	if (!binary)
		return;
	vec_extend(&ends->by_binary[end], binary->index + 1);
	ends->by_binary[end].items[binary->index] += weight;
}

void stack_ends_add(struct stack_ends *sum, const struct stack_ends *part);
void stack_ends_destroy(struct stack_ends *ends);

/* What a function's name says of the frame outside it. */
enum frame_role {
	FRAME_ORDINARY,
	FRAME_MAIN,	 /* only start-up code called it */
	FRAME_START,	 /* it is that code, of a process, a thread or a coroutine */
	FRAME_INTERRUPT, /* nothing called it: the next address is the one that it interrupted */
};

/* One thread's memory of them. */
struct roles {
	struct known_role {
		const struct name *function;
		enum frame_role role;
	} known[256];
};

enum frame_role role_by_name(const char *function);

/* `function` may be NULL. */
static inline enum frame_role role_of(struct roles *roles, const struct name *function)
{
	struct known_role *known =
		&roles->known[hash_mix((uintptr_t)function, 0) % ARRAY_SIZE(roles->known)];

	if (function && unlikely(known->function != function))
		*known = (struct known_role){function, role_by_name(function->raw)};
	return function ? known->role : FRAME_ORDINARY;
}
