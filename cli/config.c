#include "cli/config.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

/* Takes out the comment, the quotes, and the blanks outside them. */
static void strip(char *line)
{
	bool quoted = false;
	char *kept = line;

	for (; *line && (quoted || (*line != '#' && *line != ';')); line++) {
		if (*line == '"')
			quoted = !quoted;
		else if (quoted || (*line != ' ' && *line != '\t'))
			*kept++ = *line;
	}
	*kept = '\0';
}

void config_add_text(struct config *config, char *text, const char *path)
{
	scoped(strings) string_vec lines = {};
	const char *section = "";

	split(skip_byte_order_mark(text), "\r\n", &lines);
	vec_each(line, &lines) {
		char *rest = *line;

		strip(rest);
		if (*rest == '[')
			section = strsep(&rest, "]") + 1;
		if (!rest || !*rest)
			continue;

		const char *name = strsep(&rest, "=");

		vec_push(&config->entries,
			 (struct config_entry){xformat("%s.%s", section, name),
					       xstrdup(rest ?: "true"), xstrdup(path)});
	}
}

static void add_file(struct config *config, const char *path)
{
	scoped(memory) char *text = read_file(path, NULL);

	if (text)
		config_add_text(config, text, path);
}

void config_read(struct config *config)
{
	scoped(memory) char *in_home = xformat("%s/.perfconfig", getenv("HOME") ?: "");
	const char *only = getenv("PERF_CONFIG");

	config->is_read = true;
	if (!only && !getenv("PERF_CONFIG_NOSYSTEM"))
		add_file(config, "/etc/perfconfig");
	if (only || !getenv("PERF_CONFIG_NOGLOBAL"))
		add_file(config, only ?: in_home);
}

const struct config_entry *config_find(const struct config *config, const char *key)
{
	for (size_t i = config->entries.count; i--;)
		if (strcasecmp(config->entries.items[i].key, key) == 0)
			return &config->entries.items[i];
	return NULL;
}

bool config_parse_truth(const char *value, bool *is_true)
{
	/* In pairs. */
	static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

	array_each(word, words) {
		*is_true = (word - words) % 2;
		if (strcasecmp(*word, value) == 0)
			return true;
	}
	return false;
}

void config_destroy(struct config *config)
{
	vec_each(entry, &config->entries) {
		free(entry->key);
		free(entry->value);
		free(entry->path);
	}
	vec_free(&config->entries);
}
