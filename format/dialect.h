/*
 * Where other kernels and recorders write the format in their own way. It is put right here, so
 * that nothing above format/ knows of it.
 */
#pragma once

#include "format/meta.h"

/* What the MMAP2 records of early RHEL 7 kernels lack: the protection and the flags. */
#define SHORT_MMAP2_LACKS_BYTES (2 * sizeof(uint32_t))

/* These two take a body in the recording's byte order. */
bool dialect_is_short_mmap2(const struct record_header *header);
void dialect_widen_mmap2(const struct record_header *header, bool swapped,
			 struct mmap2_record *wide);

/* Old simpleperf counts the payload of a TRACING_DATA record in its size. */
bool dialect_holds_payload(const struct tracing_data_record *record);

/* simpleperf cuts a record of more than 64 KiB into pieces. Only tracing data is joined again. */
struct dialect {
	bool is_split, splits_tracing_data;
	struct bytes joined;
};

/* Takes the tracing data out of the records in which simpleperf has it, and ignores the others. */
MUST_USE struct sift_error *dialect_take_record(struct dialect *dialect, struct meta *meta,
						const struct record_header *header, bool swapped);
void dialect_destroy(struct dialect *dialect);
