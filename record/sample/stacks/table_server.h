/*
 * Gives the kernel's unwinder the tables that it asks for. A table is for a file, and not for a
 * process, and the oldest make way when their memory is used up.
 */
#pragma once

#include <pthread.h>

#include "base/table.h"
#include "base/vec.h"
#include "bpf/unwinder.h"

/* Adding a table makes its thread wait for a grace period, and a new program needs several. */
#define TABLE_SERVER_THREADS 4

struct table_server {
	struct kernel_unwinder *unwinder;
	size_t most_bytes;
	int stop_fd;
	VEC(pthread_t) threads;

	pthread_mutex_t listening; /* held by the thread that takes the next request */
	pthread_mutex_t lock;	   /* over all that follows */
	struct table claimed;	   /* identities whose table is there, or being made */
	VEC(struct served) served; /* the oldest first */
	size_t bytes;
	struct sift_error *error; /* the first */
};

/* It must not be moved. */
MUST_USE struct sift_error *table_server_start(struct table_server *server,
					       struct kernel_unwinder *unwinder, size_t most_bytes);
/* Why the kernel didn't take some table, if it didn't. One that is zeroed may be stopped too. */
MUST_USE struct sift_error *table_server_stop(struct table_server *server);
