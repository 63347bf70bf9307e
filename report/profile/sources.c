#include "report/profile/sources.h"

#include "base/cleanup.h"
#include "base/text.h"

const char *shown_path(const char *path, const struct names *names)
{
	return names->style.has_full_paths ? path : base_name(path);
}

void source_line_print(struct out *out, struct source_line line, const struct binary *binary,
		       uint64_t address)
{
	if (line.file && binary) {
		out_str(out, shown_path(line.file->text, binaries_names(binary->owner)));
		out_char(out, ':');
		out_i64(out, line.number, 0);
	} else if (binary) {
		out_name(out, binary->short_name);
		out_char(out, '[');
		out_hex(out, address, 0);
		out_char(out, ']');
	} else {
		out_str(out, "??:0");
	}
}

static struct source_line look_up(const struct place *place)
{
	const struct binary *binary = place->site->binary;

	if (!binary || !debug_info_may_exist(binary))
		return (struct source_line){};
	return debug_info_line(binary, place->site->function
					       ? place->address
					       : binary_address(binary, place->address));
}

struct source_labels *sources_label(const struct profile *profile)
{
	struct source_labels *labels = xcalloc(profile->places.count, sizeof(*labels));
	const struct name *no_file = names_intern(profile->names, "");
	scoped(memory) bool *is_own =
		profile->plan.grain == GRAIN_LINE ? NULL : profile_find_own(profile);
	scoped(out) struct out text = {};

	for (size_t i = 0; i < profile->places.count; i++) {
		const struct place *place = &profile->places.items[i];
		const struct site *site = place->site;
		const struct source_line line =
			is_own && is_own[i] ? look_up(place)
					    : (struct source_line){site->file, site->line};

		text.size = 0;
		if (site->function && !line.file) {
			out_str(&text, site->function->raw);
			out_char(&text, '+');
			out_u64(&text, place->address - site->function_start, 0);
		} else {
			source_line_print(
				&text, line, site->binary,
				site->binary ? binary_address(site->binary, place->address) : 0);
		}
		labels[i].line = names_intern(profile->names, out_text(&text));
		labels[i].file = line.file
					 ? names_intern(profile->names,
							shown_path(line.file->raw, profile->names))
					 : no_file;
	}
	return labels;
}
