/* The PMUs that sysfs describes. As in perf, SYSFS_PATH names another place for /sys. */
#pragma once

#include "record/events/spec.h"

const char *sysfs_root(void);

/* These append sorted names. */
void pmu_list(string_vec *pmus);
/* On a hybrid machine, the PMU of each kind of core. Elsewhere, none. */
void pmu_list_hybrid(string_vec *pmus);
void pmu_list_events(const char *pmu, string_vec *events);
void pmu_list_capabilities(const char *pmu, string_vec *names);

/* These are to be freed, and NULL if the PMU has no such thing. */
char *pmu_capability(const char *pmu, const char *name);
char *pmu_event_terms(const char *pmu, const char *event);
/* The online CPUs of a kind of core, such as "0-3,8". */
char *pmu_core_cpus(const char *pmu);

/* "uncore_imc_0" answers to that, to "uncore_imc" and to "imc". */
bool pmu_answers_to(const char *pmu, const char *name);
bool pmu_has_event(const char *pmu, const char *event);
bool pmu_is_core(const char *pmu);
/* A kind of core of which none is online. */
bool pmu_is_offline(const char *pmu);
/* It writes a hardware trace to an AUX area, and no samples. */
bool pmu_only_traces(const char *pmu);
MUST_USE bool pmu_type(const char *pmu, uint32_t *type);

/* Gives the event the PMU's name, kind and CPUs, and returns the PMU's type. */
MUST_USE struct sift_error *pmu_adopt(const char *pmu, struct event_spec *spec, uint32_t *type);
/* Applies "term=value,alias,...". `pmu` is NULL for an event that takes only the common terms. */
MUST_USE struct sift_error *pmu_apply_terms(const char *pmu, struct event_spec *spec,
					    const char *terms);
