/* What happens to a file once it is whole. */
#include "record/sample/recorder.h"

char *finished_name(const struct record_options *options, bool has_time)
{
	char *path = has_time ? destination_timestamped(options->output) : strdup(options->output);

	if (!path)
		out_of_memory();
	return path;
}

static void give_to_courier(void *courier, const char *path)
{
	courier_add(courier, path);
}

void finished_hand_over(struct recorder *recorder, const char *path, bool is_last)
{
	jvms_fetch(recorder);
	objects_end_file(&recorder->objects, path, is_last);
	if (recorder->options->on_output || recorder->options->switch_output.max_files)
		keeper_add(&recorder->objects.keeper,
			   &(struct chore){.kind = CHORE_ANNOUNCE,
					   .recording = xstrdup(path),
					   .announce = give_to_courier,
					   .context = &recorder->courier});
}

struct sift_error *finished_await(struct recorder *recorder)
{
	struct sift_error *error = objects_finish(&recorder->objects);

	courier_finish(&recorder->courier);
	return error;
}
