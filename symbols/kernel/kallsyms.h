/* A kernel's symbol table, in the text form of /proc/kallsyms. It is read on a second thread. */
#pragma once

#include <pthread.h>

#include "symbols/symbol_table.h"

struct kallsyms {
	pthread_mutex_t lock; /* over starting and waiting */
	char *path, *text;
	struct symbol_table table;
	pthread_t thread;
	bool loading;
};

/* Does nothing if it has been started. */
void kallsyms_start(struct kallsyms *kallsyms, const char *path);
/* False if it couldn't be read, or shows no addresses. */
MUST_USE bool kallsyms_wait(struct kallsyms *kallsyms);
/* "[name]" for a symbol of a module, and otherwise "". */
const char *kallsyms_module(const struct symbol *symbol);
bool kallsyms_is_text(const struct symbol *symbol);
void kallsyms_destroy(struct kallsyms *kallsyms);
