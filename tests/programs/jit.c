/*
 * usage: jit map|dump [STEP...]
 * Runs x86-64 code that it makes. With no steps, the jitdump names it twice, as if it had been
 * replaced. With steps, each process adds its pid to the file "pids".
 *
 *   name=NAME     names the code
 *   run           runs it
 *   lines=FILE    says that the code to be named is of lines 7 and 8 of the file
 *   rewrite       puts other code in its place, which counts up
 *   fork          the child goes on, and the parent waits for it
 *   rename=NAME   the same, but after the fork the parent gives its code another name
 *   diverge=NAME  the same, but each then makes new code, which only the parent names
 *   pid=PID       forks a child with that pid
 *   churn=N       N times, names the code anew, runs it briefly and forks a child that does so too
 *   call          calls a function through code that only its unwinding record gets past
 *   pause         says "paused", and waits for the end of its input
 *   exec          runs the remaining words as a command
 */
#include <linux/sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The same in each process, so that the names of one would fit the code of another. */
#define CODE_ADDRESS ((uint8_t *)0x200000000000)
/* Longer than a file's time can be off. */
#define CLEARLY_LATER_US 50000

/* mov ecx, 0x8000000; 1: dec ecx; jnz 1b; ret */
static const uint8_t loop[] = {0xb9, 0, 0, 0, 0x08, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
/* push rbp; xor ebp, ebp; sub rsp, 32; call rdi; add rsp, 32; pop rbp; ret */
static const uint8_t caller[] = {0x55, 0x31, 0xed, 0x48, 0x83, 0xec, 0x20, 0xff,
				 0xd7, 0x48, 0x83, 0xc4, 0x20, 0x5d, 0xc3};
static const char caller_frames[] =
	/* The common entry: addresses are relative, and the return address is on top. */
	"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
	/* The 15 bytes that start 48 before that field, */
	"\x1c\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x0f\0\0\0\0"
	/* whose frame has 16, 48, 16 and 8 bytes. */
	"\x41\x0e\x10\x86\x02\x46\x0e\x30\x46\x0e\x10\x41\x0e\x08\0";

struct jit {
	int dumps;
	FILE *file; /* NULL until this process names something */
	uint8_t *code;
	uint64_t loads;
};

static uint8_t *make(uint8_t *near, const uint8_t *code, size_t size)
{
	return memcpy(mmap(near, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		      code, size);
}

static FILE *file_of(struct jit *jit)
{
	const uint32_t header[10] = {0x4a695444, 1, sizeof(header), 62, 0, (uint32_t)getpid()};
	char path[64];

	if (jit->file)
		return jit->file;
	snprintf(path, sizeof(path), jit->dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	jit->file = fopen(path, "w+");
	if (!jit->file)
		exit(1);
	if (jit->dumps) {
		fwrite(header, sizeof(header), 1, jit->file);
		(void)mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jit->file), 0);
	}
	return jit->file;
}

static void begin_record(struct jit *jit, uint32_t kind, size_t body_size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	const struct {
		uint32_t kind, size;
		uint64_t time;
	} header = {kind, (uint32_t)(sizeof(header) + body_size),
		    (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};

	fwrite(&header, sizeof(header), 1, file_of(jit));
}

static void announce(struct jit *jit, const uint8_t *code, size_t size, const char *name)
{
	const struct {
		uint32_t pid, tid;
		uint64_t vma, address, code_size, index;
	} load = {(uint32_t)getpid(), (uint32_t)getpid(), (uintptr_t)code, (uintptr_t)code, size,
		  ++jit->loads};

	if (jit->dumps) {
		begin_record(jit, 0, sizeof(load) + strlen(name) + 1 + size);
		fwrite(&load, sizeof(load), 1, jit->file);
		fwrite(name, strlen(name) + 1, 1, jit->file);
		fwrite(code, size, 1, jit->file);
	} else {
		fprintf(file_of(jit), "%p %zx %s\n", (const void *)code, size, name);
	}
	fflush(jit->file);
}

static void give_lines(struct jit *jit, const char *file)
{
	const uint64_t start[] = {(uintptr_t)jit->code, 2};
	const struct {
		uint64_t address;
		uint32_t line, column;
	} first = {start[0], 7, 0}, second = {start[0] + 5, 8, 0};

	begin_record(jit, 2, sizeof(start) + 2 * sizeof(first) + strlen(file) + 1 + 2);
	fwrite(start, sizeof(start), 1, jit->file);
	fwrite(&first, sizeof(first), 1, jit->file);
	fwrite(file, strlen(file) + 1, 1, jit->file);
	fwrite(&second, sizeof(second), 1, jit->file);
	fwrite("\xff", 2, 1, jit->file);
}

static void run(const struct jit *jit)
{
	((void (*)(void))jit->code)();
}

static void callee(void)
{
	for (volatile int i = 0; i < 50000000;)
		i++;
}

static void call(struct jit *jit)
{
	const uint64_t sizes[] = {sizeof(caller_frames) - 1, 0, 0};
	uint8_t *code = make(NULL, caller, sizeof(caller));

	begin_record(jit, 4, sizeof(sizes) + sizes[0]);
	fwrite(sizes, sizeof(sizes), 1, jit->file);
	fwrite(caller_frames, sizes[0], 1, jit->file);
	announce(jit, code, sizeof(caller), "caller");
	((void (*)(void (*)(void)))code)(callee);
}

static void note_pid(void)
{
	FILE *pids = fopen("pids", "a");

	if (!pids || fprintf(pids, "%d\n", getpid()) < 0 || fclose(pids))
		exit(1);
}

/* Returns in the child. `pid` may be 0, and `name` NULL. */
static void split(struct jit *jit, pid_t pid, const char *name, int diverges)
{
	struct clone_args how = {
		.exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
	const long child = pid ? syscall(SYS_clone3, &how, sizeof(how)) : fork();
	int status = 1;

	if (diverges)
		jit->code = make(CODE_ADDRESS + 4096, loop, sizeof(loop));
	if (!child) {
		jit->file = NULL;
		note_pid();
		return;
	}
	if (name) {
		usleep(CLEARLY_LATER_US);
		announce(jit, jit->code, sizeof(loop), name);
	}
	exit(wait(&status) < 0 || status);
}

static void churn(struct jit *jit, long rounds)
{
	jit->code[4] = 0;
	jit->code[3] = 0x20;
	for (long round = 0; round < rounds; round++) {
		char name[64];

		snprintf(name, sizeof(name), "a_function_that_is_made_in_round_%ld", round);
		announce(jit, jit->code, sizeof(loop), name);

		const pid_t child = fork();

		run(jit);
		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

static void take_step(struct jit *jit, char **words)
{
	char *value = *words;
	const char *step = strsep(&value, "=");

	if (!strcmp(step, "name")) {
		announce(jit, jit->code, sizeof(loop), value);
	} else if (!strcmp(step, "run")) {
		run(jit);
	} else if (!strcmp(step, "lines")) {
		give_lines(jit, value);
	} else if (!strcmp(step, "rewrite")) {
		jit->code[4] = 0xf8;
		jit->code[6] = 0xc1;
	} else if (!strcmp(step, "churn")) {
		churn(jit, strtol(value, NULL, 10));
	} else if (!strcmp(step, "call")) {
		call(jit);
	} else if (!strcmp(step, "pid")) {
		split(jit, (pid_t)strtol(value, NULL, 10), NULL, 0);
	} else if (!strcmp(step, "pause")) {
		dprintf(STDOUT_FILENO, "paused\n");
		while (getchar() != EOF) {
		}
	} else if (!strcmp(step, "exec")) {
		exit(execvp(words[1], words + 1));
	} else {
		split(jit, 0, value, !strcmp(step, "diverge"));
	}
}

int main(int argc, char **argv)
{
	struct jit jit = {.dumps = argc > 1 && !strcmp(argv[1], "dump"),
			  .code = make(CODE_ADDRESS, loop, sizeof(loop))};

	if (argc > 2) {
		note_pid();
		for (int i = 2; i < argc; i++)
			take_step(&jit, argv + i);
		return 0;
	}
	if (jit.dumps) {
		announce(&jit, jit.code, sizeof(loop), "first");
		run(&jit);
	}
	announce(&jit, jit.code, sizeof(loop), jit.dumps ? "second" : "made; at <run> time");
	run(&jit);
	return 0;
}
