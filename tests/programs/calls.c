/* usage: calls MODE. System calls whose arguments the test knows. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FAMILY_SIZE 16

static void open_own_path(const char *kind, int number)
{
	char path[64];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(number % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	snprintf(path, sizeof(path), "/nonexistent/%s-%d", kind, number);
	open(path, O_RDONLY);
}

static void *thread_with_grandchild(void *argument)
{
	const int number = *(const int *)argument;

	open_own_path("thread", number);
	if (!fork()) {
		if (!fork())
			open_own_path("grandchild", number + 1);
		wait(NULL);
		_exit(0);
	}
	wait(NULL);
	return NULL;
}

static void family(void)
{
	pthread_t threads[FAMILY_SIZE];
	int numbers[FAMILY_SIZE];

	for (int i = 0; i < FAMILY_SIZE; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, thread_with_grandchild, &numbers[i]);
	}
	for (int i = 0; i < FAMILY_SIZE; i++)
		pthread_join(threads[i], NULL);
}

static void *exec_cat(void *unused)
{
	execl("/bin/cat", "cat", "", "/nonexistent/after-exec", NULL);
	return unused;
}

static void arguments(void)
{
	/* A datagram socket that sends nothing. */
	const struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
	int fd = open("made", O_WRONLY | O_CREAT | O_CLOEXEC, 0640);

	syscall(SYS_write, fd, "hello\n\033[2J", 10);
	renameat2(AT_FDCWD, "made", AT_FDCWD, "moved", RENAME_NOREPLACE);
	syscall(SYS_bind, socket(AF_INET, SOCK_DGRAM, 0), &address, sizeof(address));
	syscall(SYS_nanosleep, &(struct timespec){0, 30000000}, NULL);
	kill(getpid(), SIGCONT);
	syscall(1000);
}

/* The path lies on a page of a file that nothing has touched yet. */
static void cold_page(void)
{
	int fd = open("path", O_RDONLY);

	syscall(SYS_openat, AT_FDCWD, mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0), O_RDONLY);
}

/* 20 is getpid on i386, and writev on x86-64. */
static void call_as_i386(void)
{
#ifdef __x86_64__
	long number = 20;

	__asm__ volatile("int $0x80" : "+a"(number) : : "memory");
#endif
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	if (!strcmp(mode, "family"))
		family();
	else if (!strcmp(mode, "arguments"))
		arguments();
	else if (!strcmp(mode, "cold"))
		cold_page();
	else if (!strcmp(mode, "i386"))
		call_as_i386();
	else if (!strcmp(mode, "exec") && !pthread_create(&thread, NULL, exec_cat, NULL))
		pause();
	return 0;
}
