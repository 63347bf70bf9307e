#include "symbols/jit/jit_hints.h"

#include "symbols/image.h"

static const struct {
	const char *to_write, *to_complete;
} runtimes[] = {
	[RUNTIME_UNKNOWN] =
		{"Have the program write one, and if it runs in a container, record with "
		 "--save-objects",
		 "The program must list all the code that it makes, and flush the file"},
	[RUNTIME_PYTHON] =
		{"If Python ran with -X perf, its map is gone: record with "
		 "--save-objects. If not, a library made this code, and must name it",
		 "Python lists only its own functions, and not what a library compiles. With -X "
		 "perf_jit it lists them late, and loses some at a fork: use -X perf"},
	[RUNTIME_NODE] = {"Run node with --perf-basic-prof, and if it runs in a container, record "
			  "with --save-objects",
			  "Node lists all its code with --perf-basic-prof, once it has exited, and "
			  "with large pages only if it also has --no-short-builtin-calls"},
	[RUNTIME_JVM] = {"A JVM writes one only when asked: record with --jvm-map",
			 "A JVM lists the code that it has at that moment: record with --jvm-map, "
			 "which asks at the end"},
};

static const char jvm_not_reached[] =
	"The JVM gave none, and the recorder said why. One that is started with "
	"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit writes it as it ends";
static const char jvm_changed[] =
	"The JVM made that code after it was last asked, or had freed it by then. Start it with "
	"-XX:-UseCodeCacheFlushing, and end the recording before the JVM";

const char *jit_hint(const struct binary *binary, enum jit_finding finding)
{
	const enum jit_runtime runtime = binary->is.jit.runtime;
	const bool was_asked = runtime == RUNTIME_JVM && binary->origin->fetches_jvm_maps;
	const char *to_write = was_asked ? jvm_not_reached : runtimes[runtime].to_write;
	const char *to_complete = was_asked ? jvm_changed : runtimes[runtime].to_complete;
	const struct {
		const char *cause, *fix;
	} hints[] = {
		[JIT_MISSING] = {"no JIT map names this code", to_write},
		[JIT_TOO_OLD] = {"the JIT map is older than the process, so it is another's",
				 to_write},
		[JIT_DUMP_MISSING] = {"the process's jitdump file is gone",
				      "Record with --save-objects, which keeps a copy"},
		[JIT_EMPTY] = {"the JIT map is empty", to_complete},
		[JIT_TOO_NEW] =
			{"the JIT map was written after the process had ended, so it may be "
			 "another's",
			 "If you know it to be the right one, give --symfs /"},
		[JIT_REPLACED] =
			{"the JIT map was written anew by a later program with the same pid",
			 "Record each on its own"},
		[JIT_UNREADABLE] = {"you may not read the JIT map",
				    "Report as its owner, or as root"},
		[JIT_FOREIGN] = {"the JIT map belongs to another user than you or the process",
				 "To use it anyway, give -f"},
		[JIT_FOUND] = {"the JIT map lacks these addresses", to_complete},
	};

	return names_format(&binary->owner->names, "%s. %s", hints[finding].cause,
			    hints[finding].fix)
		->raw;
}
