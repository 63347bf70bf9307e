/* Those of annotate's options that report and top take too, for what their browser annotates. */
#include "cli/browse.h"
#include "cli/commands.h"

#define SETTINGS struct browser_options

const struct option annotation_option_table[] = {
	{'M', "disassembler-style", "att|intel", "the syntax of x86, in the browser",
	 CHOICE(listing.syntax, syntax_names), .age = WITH_THE_ALIAS,
	 .config = "annotate.disassembler_style"},
	{0, "asm-raw", NULL, NULL, SETS(style.shows_bytes), .age = WITH_THE_ALIAS},
	{0, "percent-type", "TYPE", NULL, CHOICE(style.percent_type, percent_type_names),
	 .age = WITH_THE_ALIAS},
	{0, "prefix", "DIR", NULL, TEXT(listing.prefix.folder), .age = WITH_THE_ALIAS},
	{0, "prefix-strip", "N", NULL, NUMBER(listing.prefix.strip, UINT16_MAX),
	 .age = WITH_THE_ALIAS},
	{},
};
