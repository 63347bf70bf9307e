/*
 * usage: sandboxed family|trap|blocked|stopped|spinning
 * Under seccomp, which answers mkdirat with EACCES and getpgid with SIGSYS. The last three modes
 * make the file "ready", wait in their own way, and are then denied 100 times.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ANSWER(call, action)                                                                       \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

static int confine(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ANSWER(SYS_mkdirat, SECCOMP_RET_ERRNO | EACCES),
		ANSWER(SYS_getpgid, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = {sizeof(rules) / sizeof(*rules), rules};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static void be_denied(int times)
{
	char path[] = "forbidden";

	while (times--)
		syscall(SYS_mkdirat, AT_FDCWD, path, 0750);
}

/* With a bare clone, the denied call is the very first of each child. */
static void family(void)
{
	be_denied(90);
	for (int i = 0; i < 10; i++) {
		if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
			be_denied(1);
			_exit(0);
		}
		wait(NULL);
	}
}

static void carry_on(int number)
{
	(void)number;
}

/* Makes no call until the file's first byte changes. */
static void spin(int fd)
{
	if (ftruncate(fd, 1))
		return;

	const volatile char *flag = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

	while (!*flag)
		continue;
}

int main(int argc, char **argv)
{
	if (argc != 2 || confine())
		return 1;

	int ready = open("ready", O_RDWR | O_CREAT, 0600);

	if (!strcmp(argv[1], "family")) {
		family();
		return 0;
	}
	if (!strcmp(argv[1], "trap")) {
		signal(SIGSYS, carry_on);
		syscall(SYS_getpgid, 77);
		return 0;
	}
	if (!strcmp(argv[1], "blocked"))
		open("gate", O_RDONLY);
	else if (!strcmp(argv[1], "stopped"))
		raise(SIGSTOP);
	else
		spin(ready);
	be_denied(100);
	return 0;
}
