/* Finds a process's JIT map or jitdump file, wherever its namespaces put it, and asks it. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "format/identity.h"
#include "format/jvm_files.h"
#include "symbols/image.h"
#include "symbols/jit/jit_hints.h"

/* A live recorder fetches a JVM's map more often than this, and soon after the JVM has ended. */
#define FETCH_PATIENCE_NS (5 * NS_PER_S)
#define LAST_FETCH_NS (300 * NS_PER_MS)
#define FETCH_POLL_US 10000
/* A JVM that is writing its map doesn't pause for this long. */
#define WRITE_PAUSE_NS (200 * NS_PER_MS)

struct search {
	const struct binary *binary;
	enum jit_finding finding;
};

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
	       owner == binary->image->jit.owner ||
	       (stat(process, &status) == 0 && status.st_uid == owner);
}

static bool is_as_it_was(const struct stat *status, uint64_t size, struct timespec modified)
{
	return (uint64_t)status->st_size == size && status->st_mtim.tv_sec == modified.tv_sec &&
	       status->st_mtim.tv_nsec == modified.tv_nsec;
}

/* The recording may be live, and its recorder has this process write its map anew as it goes. */
static bool is_being_fetched(const struct binary *binary)
{
	return !binary->origin->modified && binary->origin->fetches_jvm_maps &&
	       binary->is.jit.runtime == RUNTIME_JVM && !binary->is.jit.heritage;
}

static bool is_half_written(int fd, const struct stat *before)
{
	const uint64_t written_ns = timespec_ns(before->st_mtim);
	struct stat after;

	return fstat(fd, &after) < 0 ||
	       !is_as_it_was(&after, (uint64_t)before->st_size, before->st_mtim) ||
	       (before->st_size % JVM_WRITE_BYTES == 0 &&
		clock_ns(CLOCK_REALTIME) - written_ns < WRITE_PAUSE_NS);
}

static enum jit_finding read_source(const struct binary *binary, int fd, const struct stat *status,
				    enum jit_place place, bool is_dump)
{
	struct jit *jit = &binary->image->jit;
	size_t size;

	if (is_as_it_was(status, jit->source_bytes, jit->modified))
		return jit->code.count ? JIT_FOUND : JIT_EMPTY;

	const struct jit_age age = jit_age_of(binary, status->st_mtim, place);

	if (age.is_too_old || age.is_too_new)
		return age.is_too_old ? JIT_TOO_OLD : age.is_replaced ? JIT_REPLACED : JIT_TOO_NEW;
	/* A JVM writes its map anew each time. */
	if (binary->origin->is_rolling && (is_dump || binary->is.jit.runtime != RUNTIME_JVM)) {
		jit_follow(jit, fd, status, is_dump, binary->owner->oldest_time);
	} else {
		errno = 0;

		scoped(memory) char *data = read_fd(fd, &size);

		if (!data) {
			check_memory();
			return JIT_MISSING;
		}
		if (is_being_fetched(binary) && is_half_written(fd, status))
			return JIT_FOUND;
		if (is_dump)
			jit_parse_dump(jit, (const uint8_t *)data, size);
		else
			jit_parse_map(jit, data);
		jit->dump = is_dump ? take(data) : NULL;
	}
	jit->source_bytes = (uint64_t)status->st_size;
	jit->modified = status->st_mtim;
	jit->owner = status->st_uid;
	jit->age = age;
	jit->is_overdue = false;
	return jit->code.count ? JIT_FOUND : JIT_EMPTY;
}

/* Takes `path`. */
static bool try_file(struct search *search, char *path, enum jit_place place, bool is_dump)
{
	const struct binary *binary = search->binary;
	scoped(memory) char *taken = path;
	struct stat status, link;

	if (lstat(taken, &link) < 0)
		return false;

	scoped(fd) int fd = open_regular(taken, &status);
	enum jit_finding finding = JIT_FOREIGN;

	if (fd < 0)
		finding = errno == EACCES ? JIT_UNREADABLE : JIT_MISSING;
	else if (binary->owner->options.force ||
		 (is_trusted(binary, status.st_uid) && is_trusted(binary, link.st_uid)))
		finding = read_source(binary, fd, &status, place, is_dump);
	if (finding == JIT_FOUND) {
		binary->image->jit.path = names_intern(&binary->owner->names, taken);
		binary->image->jit.is_dump = is_dump;
	}
	search->finding = MAX(search->finding, finding);
	return finding == JIT_FOUND;
}

static enum jit_finding find_source(const struct binary *binary)
{
	const char *recording = binary->origin->path, *symfs = binary->owner->options.symfs;
	const char *dump = binary->is.jit.dump ? binary->is.jit.dump->raw : NULL;
	const enum jit_place rooted = symfs ? JIT_VOUCHED : JIT_IN_PLACE;
	struct search search = {binary, dump ? JIT_DUMP_MISSING : JIT_MISSING};
	const uint32_t pid = binary->pid;

	if (dump &&
	    ((recording &&
	      try_file(&search, xformat("%s" SAVED_OBJECTS_SUFFIX "/jit-%u.dump", recording, pid),
		       JIT_SAVED, true)) ||
	     try_file(&search, xformat("/proc/%u/root%s", pid, dump), JIT_IN_PLACE, true) ||
	     try_file(&search, xformat("%s%s", symfs ?: "", dump), rooted, true)))
		return JIT_FOUND;
	if ((recording &&
	     try_file(&search, xformat("%s" SAVED_OBJECTS_SUFFIX "/perf-%u.map", recording, pid),
		      JIT_SAVED, false)) ||
	    try_file(&search, xformat("%s/tmp/perf-%u.map", symfs ?: "", pid), rooted, false) ||
	    try_file(&search, xformat("/proc/%u/root/tmp/perf-%ld.map", pid, inner_pid(pid)),
		     JIT_IN_PLACE, false) ||
	    try_file(&search, xformat("%s" JIT_MAP_COPY_FORMAT, symfs ?: "", pid), rooted, false))
		return JIT_FOUND;
	return search.finding;
}

void jit_load(const struct binary *binary)
{
	const struct jit_heritage *heritage = binary->is.jit.heritage;
	struct image *image = binary->image;

	image->jit.read_ns = clock_ns(CLOCK_MONOTONIC);
	image->jit.finding = find_source(binary);
	if (heritage) {
		image_load(heritage->parent, heritage->parent->pid);
		hold(&heritage->parent->image->lock);
		/* A child needs no file of its own, so what became of its parent's is the cause. */
		if (image->jit.finding == JIT_MISSING)
			image->jit.finding = heritage->parent->image->jit.finding;
	}
	image->trouble = jit_hint(binary, image->jit.finding);
	errno = 0;
}

/* A JVM's map says what there was when it was fetched, so a sample waits for the one after it. */
static void await_fetch(const struct binary *binary, const struct code_point *point)
{
	const struct clock_anchor *anchor = &binary->origin->anchor;
	struct jit *jit = &binary->image->jit;

	if (point->time == UINT64_MAX || jit->is_overdue || jit->age.not_after >= point->time)
		return;

	const uint64_t start_ns = clock_ns(CLOCK_REALTIME);
	uint64_t deadline_ns =
		MIN(point->time + anchor->wall_ns - anchor->own_ns, start_ns) + FETCH_PATIENCE_NS;

	for (jit_load(binary); jit->age.not_after < point->time; jit_load(binary)) {
		const uint64_t now = clock_ns(CLOCK_REALTIME);

		jit->is_overdue = now >= deadline_ns;
		if (jit->is_overdue)
			return;
		if (!process_is_reachable((pid_t)binary->pid))
			deadline_ns = MIN(deadline_ns, now + LAST_FETCH_NS);
		usleep(FETCH_POLL_US);
	}
}

/* What is asked about an address, and the answer, which outlasts a file that is read again. */
struct question {
	const struct code_point *point;
	const struct architecture *architecture; /* NULL: no rule is wanted */
	bool is_inherited;			 /* then it is asked as of `fork_time` */
	uint64_t fork_time;

	struct symbol_match match;
	const struct unwind_rule *rule;
};

/* True if the answer is final, and an ancestor has no better. */
static bool answer(const struct binary *binary, struct question *question)
{
	const struct code_point *point = question->point;
	const struct jit *jit = &binary->image->jit;
	const struct jit_code *code =
		question->is_inherited ? jit_find_at_fork(jit, point->offset, question->fork_time,
							  point->time != UINT64_MAX)
				       : jit_find(jit, point->offset, point->time);

	question->match.is_fleeting |= jit->is_timed && !question->is_inherited;
	if (!code)
		return false;
	question->match.function = symbol_name(&code->symbol, &binary->owner->names);
	if (point->wants_linkage)
		question->match.linkage =
			symbol_linkage(&code->symbol, NULL, &binary->owner->names);
	question->match.function_start = code->symbol.start;
	question->match.code_tag =
		jit->is_timed && point->time != UINT64_MAX ? jit_code_tag(code) : 0;
	if (question->architecture)
		question->rule =
			jit_code_rule(binary->image, code, point->offset, question->architecture);
	return !jit->is_timed || code->since <= point->time;
}

static bool ask(const struct binary *binary, struct question *question)
{
	const bool may_be_live = !binary->origin->modified;

	if (!may_be_live && !question->architecture)
		return answer(binary, question);
	hold(&binary->image->lock);
	if (is_being_fetched(binary) && !question->is_inherited)
		await_fetch(binary, question->point);
	/* Other code may have taken the place of what was known at the last reading. */
	if (binary->origin->is_rolling &&
	    binary->image->jit.read_ns <= question->point->received_ns)
		jit_load(binary);
	if (answer(binary, question))
		return true;
	/* The file of a live process still grows. */
	if (!may_be_live || binary->image->jit.read_ns > question->point->received_ns)
		return false;
	jit_load(binary);
	return answer(binary, question);
}

static struct question ask_lineage(const struct binary *binary, const struct code_point *point,
				   const struct architecture *architecture)
{
	struct question question = {point, architecture,
				    .match = {.address = point->offset,
					      .function_start = point->offset,
					      .is_fleeting = !binary->origin->modified}};

	while (!ask(binary, &question) &&
	       jit_heritage_has(binary->is.jit.heritage, point->offset)) {
		question.is_inherited = true;
		question.fork_time = binary->is.jit.born;
		binary = binary->is.jit.heritage->parent;
	}
	return question;
}

struct symbol_match jit_match(const struct binary *binary, const struct code_point *point)
{
	return ask_lineage(binary, point, NULL).match;
}

const struct unwind_rule *jit_unwind_rule(const struct binary *binary,
					  const struct code_point *point,
					  const struct architecture *architecture)
{
	return ask_lineage(binary, point, architecture).rule;
}
