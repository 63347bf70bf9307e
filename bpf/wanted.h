/* The map by which user space names tasks to a program that visits them all. */
#pragma once

/* A key is a thread's id, or a process's with this added. */
#define WANTED_PROCESS (1U << 31)
#define WANTED_ENTRIES (1 << 16)
