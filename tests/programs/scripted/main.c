/*
 * usage: scripted [--pipe] SCRIPT... [NAME=NUMBER...] >FILE
 * Writes the recording that the scripts describe, end to end; script.h has the language. With
 * --pipe it writes as it goes, so events and build ids must come before the first record.
 */
#include "recording.h"

static void write_script(struct recording *recording, struct script *script, bool is_pipe)
{
	bool has_begun = false;

	for (const char *verb; (verb = script_next(script));) {
		recording_add(recording, script, verb);
		if (!is_pipe || !recording->records.size)
			continue;
		if (!has_begun)
			recording_write_preamble(recording, stdout);
		has_begun = true;
		fwrite(recording->records.data, 1, recording->records.size, stdout);
		recording->records.size = 0;
	}
	if (!is_pipe)
		recording_write_file(recording, stdout);
	else if (!has_begun)
		recording_write_preamble(recording, stdout);
}

int main(int argc, char **argv)
{
	const bool is_pipe = argc > 1 && !strcmp(argv[1], "--pipe");

	if (argc < 2 + is_pipe)
		return 2;

	struct script *const script = calloc(1, sizeof(*script));
	struct recording *const recording = calloc(1, sizeof(*recording));

	if (!script || !recording)
		abort();
	recording_define_names(script);
	for (int i = 1 + is_pipe; i < argc; i++) {
		char *value = argv[i];
		const char *const name = strsep(&value, "=");

		if (value)
			*script_variable(script, name) = strtoull(value, NULL, 0);
		else
			script_append(script, name);
	}
	write_script(recording, script, is_pipe);
	script_close(script);
	free(recording->records.data);
	free(recording->build_ids.data);
	free(recording);
	free(script);
	return fflush(stdout) != 0 || ferror(stdout);
}
