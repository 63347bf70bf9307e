/* libbpf's own messages. It has one listener for the whole process, and without one prints them. */
#pragma once

#include <stdarg.h>

#include "base/macros.h"

/* The levels up to this are warnings and information. The rest is a trace of libbpf's every step.
 */
#define LOG_LEVEL_INFO 1

/* Any thread that loads a program may call `hear`. NULL: the messages are dropped. */
void loader_log_to(int (*hear)(unsigned int level, const char *format, va_list arguments));
