#include "record/trace/syscalls.h"

#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/events/tracefs.h"

struct call_number {
	const char *name;
	uint32_t number;
};

#include "syscall_names.h"

static void add_parameter(struct syscalls *syscalls, struct syscall *syscall, const char *name,
			  size_t length, const char *type)
{
	if (syscall->parameter_count < CALL_ARGUMENTS)
		syscall->parameters[syscall->parameter_count++] = (struct parameter){
			arena_strndup(&syscalls->names, name, length), argument_type_find(type)};
}

/* Under these names the 32-bit interface has other arguments. */
static bool differs_in_compat(const char *name, const char *signature)
{
	return strstr(signature, ":offset") || equal(name, "clone") || equal(name, "select");
}

static void add_signature(struct syscalls *syscalls, uint32_t index)
{
	struct syscall *syscall = &syscalls->all[index];
	const char *signature = signature_of(syscall->name);
	bool compat = index >= RULE_NUMBERS;
	scoped(strings) string_vec words = {};

	syscall->returns_address = starts_with(syscall->name, "mmap") ||
				   equal(syscall->name, "mremap") || equal(syscall->name, "brk") ||
				   equal(syscall->name, "shmat");
	syscalls->rules[index].is_exec = starts_with(syscall->name, "execve");
	if (!signature || (compat && differs_in_compat(syscall->name, signature)))
		return;
	syscall->described = true;
	split(signature, " ", &words);
	vec_each(word, &words) {
		const char *type = strchr(*word, ':') ? strchr(*word, ':') + 1 : "raw";

		add_parameter(syscalls, syscall, *word, strcspn(*word, ":"),
			      compat && equal(type, "timespec") ? "hex" : type);
	}
	for (uint32_t i = 0; i < syscall->parameter_count; i++)
		syscalls->rules[index].captures[i] = (uint8_t)syscall->parameters[i].type->capture;
}

static void add_names(struct syscalls *syscalls, const struct call_number *known,
		      uint64_t interface)
{
	for (; known->name; known++) {
		if (known->number >= RULE_NUMBERS)
			continue;
		syscalls->all[rule_index(known->number | interface)].name = known->name;
		add_signature(syscalls, rule_index(known->number | interface));
	}
}

static struct sift_error *mark_matching(struct syscalls *syscalls, const char *pattern, bool wanted)
{
	struct suggestion suggestion = {.typed = pattern};
	bool matched = false;

	for (uint32_t i = 0; i < RULE_COUNT - 1; i++) {
		if (syscalls->all[i].name)
			suggestion_offer(&suggestion, syscalls->all[i].name);
		if (fnmatch(pattern,
			    syscalls_name(syscalls,
					  i % RULE_NUMBERS | (i < RULE_NUMBERS ? 0 : CALL_COMPAT)),
			    0))
			continue;
		matched = true;
		syscalls->rules[i].wanted = wanted;
	}
	if (matched)
		return NULL;
	if (strchr(pattern, ':'))
		return error_usage(
			"'%s' is not a system call. For a tracepoint, use: perfsift record -e %s",
			pattern, pattern);
	return suggestion.best
		       ? error_usage("there is no system call '%s'. Did you mean '%s'?", pattern,
				     suggestion.best)
		       : error_usage("no system call matches '%s'. See 'man 2 syscalls'", pattern);
}

static struct sift_error *select_calls(struct syscalls *syscalls, const string_vec *selections)
{
	array_each(rule, syscalls->rules)
		rule->wanted = !selections->count || *selections->items[0] == '!';
	vec_each(selection, selections) {
		scoped(strings) string_vec patterns = {};
		bool wanted = true;

		split(*selection, ",", &patterns);
		vec_each(pattern, &patterns) {
			wanted &= **pattern != '!';
			TRY(mark_matching(syscalls, *pattern + (**pattern == '!'), wanted));
		}
	}
	return NULL;
}

struct sift_error *syscalls_open(struct syscalls **result, const string_vec *selections)
{
	struct syscalls *syscalls = *result = xnew(struct syscalls);

	syscalls->tracefs = -1;
	add_names(syscalls, native_numbers, 0);
	add_names(syscalls, compat_numbers, CALL_COMPAT);
	return select_calls(syscalls, selections);
}

const char *syscalls_name(struct syscalls *syscalls, uint64_t code)
{
	if (syscalls->all[rule_index(code)].name)
		return syscalls->all[rule_index(code)].name;
	snprintf(syscalls->unknown_name, sizeof(syscalls->unknown_name), "syscall_%d",
		 (int32_t)code);
	return syscalls->unknown_name;
}

/* The arguments are the fields after the call's number, as in "field:const char * name;". */
static bool describe_from_tracefs(struct syscalls *syscalls, struct syscall *syscall)
{
	scoped(memory) char *tracepoint = xformat("syscalls:sys_enter_%s", syscall->name);

	if (!syscalls->tried_tracefs)
		sift_error_free(tracefs_open(&syscalls->tracefs));
	syscalls->tried_tracefs = true;

	scoped(memory) char *format =
		syscalls->tracefs < 0 ? NULL
				      : tracefs_read(syscalls->tracefs, tracepoint, "format");
	const char *field = format ? strstr(format, "__syscall_nr") : NULL;
	bool found = field != NULL;

	while (field && (field = strstr(field + 1, "field:"))) {
		scoped(memory) char *declared = xstrndup(field, strcspn(field, ";"));
		const char *name = (strrchr(declared, ' ') ?: declared) + 1;
		bool is_int = strstr(declared, ":int ") || strstr(declared, "pid_t ");

		if (!strstr(declared, "__data_loc"))
			add_parameter(syscalls, syscall, name, strlen(name),
				      strchr(declared, '*') ? "hex"
				      : is_int		    ? "int"
							    : "raw");
	}
	return found;
}

const struct syscall *syscalls_describe(struct syscalls *syscalls, uint64_t code)
{
	struct syscall *syscall = &syscalls->all[rule_index(code)];

	if (likely(syscall->described))
		return syscall;
	syscall->described = true;
	if (syscall->name && !(code & CALL_COMPAT) && describe_from_tracefs(syscalls, syscall))
		return syscall;
	for (char name[] = "arg0"; syscall->parameter_count < CALL_ARGUMENTS; name[3]++)
		add_parameter(syscalls, syscall, name, strlen(name), "raw");
	return syscall;
}

void syscalls_destroy(struct syscalls **syscalls)
{
	if (!*syscalls)
		return;
	fd_destroy(&(*syscalls)->tracefs);
	arena_destroy(&(*syscalls)->names);
	free(*syscalls);
}
