/* The commands, and what several of them share. */
#pragma once

#include "cli/options.h"
#include "record/sample/record.h"
#include "report/views/table/table.h"

extern const struct command record_command, report_command, annotate_command, diff_command,
	top_command, script_command, stat_command, trace_command, convert_command, archive_command,
	list_command, buildid_list_command, doctor_command, test_command, help_command,
	probe_command, inject_command, evlist_command, version_command;

/* Ends with NULL. */
extern const struct command *const commands[];

MUST_USE struct sift_error *command_find(const char *name, const struct command **command);
void help_print_overview(struct out *out);
void help_print_command(const struct command *command, struct out *out);

/* For a struct target_options. In top, the names of the second's mean something else. */
extern const struct option target_option_table[], start_option_table[];
/* For a struct replay_options. */
extern const struct option input_option_table[], selection_option_table[];
/* Those of both that diff has, with its letters. */
extern const struct option comparing_option_table[];
/* --switch-on and its kin, for report and script. */
extern const struct option switch_option_table[];
/* For a struct browser_options. */
extern const struct option annotation_option_table[];
/* --wall and its kin, for report, diff and top. */
extern const struct option wall_option_table[];
/* Those that top has: of stacks and names. */
extern const struct option stack_option_table[];

struct sampling_settings {
	struct record_options record;
	size_t last_events;	/* where those of the last -e start */
	bool has_default_event; /* already, as a --filter came before any -e */
	bool names_events;	/* by -e */
	bool has_wait_threshold;
	struct call_graph configured_graph; /* what -g means */
	uint64_t configured_dump_bytes;
	struct table_settings *table; /* if --call-graph may go on to say how graphs are printed */
};

/* The second came to top later than to record. */
extern const struct option sampling_option_table[], further_sampling_table[];

/* The argument of --switch-output-event. A --filter after it is its own. */
MUST_USE struct sift_error *sampling_add_trigger(struct sampling_settings *settings,
						 const char *text);
/* Checks them, and supplies the default event. */
MUST_USE struct sift_error *sampling_settle(struct sampling_settings *settings);

struct table_settings {
	struct table_options options;
	struct layout_request request;
	struct table_layout layout;
	const char *parent, *last_callee; /* regular expressions */
	unsigned int percentage;
	bool asks_for_graph;
};

#define TABLE_SETTINGS(sort)                                                                       \
	{                                                                                          \
		.options = {.children = true, .graph.threshold_percent = 0.5},                     \
		.request.default_sort = (sort)                                                     \
	}

extern const struct option table_option_table[];
extern const char *const percentage_names[], *const syntax_names[], *const percent_type_names[];

/* Completes the options. */
MUST_USE struct sift_error *table_settle(struct table_settings *settings);
/* Is something asked for that the browser doesn't have? */
bool table_needs_text(const struct table_settings *settings);
void table_settings_destroy(struct table_settings *settings);

/* "-" if a recording is on a pipe at stdin, or else perf.data. */
const char *default_input(void);
/* Without -i, that is the input. With `several`, a folder becomes
 * the recordings in it. Also opens `workshop`, unless that is NULL. */
MUST_USE struct sift_error *settle_inputs(struct replay_options *options, bool several,
					  struct workshop *workshop);
/* `lens` may be NULL. */
MUST_USE struct sift_error *wall_settle(struct replay_options *options, const sort_key_vec *keys,
					const struct lens *lens);
/* For the browser, unless an option speaks of names. */
void shorten_names_by_default(struct replay_options *options);
/* The argument of -z. */
MUST_USE struct sift_error *parse_zstd_level(const char *value, int *level);
/* "500ms", "2s", "5m", "1h" or "1d". */
MUST_USE bool parse_duration(const char *text, uint64_t *ns);
/* The argument of -m: pages or a size, rounded up. */
MUST_USE struct sift_error *parse_pages(const char *value, uint64_t max_bytes,
					uint64_t *power_of_two);
/* The -o of stat and trace. Leaves *fd alone if there is no path. */
MUST_USE struct sift_error *open_output(const char *path, bool append, int *fd);
/* `record --setup-filter` */
MUST_USE struct sift_error *setup_filter(const char *action, const char *user, const char *group,
					 uint32_t slots);

/* Why several commands lack some of perf's options. */
#define NO_HARDWARE_TRACES                                                                         \
	"hardware traces are neither recorded nor decoded. 'record -b' samples the last branches"
#define NO_GUESTS "the samples of virtual machines get no names. Record inside the guest"
#define NO_STITCHING "LBR stacks are not stitched. '--call-graph full' gives whole stacks"
#define NO_BLOCKS "basic blocks are not analysed. 'report -b' has the cycles of each branch"
#define NO_DUMP "use 'script -D'"

#define MAX_MS (UINT64_MAX / NS_PER_MS / 4)
