/*
 * How a run is steered from outside. record/ takes no signal and knows no terminal: whoever starts
 * a run turns signals or keys into requests. The run calls these on its own thread.
 *
 * The process must outlive SIGPIPE and SIGXFSZ, and must not ignore SIGCHLD, or the command would
 * leave no status.
 */
#pragma once

#include "base/macros.h"

struct requests {
	bool stop;
	bool switch_output;
};

enum run_stage {
	RUN_BEGUN,     /* the target is chosen, and its command is forked */
	RUN_CUT_SHORT, /* it was stopped, and only the closing work is left, which an output can
			  stall */
};

struct control {
	/* Readable while a request waits, and when a child process has ended. */
	int fd;
	/* Takes what has come since the last call, without waiting. */
	struct requests (*take_requests)(const struct control *control);
	void (*reach_stage)(const struct control *control, enum run_stage stage);
};
