/* The options of the commands that read a recording. */
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/folders.h"
#include "cli/notice.h"
#include "cli/terminal.h"
#include "record/target/proc.h"

#define SETTINGS struct replay_options
#define PIPE_PATIENCE_MS 2000

OPTION_HANDLER(add_input)
{
	vec_push(&settings->inputs, xstrdup(value));
	return NULL;
}

OPTION_HANDLER(keep_names_whole)
{
	settings->symbols.style.is_short = false;
	settings->symbols.style.is_whole = true;
	return NULL;
}

// clang-format off
#define READING_OPTIONS                                                                            \
	{'f', "force", NULL, "use JIT maps whoever owns them", SETS(symbols.force)},               \
	{'q', "quiet", NULL, "print no notes and no headings", SETS(quiet)},                       \
	{'v', "verbose", NULL, "tell which files are opened", SETS(remarks.is_verbose),            \
	 .age = WITH_THE_ALIAS},                                                                   \
	{0, "jobs", "N", "how many threads work (default, or 0: the CPUs that may be used)",       \
	 NUMBER(jobs, MAX_WORKERS)}

/* perf's commands don't agree on these two letters. */
#define CHOOSING_OPTIONS(comms_letter, cpu_letter)                                                 \
	{0, "filter", "EXPR",                                                                      \
	 "keep the samples that pass this filter, and count the others as filtered", TEXT(filter)},\
	{comms_letter, "comms", "LIST", "only these commands", TEXT(selection.comms)},             \
	{0, "pid", "LIST", "only these processes", TEXT(selection.pids)},                          \
	{0, "tid", "LIST", "only these threads", TEXT(selection.tids)},                            \
	{'d', "dsos", "LIST", "only these binaries", TEXT(selection.dsos)},                        \
	{'S', "symbols", "LIST", "only these functions", TEXT(selection.symbols)},                 \
	{cpu_letter, "cpu", "LIST", "only these CPUs", TEXT(selection.cpus)},                      \
	{0, "time", "RANGES",                                                                      \
	 "only START,END, as 17:28,17:29:30 or 2026-12-29T17:28, or in seconds; or a share such "  \
	 "as 10%/2 or 20%-50%",                                                                    \
	 TEXT(selection.time)}

#define STACK_OPTIONS                                                                              \
	{0, "max-stack", "N", "frames of each stack (default: 127; all if recorded whole)",        \
	 NUMBER(max_stack, MAX_STACK_FRAMES)},                                                     \
	{0, "no-inline", NULL, "leave inlined functions out of DWARF stacks", SETS(no_inlines)}

#define NAMING_OPTIONS                                                                             \
	{0, "short-names", NULL, "fold template arguments and Rust's hashes out of names",         \
	 SETS(symbols.style.is_short)},                                                            \
	{0, "no-short-names", NULL, "keep names whole in the browser too", CALLS(keep_names_whole)},\
	{0, "no-demangle", NULL, "show C++ and Rust names as the linker has them",                 \
	 SETS(symbols.style.is_mangled)},                                                          \
	{0, "demangle", NULL, NULL, CLEARS(symbols.style.is_mangled), .config = "*.demangle"},     \
	{0, "full-source-path", NULL, "show source files with their folders",                      \
	 SETS(symbols.style.has_full_paths)},                                                      \
	{0, "symfs", "DIR", "look for binaries under this root", TEXT(symbols.symfs)},             \
	{0, "kallsyms", "FILE", "the recorded kernel's symbol table", TEXT(symbols.kallsyms)},     \
	{'k', "vmlinux", "FILE", "the recorded kernel's image", TEXT(symbols.vmlinux)},            \
	{0, "ignore-vmlinux", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},                         \
	{0, "demangle-kernel", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS}
// clang-format on

const struct option input_option_table[] = {
	{'i', "input", "FILE",
	 "the recording, or - for stdin (default: perf.data); in report, script and annotate, also "
	 "a "
	 "folder of them",
	 CALLS(add_input)},
	READING_OPTIONS,
	{},
};

const struct option selection_option_table[] = {
	CHOOSING_OPTIONS('c', 'C'),
	STACK_OPTIONS,
	NAMING_OPTIONS,
	{},
};

const struct option switch_option_table[] = {
	{0, "switch-on", "EVENT", "only the samples after one of this event",
	 TEXT(selection.switch_on), .age = WITH_THE_ALIAS},
	{0, "switch-off", "EVENT", "and until one of this event", TEXT(selection.switch_off),
	 .age = WITH_THE_ALIAS},
	{0, "show-on-off-events", NULL, "and those two themselves", SETS(selection.shows_switches),
	 .age = WITH_THE_ALIAS},
	{},
};

const struct option wall_option_table[] = {
	{0, "wall", NULL, "one profile of running and waiting, in nanoseconds", SETS(wall.is_on),
	 .age = WITH_WAITS},
	{0, "wakers", NULL, "--wall, in which a wait's stack goes on into that of who ended it",
	 SETS(wall.shows_wakers), .age = WITH_WAITS},
	{0, "hide-idle", NULL,
	 "--wall, without the threads that are busy for under 1% of their time",
	 SETS(wall.hides_idle), .age = WITH_WAITS},
	{},
};

struct sift_error *wall_settle(struct replay_options *options, const sort_key_vec *keys,
			       const struct lens *lens)
{
	struct wall_options *wall = &options->wall;

	wall->is_on |= wall->shows_wakers || wall->hides_idle;
	if (wall->is_on && ((lens && !lens_is_clear(lens)) || options->selection.switch_on ||
			    options->selection.switch_off))
		return error_usage("--wall makes stretches of time out of samples, so it goes with "
				   "no option or sort key that looks at a sample's fields, cuts "
				   "its stack or switches by events. Try --filter");
	vec_each(key, keys)
		if ((*key)->details & (DETAIL_STATE | DETAIL_WAKER) && !wall->is_on)
			return error_usage("the sort key '%s' is for --wall. Give that too",
					   (*key)->name);
	return NULL;
}

const struct option stack_option_table[] = {
	STACK_OPTIONS,
	NAMING_OPTIONS,
	{},
};

const struct option comparing_option_table[] = {
	READING_OPTIONS,
	CHOOSING_OPTIONS('C', 0),
	NAMING_OPTIONS,
	{},
};

/* Looks without taking: in a shell's "while read" loop, the text on stdin is not ours. */
static bool stdin_holds_text(void)
{
	char start[8];
	int copy[2];

	if (pipe(copy) < 0)
		return false;

	ssize_t size = tee(STDIN_FILENO, copy[1], sizeof(start), SPLICE_F_NONBLOCK);

	size = size > 0 ? read(copy[0], start, sizeof(start)) : 0;
	close(copy[0]);
	close(copy[1]);
	/* A recording starts as gzip, as zstd, or with its magic in either byte order. */
	return size > 0 && *start != '\x1f' && *start != '\x28' &&
	       memcmp(start, "PERFILE2", (size_t)size) != 0 &&
	       memcmp(start, "2ELIFREP", (size_t)size) != 0;
}

/* A script may leave a pipe on our stdin, so where there is a perf.data the pipe must prove itself.
 */
static bool recording_is_on_stdin(void)
{
	struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
	bool has_file = access("perf.data", F_OK) == 0;
	struct stat status;

	if (fstat(STDIN_FILENO, &status) < 0 || !S_ISFIFO(status.st_mode))
		return false;
	if (poll(&input, 1, has_file ? PIPE_PATIENCE_MS : -1) == 0)
		notice("nothing came on stdin, so perf.data is read. To wait for the pipe, give "
		       "-i-");
	return input.revents & POLLIN && !(has_file && stdin_holds_text());
}

const char *default_input(void)
{
	return recording_is_on_stdin() ? "-" : "perf.data";
}

static struct sift_error *open_folders(string_vec *inputs)
{
	scoped(strings) string_vec named = *inputs;

	*inputs = (string_vec){};
	vec_each(path, &named)
		TRY(add_recordings(inputs, *path, FOLDER_WHOLE));
	return NULL;
}

struct sift_error *settle_inputs(struct replay_options *options, bool several,
				 struct workshop *workshop)
{
	size_t from_stdin = 0;
	struct rlimit space;

	if (!options->inputs.count)
		vec_push(&options->inputs, xstrdup(default_input()));
	if (several)
		TRY(open_folders(&options->inputs));
	/* An archive holds a descriptor until the end, and a compressed file until it has been
	 * read. */
	if (options->inputs.count > 1)
		proc_raise_file_limit();
	vec_each(input, &options->inputs)
		from_stdin += equal(*input, "-");
	if (from_stdin > 1)
		return error_usage("stdin can be read only once");
	if (options->inputs.count > 1 && !several)
		return error_usage("this command reads one recording. Give -i once");
	/* glibc reserves 64 MiB of addresses for each thread's heap, which ulimit -v counts. */
	if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
	remarks_go_to(&options->remarks, remarks_on_stderr);
	if (workshop)
		workshop_open(workshop, options);
	return NULL;
}

void shorten_names_by_default(struct replay_options *options)
{
	struct name_style *style = &options->symbols.style;

	style->is_short |= !style->is_whole && !style->is_mangled && !options->selection.symbols;
}
