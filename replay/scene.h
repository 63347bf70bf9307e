/*
 * A scene is what a sample's task looked like at that moment: all that is needed to name the sample
 * and its addresses, on any thread, however far the machine has moved on since.
 */
#pragma once

#include "replay/maps.h"

struct scene {
	struct maps user, kernel;
	const struct name *comm;
	const struct name *cgroup; /* NULL: unknown */
	const struct binary *jit;  /* for the maps that have no binary */
	uint32_t pid;
};

/* On the machine's thread, as that counts the references to the maps. */
static inline void scene_destroy(struct scene *scene)
{
	maps_destroy(&scene->user);
	maps_destroy(&scene->kernel);
}
