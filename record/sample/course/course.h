/*
 * A *course* is what becomes of the records: they go into files as they come (files.c), stay in a
 * window of which a snapshot is written now and then (flight.c), or are shown by top (live.c).
 */
#pragma once

#include "record/sample/spool.h"

struct recorder;
struct record_options;
struct relief;

struct course {
	/* It opens the accounts, and passes on what was there before. */
	struct sift_error *(*begin)(struct recorder *recorder);
	/* Takes whole rounds, and leaves an empty batch. */
	void (*take_rounds)(struct recorder *recorder, struct bytes *batch);
	/* After each drain, while the target runs. */
	struct sift_error *(*go_on)(struct recorder *recorder, struct spool_status status);
	/* Once the counters have stopped. */
	struct sift_error *(*end)(struct recorder *recorder);
};

extern const struct course course_of_files, course_of_flight, course_of_live;

/* opening.c */
/* Can each of its samples be let go, without changing what the others mean? */
MUST_USE struct sift_error *recorder_check_expirable(const struct recorder *recorder);
void recorder_open_accounts(struct recorder *recorder);
/* Adds the counters' ids, and the kernel, tasks and maps that there are now, to the batch. */
void recorder_describe_start(struct recorder *recorder);
/* Passes that on. */
MUST_USE struct sift_error *recorder_pass_start(struct recorder *recorder);

/* flight.c, for top too: closes the books, gives the accounts to the window, and opens new ones. */
MUST_USE struct sift_error *recorder_end_stretch(struct recorder *recorder, bool stopped,
						 struct relief *relief);

/* finished.c */
/* The output's name, or one with the time if `has_time`. To be freed. */
char *finished_name(const struct record_options *options, bool has_time);
/* For a file that has this name now: gives it its objects, and then hands it to the courier. */
void finished_hand_over(struct recorder *recorder, const char *path, bool is_last);
/* Waits for both. */
MUST_USE struct sift_error *finished_await(struct recorder *recorder);
