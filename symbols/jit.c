/* Finds a process's JIT map or jitdump file, wherever its namespaces put it. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "format/identity.h"
#include "symbols/image.h"

static const char trouble_no_jit_map[] =
	"no JIT map names this code. Have the runtime write one, as with "
	"node --perf-basic-prof or python -X perf";
static const char trouble_jit_map_owner[] =
	"the JIT map belongs to another user than you or the process. "
	"To use it anyway, give -f";

/* The last of its ids is the one that the process knows itself by. */
static long inner_pid(uint32_t pid)
{
	scoped(memory) char *status = read_setting("/proc/%u/status", pid);
	char *line = status ? strstr(status, "\nNStgid:") : NULL;

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t') ?: line, NULL, 10);
}

/* Anyone may write in /tmp, so a file there must be from someone whom we have reason to believe. */
static bool is_trusted(const struct binary *binary, uid_t owner)
{
	scoped(memory) char *process = xformat("/proc/%u", binary->pid);
	struct stat status;

	return !owner || owner == geteuid() || owner == binary->origin->owner ||
	       (stat(process, &status) == 0 && status.st_uid == owner);
}

/* Takes `path`. */
static bool try_file(const struct binary *binary, char *path, bool is_dump)
{
	scoped(memory) char *taken = path;
	struct stat status, link;
	scoped(fd) int fd = lstat(taken, &link) < 0 ? -1 : open_regular(taken, &status);
	size_t size;

	if (fd < 0)
		return false;
	if (!binary->owner->options.force &&
	    (!is_trusted(binary, status.st_uid) || !is_trusted(binary, link.st_uid))) {
		binary->image->trouble = trouble_jit_map_owner;
		return false;
	}
	if ((uint64_t)status.st_size == binary->image->jit.source_bytes)
		return binary->image->jit.code.count != 0;

	scoped(memory) char *data = read_fd(fd, &size);

	if (!data)
		check_memory();
	binary->image->jit.source_bytes = (uint64_t)status.st_size;
	if (data && is_dump)
		jit_parse_dump(&binary->image->jit, (const uint8_t *)data, size);
	else if (data)
		jit_parse_map(&binary->image->jit, data);
	return binary->image->jit.code.count != 0;
}

void jit_load(const struct binary *binary)
{
	const char *recording = binary->origin->path, *symfs = binary->owner->options.symfs ?: "";
	const char *dump = binary->is.jit.dump ? binary->is.jit.dump->raw : NULL;
	uint32_t pid = binary->pid;

	binary->image->trouble = trouble_no_jit_map;
	binary->image->jit.read_ns = clock_ns(CLOCK_MONOTONIC);
	if (dump &&
	    ((recording &&
	      try_file(binary, xformat("%s" SAVED_OBJECTS_SUFFIX "/jit-%u.dump", recording, pid),
		       true)) ||
	     try_file(binary, xformat("/proc/%u/root%s", pid, dump), true) ||
	     try_file(binary, xformat("%s%s", symfs, dump), true)))
		return;
	if (!(recording &&
	      try_file(binary, xformat("%s" SAVED_OBJECTS_SUFFIX "/perf-%u.map", recording, pid),
		       false)) &&
	    !try_file(binary, xformat("%s/tmp/perf-%u.map", symfs, pid), false))
		try_file(binary, xformat("/proc/%u/root/tmp/perf-%ld.map", pid, inner_pid(pid)),
			 false);
}

static struct symbol_match look_up(const struct binary *binary, const struct code_point *point)
{
	const struct jit *jit = &binary->image->jit;
	const struct jit_code *code = jit_find(jit, point->offset, point->time);

	return (struct symbol_match){
		.function = code ? symbol_name(&code->symbol, &binary->owner->names) : NULL,
		.address = point->offset,
		.function_start = code ? code->symbol.start : point->offset,
		.is_fleeting = jit->is_timed || !binary->origin->modified};
}

struct symbol_match jit_match(const struct binary *binary, const struct code_point *point)
{
	if (binary->origin->modified)
		return look_up(binary, point);
	/* The recording may be live, and then the file still grows. */
	hold(&binary->image->lock);

	struct symbol_match match = look_up(binary, point);

	if (match.function || binary->image->jit.read_ns > point->received_ns)
		return match;
	jit_load(binary);
	return look_up(binary, point);
}

const struct unwind_rule *jit_unwind_rule(const struct binary *binary,
					  const struct code_point *point,
					  const struct architecture *architecture)
{
	(void)binary, (void)point, (void)architecture;
	return NULL;
}
