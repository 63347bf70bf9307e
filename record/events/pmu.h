/* The PMUs that sysfs describes. As in perf, SYSFS_PATH names another place for /sys. */
#pragma once

#include "record/events/spec.h"

/* These append sorted names. */
void pmu_list(string_vec *pmus);
/* On a hybrid machine, the PMU of each kind of core. Elsewhere, none. */
void pmu_list_hybrid(string_vec *pmus);
void pmu_list_events(const char *pmu, string_vec *events);

/* "uncore_imc_0" answers to that, to "uncore_imc" and to "imc". */
bool pmu_answers_to(const char *pmu, const char *name);
bool pmu_has_event(const char *pmu, const char *event);
bool pmu_is_core(const char *pmu);

/* Gives the event the PMU's CPUs, and returns the PMU's type. */
MUST_USE struct sift_error *pmu_adopt(const char *pmu, struct event_spec *spec, uint32_t *type);
/* Applies "term=value,alias,...". `pmu` is NULL for an event that takes only the common terms. */
MUST_USE struct sift_error *pmu_apply_terms(const char *pmu, struct event_spec *spec,
					    const char *terms);
