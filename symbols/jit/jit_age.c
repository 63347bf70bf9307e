/* Times are in seconds here, and what is unknown is infinitely early or late. */
#include "symbols/jit/jit_age.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "symbols/image.h"

/* A file's time is that of the last timer tick: up to 10 ms ago, and more if that came late. */
#define TICK_SLACK_S 0.02
/* Some file systems keep only whole seconds, or even ones. */
#define SECONDS_SLACK_S 2.0
/* The most by which NTP steers a clock. */
#define MAX_DRIFT 0.0005
/* The scheduler's clock starts a moment before or after the monotonic one. */
#define BOOT_SLACK_S 1.0
/* For perf to go through its file after the last record. */
#define CLOSING_SLACK_S 600.0

/* What to add to a record's time to get the wall clock's. */
struct offset {
	double least, most;
};

static double seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

static uint64_t nanoseconds(double time)
{
	const double ns = time * (double)NS_PER_S;

	return ns >= (double)INT64_MAX ? UINT64_MAX : ns > 0 ? (uint64_t)ns : 0;
}

static double earliest(struct timespec time)
{
	return (double)time.tv_sec + seconds((uint64_t)time.tv_nsec);
}

static double latest(struct timespec time)
{
	return earliest(time) + (time.tv_nsec ? TICK_SLACK_S : SECONDS_SLACK_S);
}

static const char *file_of(const struct origin *origin)
{
	return origin->path ?: "/proc/self/fd/0";
}

/* NULL for a pipe. A binary that stands for the recording keeps it, for all its processes. */
static const struct jit_census *census_of(const struct binary *binary)
{
	if (!binary->origin->modified)
		return NULL;

	const struct binary_identity whole = {.kind = BINARY_DATA,
					      .path = names_intern(&binary->owner->names, ""),
					      .address = UINT64_MAX};
	struct image *keeper = binaries_get(binary->owner, &whole, binary->origin, 0)->image;

	hold(&keeper->lock);
	if (!keeper->jit.census)
		keeper->jit.census = jit_census_take(file_of(binary->origin));
	return keeper->jit.census;
}

static bool is_of_this_host(const struct origin *origin)
{
	struct utsname here;

	return uname(&here) == 0 && equal(origin->hostname, here.nodename);
}

/* A recording's file is closed after its last record. If it is no copy, it predates the first. */
static struct offset offset_by_file(const struct origin *origin, const struct jit_census *census)
{
	struct offset offset = {-INFINITY, INFINITY};
	struct statx file;

	if (!census || !census->last_time ||
	    statx(AT_FDCWD, file_of(origin), 0, STATX_TYPE | STATX_MTIME | STATX_BTIME, &file) < 0)
		return offset;

	const double closed =
		S_ISREG(file.stx_mode)
			? latest((struct timespec){file.stx_mtime.tv_sec, file.stx_mtime.tv_nsec})
			: latest((struct timespec){origin->modified, 0});
	const double made =
		earliest((struct timespec){file.stx_btime.tv_sec, file.stx_btime.tv_nsec});
	const double duration = seconds(census->last_time - census->first_time);

	offset.most = closed - seconds(census->last_time) + duration * MAX_DRIFT;
	if (file.stx_mask & STATX_BTIME && duration > 2 * TICK_SLACK_S && closed - made >= duration)
		offset.least = made - seconds(census->first_time) - duration * MAX_DRIFT;
	return offset;
}

/* Without -k, perf uses the scheduler's clock, which keeps near the monotonic one of its boot. */
static struct offset offset_unanchored(const struct binary *binary, const struct jit_census *census)
{
	const struct offset by_file = offset_by_file(binary->origin, census);
	const double uptime = seconds(clock_ns(CLOCK_MONOTONIC));
	const double by_boot = seconds(clock_ns(CLOCK_REALTIME)) - uptime;
	const double born = seconds(binary->is.jit.born), slack = BOOT_SLACK_S + born * MAX_DRIFT;
	struct offset offset = {-INFINITY, by_file.most};

	if (!is_of_this_host(binary->origin) || binary->origin->has_other_clock)
		return offset;
	if (by_boot - slack <= by_file.most && born <= uptime + BOOT_SLACK_S)
		offset.least = by_boot - slack;
	else if (isfinite(by_file.most))
		offset.least = by_file.most - CLOSING_SLACK_S;
	if (by_file.least <= by_boot + TICK_SLACK_S)
		offset.least = MAX(offset.least, by_file.least);
	return offset;
}

static struct offset offset_of(const struct binary *binary, const struct jit_census *census,
			       double written)
{
	const struct clock_anchor *anchor = &binary->origin->anchor;

	if (!anchor->wall_ns)
		return offset_unanchored(binary, census);

	const double exact = seconds(anchor->wall_ns) - seconds(anchor->own_ns);
	const double distance = fabs(written - seconds(anchor->wall_ns));
	const double drift = anchor->may_drift ? distance * MAX_DRIFT : 0;

	return (struct offset){exact - drift, exact + drift};
}

/* A time on the records' clock by which the process had started. */
static double started_by(const struct binary *binary, const struct jit_census *census)
{
	const struct clock_anchor *anchor = &binary->origin->anchor;

	if (binary->is.jit.born)
		return seconds(binary->is.jit.born);
	if (census && census->first_time)
		return seconds(census->first_time);
	return anchor->wall_ns ? seconds(anchor->own_ns) + BOOT_SLACK_S : INFINITY;
}

/* The process that has the pid now is the recorded one, or a later one. */
static void ask_the_living(const struct binary *binary, struct timespec modified, double by,
			   struct jit_age *age)
{
	uint64_t age_ns;

	if (!is_of_this_host(binary->origin) || !process_age((pid_t)binary->pid, &age_ns))
		return;

	const double started = seconds(clock_ns(CLOCK_REALTIME)) - seconds(age_ns);

	if (started > by + TICK_SLACK_S)
		age->is_too_new |= latest(modified) >= started;
	else if (!binary->is.jit.born)
		age->is_too_old |= latest(modified) < started;
}

struct jit_age jit_age_of(const struct binary *binary, struct timespec modified,
			  enum jit_place place)
{
	const uint64_t born = binary->is.jit.born;
	const struct jit_census *census = census_of(binary);
	const struct offset offset = offset_of(binary, census, earliest(modified));
	const struct process_end *end = census ? jit_census_end(census, binary->pid, born) : NULL;
	struct jit_age age = {.not_before = nanoseconds(earliest(modified) - offset.most),
			      .not_after = nanoseconds(latest(modified) - offset.least)};

	age.is_too_old = age.not_after < born;
	/* A saved copy that is newer than all the records has the time of its copying. */
	if (end &&
	    (place == JIT_IN_PLACE || (place == JIT_SAVED && age.not_before <= census->last_time)))
		age.is_too_new = excess(age.not_before, end->time) > NS_PER_MS;
	age.is_replaced = age.is_too_new && (end->is_succeeded || place == JIT_SAVED);
	if (place == JIT_IN_PLACE)
		ask_the_living(binary, modified, started_by(binary, census) + offset.most, &age);
	return age;
}
