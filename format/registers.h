/* What perf calls the registers in a sample. */
#pragma once

#define REGISTER_NAME_BYTES 16

/* `architecture` is as uname gives it, and `number` is the register's bit in the event's mask. */
void register_name(char name[REGISTER_NAME_BYTES], const char *architecture, unsigned int number);
