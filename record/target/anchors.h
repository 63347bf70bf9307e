/*
 * Anchors keep a running task's events with it, while they are opened, enabled or disabled.
 *
 * A clone notes whether its parent's event is enabled, and only then joins the list that the ioctl
 * walks. So a child that is being cloned just then keeps the old state. Worse, when a CPU goes from
 * a task to its clone, the kernel swaps their events instead of switching them: now the parent has
 * the old state for good, and so has every later child. A swap also parts a group's leader from
 * the task before the members are opened, and the kernel then refuses those.
 *
 * An anchor is a disabled event that is not inherited. Its task's children are then no exact
 * copies, and nothing is swapped. Closing it waits until a clone under way has joined the list. So
 * drop anchors, make the ioctls and lift them; the next ioctls then reach those children too.
 */
#pragma once

#include "base/table.h"
#include "record/target/target.h"

struct anchors {
	bool with_hardware; /* before Linux 6.2, a task's hardware events are swapped by themselves
			     */
	VEC(int) fds;
	struct table done; /* the tasks that have had theirs */
};

void anchors_drop_on(struct anchors *anchors, pid_t tid);
/* On each task that may have inherited the target's events, and had none yet. False if none. */
bool anchors_drop_on_heirs(struct anchors *anchors, const struct target *target);
void anchors_lift(struct anchors *anchors);
void anchors_destroy(struct anchors *anchors);
