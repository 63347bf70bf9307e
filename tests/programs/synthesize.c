/*
 * usage: synthesize names|maps|threads|stacks|path COUNT [PATH] >FILE
 * Recordings that no ordinary program makes: hostile names, or a great many of something.
 */
#include <perfsift.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PID 4194000
#define BASE UINT64_C(0x10000000)
#define HOSTILE "\033[2J;\"</script><img src=x onerror=document.title=42>\xff\n"

static void check(struct sift_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", sift_error_message(error));
		exit(1);
	}
}

static void add_map(struct sift_writer *writer, uint64_t time, uint64_t start, const char *path)
{
	check(sift_writer_add_map(writer, &(struct sift_map){sizeof(struct sift_map), time, start,
							     4096, 0, path, PID}));
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;

	const char *mode = argv[1];
	const uint64_t count = strtoull(argv[2], NULL, 10);
	const int hostile = !strcmp(mode, "names");
	const struct sift_event event = {sizeof(event),
					 hostile ? "cpu_core/cycles/" HOSTILE : "ticks",
					 hostile ? HOSTILE : NULL, .type = 1, .has_callchains = 1};
	struct sift_writer *writer;
	char name[64];

	check(sift_writer_open(1, NULL, &writer));
	check(sift_writer_add_event(writer, &event));
	check(sift_writer_add_comm(writer, 1, PID, PID, hostile ? "a [1] 2" HOSTILE : "program"));
	add_map(writer, 1, BASE,
		hostile	   ? "/nonexistent/" HOSTILE
		: argc > 3 ? argv[3]
			   : "/none/a");
	for (uint64_t i = 1; !strcmp(mode, "stacks") && i < 10; i++) {
		snprintf(name, sizeof(name), "/none/%c", (int)('a' + i));
		add_map(writer, 1, BASE + i * 4096, name);
	}
	for (uint64_t i = 0, time = 2; i < count; i++, time += 2) {
		uint64_t chain[8] = {(uint64_t)-512, BASE};
		struct sift_sample sample = {sizeof(sample), time + 1, BASE, 0, 1, PID, PID, 0, 0,
					     chain,	     2};

		snprintf(name, sizeof(name), "/none/%llu", (unsigned long long)i);
		if (!strcmp(mode, "maps"))
			add_map(writer, time, chain[1] = BASE + (count - i) * 8192, name);
		if (!strcmp(mode, "threads"))
			check(sift_writer_add_comm(writer, time, PID, sample.tid = (uint32_t)i + 1,
						   name));
		for (uint64_t digits = i, at = 1; !strcmp(mode, "stacks") && at < 8; digits /= 10)
			chain[at++] = BASE + digits % 10 * 4096 + 8, sample.callchain_count = at;
		sample.ip = chain[1];
		check(sift_writer_add_sample(writer, 0, &sample));
	}
	check(sift_writer_finish(writer));
	sift_writer_close(writer);
	return 0;
}
