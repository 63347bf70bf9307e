/* Why a thread is blocked, by the system call that it is in and the kind of file that this is on.
 */
#pragma once

#include "bpf/waits_shared.h"
#include "format/waits.h"

/* Does the kind of block depend on the file that is the call's first argument? */
bool call_takes_file(uint32_t call);
enum thread_state state_in(struct circumstances circumstances);
