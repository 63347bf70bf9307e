#include "format/waits.h"

const struct thread_state_kind thread_state_kinds[THREAD_STATES] = {
	[STATE_RUNNING] = {"running", "[running]"},
	[STATE_RUNNABLE] = {"runnable", "[runnable]"},
	[STATE_BLOCKED] = {"blocked", "[blocked]"},
	[STATE_SLEEP] = {"sleep", "[blocked: sleep]"},
	[STATE_LOCK] = {"lock", "[blocked: lock]"},
	[STATE_DISK] = {"disk", "[blocked: disk]"},
	[STATE_NETWORK] = {"network", "[blocked: network]"},
	[STATE_PIPE] = {"pipe", "[blocked: pipe]"},
	[STATE_POLL] = {"poll", "[blocked: poll]"},
	[STATE_FAULT] = {"fault", "[blocked: page fault]"},
	[STATE_CHILD] = {"child", "[blocked: child]"},
	[STATE_STOPPED] = {"stopped", "[blocked: stopped]"},
	[STATE_IDLE] = {"idle", "[blocked: idle]"},
	[STATE_OTHER] = {"other", "[blocked: other]"},
	[STATE_UNEXPLAINED] = {"unexplained", "[unexplained]"},
};
