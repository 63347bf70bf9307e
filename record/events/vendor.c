#include "record/events/vendor.h"

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

/* libpfm4's pfm_perf_encode_arg_t, whose header clashes with the kernel's. */
struct encoding_request {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

struct pfm {
	__typeof__(&pfm_get_os_event_encoding) encode;
	__typeof__(&pfm_get_pmu_info) describe_pmu;
	__typeof__(&pfm_get_event_info) describe_event;
	__typeof__(&pfm_get_event_attr_info) describe_mask;
	__typeof__(&pfm_get_event_next) next_event;
};

/* It stays loaded, and initializes itself only once. */
static bool load(struct pfm *pfm)
{
	void *library = dlopen("libpfm.so.4", RTLD_LAZY);

	if (!library)
		return false;
	*pfm = (struct pfm){FUNCTION_IN(library, pfm_get_os_event_encoding),
			    FUNCTION_IN(library, pfm_get_pmu_info),
			    FUNCTION_IN(library, pfm_get_event_info),
			    FUNCTION_IN(library, pfm_get_event_attr_info),
			    FUNCTION_IN(library, pfm_get_event_next)};
	return FUNCTION_IN(library, pfm_initialize)() == PFM_SUCCESS;
}

bool vendor_event_encode(const char *name, struct attr *attr)
{
	struct encoding_request request = {&attr->is, NULL, sizeof(request)};
	struct pfm pfm;

	/* It would take only the first of a list, and it knows tracepoints too. */
	return !strchr(name, ',') && load(&pfm) &&
	       pfm.encode(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) == PFM_SUCCESS &&
	       attr->is.type != PERF_TYPE_TRACEPOINT;
}

/* In lower case, as perf has them. To be freed. */
static char *spell(const char *event, const char *mask)
{
	char *name = xformat("%s%s%s", event, mask ? "." : "", mask ?: "");

	for (char *at = name; *at; at++)
		*at = (char)tolower((uint8_t)*at);
	return name;
}

static void list_event(const struct pfm *pfm, int index,
		       void (*visit)(void *context, const char *name, const char *description),
		       void *context)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	bool has_masks = false;

	if (pfm->describe_event(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = {.size = sizeof(mask)};

		if (pfm->describe_mask(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		scoped(memory) char *name = spell(event.name, mask.name);

		visit(context, name, mask.desc);
		has_masks = true;
	}

	scoped(memory) char *name = spell(event.name, NULL);

	if (!has_masks)
		visit(context, name, event.desc);
}

void vendor_events_list(void (*visit)(void *context, const char *name, const char *description),
			void *context)
{
	struct pfm pfm;

	if (!load(&pfm))
		return;
	for (pfm_pmu_t number = 0; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

		if (pfm.describe_pmu(number, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm.next_event(index))
			list_event(&pfm, index, visit, context);
	}
}
