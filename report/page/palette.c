#include "report/page/palette.h"

const struct paint_kind paint_kinds[PAINTS] = {
	[PAINT_PROGRAM] = {"program", "program", "#f9b572"},
	[PAINT_LIBRARY] = {"library", "library", "#a8d9a0"},
	[PAINT_JIT] = {"jit", "JIT", "#f2e27a"},
	[PAINT_KERNEL] = {"kernel", "kernel", "#9cc9f0"},
	[PAINT_NAMELESS] = {"nameless", "no name", "#c9ced6"},
	[PAINT_COMMAND] = {"command", "command", "#d9cfc1"},
	[PAINT_REMARK] = {"remark", "not code", "#e8e8e8"},
	[PAINT_RUNNING] = {"running", "running", "#f9b572"},
	[PAINT_RUNNABLE] = {"runnable", "runnable", "#8fd6a4"},
	[PAINT_BLOCKED] = {"blocked", "blocked", "#a5c4f5"},
	[PAINT_UNEXPLAINED] = {"unexplained", "unexplained", "#c9ced6"},
	[PAINT_MUCH_MORE] = {"muchMore", "much more", "#f47c6c"},
	[PAINT_MORE] = {"more", "more", "#fbc0b4"},
	[PAINT_NOISE] = {"noise", "noise, or as the drift", "#d4d4d4"},
	[PAINT_LESS] = {"less", "less", "#b4d4fa"},
	[PAINT_MUCH_LESS] = {"muchLess", "much less", "#6aa9f0"},
};

enum paint paint_of_state(enum thread_state state)
{
	switch (state) {
	case STATE_RUNNING:
		return PAINT_RUNNING;
	case STATE_RUNNABLE:
		return PAINT_RUNNABLE;
	case STATE_UNEXPLAINED:
		return PAINT_UNEXPLAINED;
	default:
		return PAINT_BLOCKED;
	}
}
