/* A folder that is named as an input stands for the recordings in it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum folder_reading {
	FOLDER_WHOLE,
	FOLDER_OF_RUNS, /* only its *.data, if it has any */
};

bool names_recording(const char *path);
/* For the file that `option` writes, or NULL. It may be no input, nor any other recording,
 * which was surely meant as one. */
MUST_USE struct sift_error *check_export_path(const char *option, const char *path,
					      const string_vec *inputs);

/* Appends them in the order of their times, or else of their names. Any other path is appended as
 * it is, and so is a folder that is itself a recording, from `perf record --threads`. */
MUST_USE struct sift_error *add_recordings(string_vec *inputs, const char *path,
					   enum folder_reading reading);
