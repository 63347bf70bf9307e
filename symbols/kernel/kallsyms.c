#include "symbols/kernel/kallsyms.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"

/* No function is this long, so a larger gap is the end of the kernel's text or of a module. */
#define MAX_SYMBOL_BYTES MIB

/* "ADDRESS TYPE NAME[\t[MODULE]]". The name is ended in place, and its module follows it. */
static void add_line(struct symbol_table *table, char *line)
{
	const char *at = line;
	uint64_t address;

	if (!scan_hex(&at, &address) || !address || at[0] != ' ' || !at[1] ||
	    !strchr("tTwWdDbB", at[1]) || at[2] != ' ' || at[3] == '$')
		return;

	char *name = line + (at + 3 - line);

	name[strcspn(name, "\t \r")] = '\0';
	vec_push(&table->all, (struct symbol){.start = address,
					      .size = MAX_SYMBOL_BYTES,
					      .mangled = name,
					      .unsized = true});
}

static void *load(void *argument)
{
	struct kallsyms *kallsyms = argument;
	struct stat status;
	scoped(fd) int fd = open_regular(kallsyms->path, &status);
	size_t size = 0;

	errno = 0;
	kallsyms->text = fd < 0 ? NULL : read_fd(fd, &size);
	check_memory();
	if (!kallsyms->text)
		return NULL;
	/* A second NUL, so that even the last name is followed by a module, if an empty one. */
	kallsyms->text = xreallocarray(kallsyms->text, size + 2, 1);
	kallsyms->text[size + 1] = '\0';
	kallsyms->table.last_alias_wins = true;
	for (char *rest = skip_byte_order_mark(kallsyms->text), *line;
	     (line = strsep(&rest, "\n"));)
		add_line(&kallsyms->table, line);
	symbol_table_seal(&kallsyms->table);
	return NULL;
}

void kallsyms_start(struct kallsyms *kallsyms, const char *path)
{
	hold(&kallsyms->lock);
	if (kallsyms->path)
		return;
	kallsyms->path = xstrdup(path);
	kallsyms->loading = thread_start_beside(&kallsyms->thread, load, kallsyms);
	errno = 0;
	if (!kallsyms->loading)
		load(kallsyms);
}

bool kallsyms_wait(struct kallsyms *kallsyms)
{
	hold(&kallsyms->lock);
	if (kallsyms->loading)
		pthread_join(kallsyms->thread, NULL);
	kallsyms->loading = false;
	return kallsyms->table.all.count != 0;
}

const char *kallsyms_module(const struct symbol *symbol)
{
	const char *after = symbol->mangled + strlen(symbol->mangled) + 1;

	return *after == '[' ? after : "";
}

/* Its type is still before its name. */
bool kallsyms_is_text(const struct symbol *symbol)
{
	return symbol->mangled[-2] == 't' || symbol->mangled[-2] == 'T';
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (kallsyms->loading)
		pthread_join(kallsyms->thread, NULL);
	free(kallsyms->path);
	free(kallsyms->text);
	symbol_table_destroy(&kallsyms->table);
}
