/* Finds a process's JIT map or jitdump file, wherever its namespaces put it. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "format/identity.h"
#include "report/symbols/binary.h"

#define REREAD_INTERVAL_NS (200 * NS_PER_MS)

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
static bool try_file(const struct binaries *binaries, struct binary *binary, char *path,
		     bool is_dump)
{
	scoped(memory) char *taken = path;
	struct stat status, link;
	scoped(fd) int fd = lstat(taken, &link) < 0 ? -1 : open_regular(taken, &status);
	size_t size;

	if (fd < 0)
		return false;
	if (!binaries->options.force &&
	    (!is_trusted(binary, status.st_uid) || !is_trusted(binary, link.st_uid))) {
		binary->trouble = TROUBLE_JIT_MAP_OWNER;
		return false;
	}
	if ((uint64_t)status.st_size == binary->jit.source_bytes)
		return binary->jit.code.count != 0;

	scoped(memory) char *data = read_fd(fd, &size);

	binary->jit.source_bytes = (uint64_t)status.st_size;
	if (data && is_dump)
		jit_parse_dump(&binary->jit, (const uint8_t *)data, size);
	else if (data)
		jit_parse_map(&binary->jit, data);
	return binary->jit.code.count != 0;
}

static void load(const struct binaries *binaries, struct binary *binary)
{
	const char *recording = binary->origin->path, *symfs = binaries->options.symfs ?: "";
	const char *dump = binary->jit.dump_path ? binary->jit.dump_path->raw : NULL;
	uint32_t pid = binary->pid;

	binary->loaded = true;
	binary->trouble = TROUBLE_NO_JIT_MAP;
	binary->jit.read_ns = clock_ns(CLOCK_MONOTONIC);
	if (dump &&
	    ((recording &&
	      try_file(binaries, binary,
		       xformat("%s" SAVED_OBJECTS_SUFFIX "/jit-%u.dump", recording, pid), true)) ||
	     try_file(binaries, binary, xformat("/proc/%u/root%s", pid, dump), true) ||
	     try_file(binaries, binary, xformat("%s%s", symfs, dump), true)))
		return;
	if (!(recording &&
	      try_file(binaries, binary,
		       xformat("%s" SAVED_OBJECTS_SUFFIX "/perf-%u.map", recording, pid), false)) &&
	    !try_file(binaries, binary, xformat("%s/tmp/perf-%u.map", symfs, pid), false))
		try_file(binaries, binary,
			 xformat("/proc/%u/root/tmp/perf-%ld.map", pid, inner_pid(pid)), false);
}

struct symbol *jit_symbol(struct binaries *binaries, struct binary *binary, uint64_t address)
{
	struct jit *jit = &binary->jit;
	struct jit_code *code = jit_find(jit, address);

	if (!binary->loaded || (!code && jit->follows &&
				clock_ns(CLOCK_MONOTONIC) - jit->read_ns > REREAD_INTERVAL_NS)) {
		load(binaries, binary);
		code = jit_find(jit, address);
	}
	if (!code)
		return NULL;
	symbol_name(&code->symbol, &binaries->names);
	return &code->symbol;
}
