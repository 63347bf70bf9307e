/*
 * Signals, for a command whose main thread serves the terminal while others work. Whichever thread
 * gets one, it only makes a descriptor readable.
 */
#pragma once

#include "base/error.h"

enum alarm {
	ALARM_END = 1 << 0,   /* Ctrl-C, SIGTERM or a hangup */
	ALARM_STOP = 1 << 1,  /* Ctrl-Z */
	ALARM_SAVE = 1 << 2,  /* SIGUSR2 */
	ALARM_CHILD = 1 << 3, /* one has ended */
	ALARM_WOKEN = 1 << 4, /* the process was stopped, and goes on */
};

/* Once. They are caught until the process ends. */
MUST_USE struct sift_error *alarms_open(int *fd);
/* Those that have come since the last call. */
unsigned int alarms_take(void);
/* Stops the process, as Ctrl-Z would have, and returns when it goes on. */
void alarms_stop(void);
/* From here on Ctrl-C ends the process at once, in case the closing work hangs. */
void alarms_give_up_ending(void);
