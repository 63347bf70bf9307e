#include <stdatomic.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "record/sample/jvm/jvm_map.h"
#include "record/sample/recorder.h"

#define OPTIONS_VARIABLE "JAVA_TOOL_OPTIONS"
#define DUMP_AT_EXIT "-XX:+DumpPerfMapAtExit"
#define DUMP_OPTIONS "-XX:+UnlockDiagnosticVMOptions " DUMP_AT_EXIT

/* A young JVM compiles much, so the pause between requests grows with the time since the first. */
#define LEAST_PAUSE_NS (100 * NS_PER_MS)
#define MOST_PAUSE_NS (2 * NS_PER_S)
/* The reader of a pipe waits for each map. */
#define STREAM_PAUSE_NS (400 * NS_PER_MS)
/* For one that writes its map as it ends, a request only insures against its being killed. */
#define INSURANCE_PAUSE_NS (5 * NS_PER_S)
/* A JVM compiles nothing while it writes the map, so that may take this part of the time. */
#define PAUSE_PER_COST 10

struct jvm {
	/* A request's thread has these to itself while `is_asking`. */
	struct jvm_address address;
	struct jvm_map map;
	enum jvm_answer answer, obstacle; /* the latest, and the latest from before its end */
	uint64_t cost_ns;

	pthread_t thread;
	atomic_bool has_answer;
	bool is_asking, dumps_at_exit;
	bool was_sampled, has_news; /* ever, and since it was last asked */
	bool has_ended;
	pid_t pid;
	uint64_t seen_ns, seen_wall_ns, answered_ns;
};

static const char *const obstacles[] = {
	[JVM_WROTE_MAP] = "it answered, but wrote none. Check that it may write in its /tmp",
	[JVM_GONE] = "it ended before it could be asked. Start it with " DUMP_OPTIONS,
	[JVM_STARTING] = "it had not finished starting. Start it with " DUMP_OPTIONS,
	[JVM_STOPPED] = "it is stopped. Once it runs, use 'jcmd PID Compiler.perfmap'",
	[JVM_NO_HANDLER] =
		"it doesn't listen, and SIGQUIT would end it. Start it with " DUMP_OPTIONS,
	[JVM_DISABLED] = "it runs with -XX:+DisableAttachMechanism. Start it without that, or "
			 "with " DUMP_OPTIONS,
	[JVM_FORBIDDEN] = "we may not signal it, or write in its /tmp. Record as its user or as "
			  "root, and check that its /tmp is writable",
	[JVM_SILENT] = "it didn't answer. Start it with " DUMP_OPTIONS,
	[JVM_REFUSED] = "it doesn't know Compiler.perfmap, which needs Java 17 or later",
};

struct sift_error *jvms_open(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const char *theirs = getenv(OPTIONS_VARIABLE);

	if (!options->jvm_map)
		return NULL;
	recorder->jvms = (struct jvms){.is_open = true, .remarks = &options->target.remarks};
	if (!*options->target.command)
		return NULL;

	/* Before Java 17, a JVM would refuse to start. The user's own come last, and so prevail. */
	scoped(memory) char *ours = xformat("-XX:+IgnoreUnrecognizedVMOptions " DUMP_OPTIONS "%s%s",
					    theirs ? " " : "", theirs ?: "");

	return setenv(OPTIONS_VARIABLE, ours, true) < 0 ? error_no_memory() : NULL;
}

static struct jvm *find(const struct jvms *jvms, uint32_t pid)
{
	const uint32_t index = table_get(&jvms->by_pid, pid);

	return index == TABLE_NONE ? NULL : jvms->all.items[index];
}

void jvms_note(struct recorder *recorder, const struct record_header *header)
{
	const struct mmap2_record *map = record_as(mmap2, header);
	struct jvms *jvms = &recorder->jvms;

	if (!jvms->is_open || header->type != RECORD_MMAP2 ||
	    !starts_with(base_name(map->path), "libjvm.so"))
		return;

	const struct jvm *known = find(jvms, map->pid);

	if (known && jvm_is_alive(&known->address))
		return;

	struct jvm *jvm = xnew(struct jvm);

	jvm->pid = (pid_t)map->pid;
	jvm_address_open(&jvm->address, jvm->pid);
	jvm->dumps_at_exit = jvm_was_given(&jvm->address, DUMP_AT_EXIT);
	jvm->answer = jvm->obstacle = JVM_GONE;
	jvm->seen_ns = clock_ns(CLOCK_MONOTONIC);
	jvm->seen_wall_ns = clock_ns(CLOCK_REALTIME);
	table_put(&jvms->by_pid, map->pid, (uint32_t)jvms->all.count);
	vec_push(&jvms->all, jvm);
}

void jvms_note_sample(struct recorder *recorder, uint32_t pid)
{
	struct jvm *jvm = find(&recorder->jvms, pid);

	if (jvm)
		jvm->was_sampled = jvm->has_news = true;
}

static void request(struct jvm *jvm)
{
	const uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	jvm->answer = jvm_ask_for_map(&jvm->address);
	jvm->cost_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	if (jvm->answer != JVM_GONE)
		jvm->obstacle = jvm->answer;
	if (jvm->answer == JVM_WROTE_MAP || jvm->answer == JVM_GONE)
		jvm_map_collect(&jvm->map, &jvm->address, jvm->seen_wall_ns);
	jvm->has_answer = true;
}

static void *request_beside(void *jvm)
{
	/* Not the draining thread's priority, which this one was born with. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), 0);
	request(jvm);
	return NULL;
}

static void begin_request(struct jvm *jvm)
{
	jvm->has_answer = false;
	jvm->is_asking = thread_start_helper(&jvm->thread, request_beside, jvm) == 0;
	jvm->has_news = !jvm->is_asking;
}

static void end_request(struct jvm *jvm)
{
	if (!jvm->is_asking)
		return;
	pthread_join(jvm->thread, NULL);
	jvm->is_asking = false;
	jvm->answered_ns = clock_ns(CLOCK_MONOTONIC);
	jvm->has_ended = jvm->answer == JVM_GONE;
	jvm->has_news |= jvm->answer == JVM_STARTING || jvm->answer == JVM_STOPPED;
}

static bool is_due(const struct jvm *jvm, bool is_stream, uint64_t now)
{
	uint64_t pause_ns = MAX((now - jvm->seen_ns) / 4, LEAST_PAUSE_NS);

	pause_ns = MIN(pause_ns, is_stream ? STREAM_PAUSE_NS : MOST_PAUSE_NS);
	if (jvm->dumps_at_exit && !is_stream)
		return now - MAX(jvm->answered_ns, jvm->seen_ns) >=
		       MAX(INSURANCE_PAUSE_NS, jvm->cost_ns * PAUSE_PER_COST);
	/* A first request also pays for starting the listener, so its cost says little. */
	return now - jvm->answered_ns >=
	       MAX(pause_ns, MIN(jvm->cost_ns * PAUSE_PER_COST, jvm->answered_ns - jvm->seen_ns));
}

static void retire(const struct jvms *jvms, struct jvm *jvm)
{
	end_request(jvm);
	if (jvm->was_sampled && !jvm->map.text)
		remark(jvms->remarks, "the JVM with pid %d gave no JIT map: %s", jvm->pid,
		       obstacles[jvm->obstacle]);
	jvm_address_destroy(&jvm->address);
	jvm_map_destroy(&jvm->map);
	free(jvm);
}

static void retire_the_ended(struct jvms *jvms)
{
	size_t kept = 0;

	table_destroy(&jvms->by_pid);
	vec_each(jvm, &jvms->all) {
		if ((*jvm)->has_ended) {
			retire(jvms, *jvm);
			continue;
		}
		table_put(&jvms->by_pid, (uint32_t)(*jvm)->pid, (uint32_t)kept);
		jvms->all.items[kept++] = *jvm;
	}
	jvms->all.count = kept;
}

void jvms_tick(struct recorder *recorder)
{
	struct jvms *jvms = &recorder->jvms;

	vec_each(each, &jvms->all) {
		struct jvm *jvm = *each;

		if (jvm->has_answer)
			end_request(jvm);
		if (jvm->is_asking || jvm->has_ended)
			continue;
		if (!jvm_is_alive(&jvm->address) ||
		    (jvm->has_news && is_due(jvm,
					     recorder->spool.destination.is_stream ||
						     record_rolls(recorder->options),
					     clock_ns(CLOCK_MONOTONIC))))
			begin_request(jvm);
	}
	retire_the_ended(jvms);
}

void jvms_fetch(struct recorder *recorder)
{
	struct jvms *jvms = &recorder->jvms;

	if (target_is_running(&recorder->target))
		return;
	vec_each(each, &jvms->all) {
		struct jvm *jvm = *each;

		end_request(jvm);
		if (!jvm->was_sampled || jvm->has_ended)
			continue;
		/* One that has let a request wait in vain is not waited for again. */
		if (!jvm_is_alive(&jvm->address) || (jvm->has_news && jvm->answer != JVM_SILENT))
			begin_request(jvm);
	}
	vec_each(jvm, &jvms->all)
		end_request(*jvm);
}

void jvms_destroy(struct jvms *jvms)
{
	vec_each(jvm, &jvms->all)
		retire(jvms, *jvm);
	vec_free(&jvms->all);
	table_destroy(&jvms->by_pid);
}
