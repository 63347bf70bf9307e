/* `hold(&mutex);` locks it until the end of the scope. */
#pragma once

#include <pthread.h>

#include "base/cleanup.h"

static inline void held_destroy(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

#define hold(mutex) scoped(held) pthread_mutex_t *held_ = (pthread_mutex_lock(mutex), (mutex))
