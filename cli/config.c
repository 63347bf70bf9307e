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

char *config_get(const char *section, const char *name)
{
	scoped(memory) char *in_home = xformat("%s/.perfconfig", getenv("HOME") ?: "");
	scoped(memory) char *text = read_file(getenv("PERF_CONFIG") ?: in_home, NULL);
	scoped(memory) char *heading = xformat("[%s]", section);
	scoped(strings) string_vec lines = {};
	const char *value = NULL;
	bool inside = false;

	split(text ? skip_byte_order_mark(text) : "", "\r\n", &lines);
	vec_each(line, &lines) {
		const char *rest = *line;

		strip(*line);
		if (*rest == '[') {
			inside = strncasecmp(rest, heading, strlen(heading)) == 0;
			rest += inside ? strlen(heading) : 0;
		}
		if (inside && strncasecmp(rest, name, strlen(name)) == 0 &&
		    rest[strlen(name)] == '=')
			value = rest + strlen(name) + 1;
	}
	return value ? xstrdup(value) : NULL;
}
