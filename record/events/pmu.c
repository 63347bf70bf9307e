#include "record/events/pmu.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/out.h"
#include "base/text.h"

#define DEVICES "%s/bus/event_source/devices"
#define MAX_CPU 65535

const char *sysfs_root(void)
{
	return getenv("SYSFS_PATH") ?: "/sys";
}

static char *read_pmu_file(const char *pmu, const char *folder, const char *name,
			   const char *suffix)
{
	if (strchr(name, '/'))
		return NULL;
	return read_setting(DEVICES "/%s/%s/%s%s", sysfs_root(), pmu, folder, name, suffix);
}

static void list_pmu_folder(const char *pmu, const char *folder, string_vec *names)
{
	scoped(memory) char *path = xformat(DEVICES "/%s/%s", sysfs_root(), pmu, folder);

	list_folder(AT_FDCWD, path, names);
}

void pmu_list(string_vec *pmus)
{
	list_pmu_folder(".", ".", pmus);
}

void pmu_list_capabilities(const char *pmu, string_vec *names)
{
	list_pmu_folder(pmu, "caps", names);
}

char *pmu_capability(const char *pmu, const char *name)
{
	return read_pmu_file(pmu, "caps", name, "");
}

char *pmu_core_cpus(const char *pmu)
{
	return read_pmu_file(pmu, ".", "cpus", "");
}

static bool has_own_cpus(const char *pmu)
{
	scoped(memory) char *cpus = pmu_core_cpus(pmu);

	return cpus != NULL;
}

bool pmu_is_offline(const char *pmu)
{
	scoped(memory) char *cpus = pmu_core_cpus(pmu);

	return cpus && !*cpus;
}

/* Sysfs doesn't mark them. */
bool pmu_only_traces(const char *pmu)
{
	static const char *const tracers[] = {"intel_pt", "intel_bts", "arm_spe", "cs_etm",
					      "hisi_ptt"};

	array_each(tracer, tracers)
		if (starts_with(pmu, *tracer))
			return true;
	return false;
}

bool pmu_is_core(const char *pmu)
{
	return equal(pmu, "cpu") || has_own_cpus(pmu);
}

void pmu_list_hybrid(string_vec *pmus)
{
	scoped(strings) string_vec all = {};

	pmu_list(&all);
	vec_each(pmu, &all)
		if (has_own_cpus(*pmu))
			vec_push(pmus, take(*pmu));
	if (pmus->count == 1)
		strings_destroy(pmus);
}

void pmu_list_events(const char *pmu, string_vec *events)
{
	scoped(strings) string_vec files = {};

	list_pmu_folder(pmu, "events", &files);
	vec_each(file, &files)
		if (!strchr(*file, '.'))
			vec_push(events, take(*file));
}

bool pmu_answers_to(const char *pmu, const char *name)
{
	if (fnmatch(name, pmu, 0) == 0)
		return true;
	if (starts_with(pmu, "uncore_") && pmu_answers_to(pmu + strlen("uncore_"), name))
		return true;
	if (!starts_with(pmu, name))
		return false;

	const char *rest = pmu + strlen(name);

	return *rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")];
}

char *pmu_event_terms(const char *pmu, const char *event)
{
	return read_pmu_file(pmu, "events", event, "");
}

bool pmu_has_event(const char *pmu, const char *event)
{
	scoped(memory) char *terms = pmu_event_terms(pmu, event);

	return terms != NULL;
}

bool pmu_type(const char *pmu, uint32_t *type)
{
	scoped(memory) char *number = read_pmu_file(pmu, ".", "type", "");
	uint64_t value;

	if (!number || !parse_u64(number, &value))
		return false;
	*type = (uint32_t)value;
	return true;
}

struct sift_error *pmu_adopt(const char *pmu, struct event_spec *spec, uint32_t *type)
{
	bool is_core = pmu_is_core(pmu);
	scoped(memory) char *cpus =
		is_core ? pmu_core_cpus(pmu) : read_pmu_file(pmu, ".", "cpumask", "");

	if (!pmu_type(pmu, type) || (cpus && *cpus && !parse_ranges(cpus, MAX_CPU, &spec->cpus)))
		return error_new("sysfs has no valid type or CPUs for the PMU '%s'", pmu);
	spec->pmu = xstrdup(pmu);
	spec->pmu_kind = is_core ? PMU_CORE : cpus ? PMU_UNCORE : PMU_OTHER;
	spec->has_cpus = cpus != NULL;
	return NULL;
}

/* `format` is like "config1:0-7,32-35": the bits that take the value, lowest first. */
static struct sift_error *place_bits(struct event_spec *spec, const char *name, const char *format,
				     uint64_t value)
{
	static const struct {
		const char *prefix;
		size_t offset;
	} words[] = {{"config:", 8}, {"config1:", 56}, {"config2:", 64}, {"config3:", 128}};
	scoped(memory) u32_vec bits = {};

	array_each(word, words) {
		if (!starts_with(format, word->prefix) ||
		    !parse_ranges(format + strlen(word->prefix), 63, &bits))
			continue;
		if (bits.count < 64 && value >> bits.count)
			return error_usage(
				"the term '%s' has %zu bits, so its largest value is %#llx", name,
				bits.count, (1ULL << bits.count) - 1);

		unaligned_u64 *config = (unaligned_u64 *)(spec->attr.bytes + word->offset);

		vec_each(bit, &bits) {
			*config = (*config & ~BIT(*bit)) | (value & 1) << *bit;
			value >>= 1;
		}
		return NULL;
	}
	return error_new("sysfs gives the term '%s' the format '%s', which we can't read", name,
			 format);
}

static struct sift_error *unknown_term(const char *pmu, const char *name)
{
	scoped(strings) string_vec names = {};
	scoped(out) struct out list = {};

	if (pmu)
		list_pmu_folder(pmu, "format", &names);
	vec_each(known, &names)
		out_printf(&list, "%s, ", *known);
	return error_usage("there is no term '%s'. The terms are %speriod, freq, call-graph, "
			   "stack-size, max-stack, name and config",
			   name, out_text(&list));
}

static struct sift_error *apply_terms(const char *pmu, struct event_spec *spec, const char *terms,
				      bool aliases_too);

static struct sift_error *apply_alias(const char *pmu, struct event_spec *spec, const char *name)
{
	scoped(memory) char *terms = pmu_event_terms(pmu, name);
	scoped(memory) char *scale = read_pmu_file(pmu, "events", name, ".scale");
	const char *digits = name + 1;
	uint64_t raw;

	if (!terms && *name == 'r' && scan_hex(&digits, &raw) && !*digits) {
		spec->attr.is.config = raw;
		return NULL;
	}
	if (!terms)
		return unknown_term(pmu, name);
	if (scale)
		spec->scale = strtod(scale, NULL);
	free(spec->unit);
	spec->unit = read_pmu_file(pmu, "events", name, ".unit");
	return apply_terms(pmu, spec, terms, false);
}

static struct sift_error *apply_terms(const char *pmu, struct event_spec *spec, const char *terms,
				      bool aliases_too)
{
	scoped(strings) string_vec list = {};

	split(terms, ",", &list);
	vec_each(term, &list) {
		char *value = *term, *name = strsep(&value, "=");
		scoped(memory) char *format = pmu ? read_pmu_file(pmu, "format", name, "") : NULL;
		uint64_t number = 1;
		bool known = false;

		/* An alias leaves "?" where its user is to give the value. */
		if (value && equal(value, "?") && !aliases_too)
			continue;
		if (format && value && !parse_u64(value, &number))
			return error_usage("the term '%s' takes a number, not '%s'", name, value);
		if (format)
			TRY(place_bits(spec, name, format, number));
		else if (value)
			TRY(event_spec_set_term(spec, name, value, &known));
		else if (pmu && aliases_too)
			TRY(apply_alias(pmu, spec, name));
		if (!format && !known && (value || !pmu || !aliases_too))
			return unknown_term(pmu, name);
	}
	return NULL;
}

struct sift_error *pmu_apply_terms(const char *pmu, struct event_spec *spec, const char *terms)
{
	return apply_terms(pmu, spec, terms, true);
}
