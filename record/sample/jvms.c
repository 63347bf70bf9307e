#include "record/sample/recorder.h"

struct sift_error *jvms_open(struct recorder *recorder)
{
	(void)recorder;
	return NULL;
}
void jvms_note(struct recorder *recorder, const struct record_header *header)
{
	(void)recorder, (void)header;
}
void jvms_note_sample(struct recorder *recorder, uint32_t pid)
{
	(void)recorder, (void)pid;
}
void jvms_tick(struct recorder *recorder)
{
	(void)recorder;
}
void jvms_fetch(struct recorder *recorder)
{
	(void)recorder;
}
void jvms_destroy(struct jvms *jvms)
{
	(void)jvms;
}
