/*
 * usage: waiter sleeps LONG_MS | kinds | mix THREADS ROUNDS | ping-pong ROUNDS [PLACES] | gate FIFO
 * | exec COMMAND... | idle sleep|poll|lock Waits in known ways, and prints what it measures of
 * itself.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MS 1000000LL
#define HELD_MS 60

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2], socket_ends[2], poll_ends[2], rounds;
static volatile char *absent_page;

static void require(int condition)
{
	if (!condition)
		abort();
}

static long long now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void nap(long long ns)
{
	nanosleep(&(struct timespec){ns / (1000 * MS), ns % (1000 * MS)}, NULL);
}

APART static void spin(long long ns)
{
	const long long end = now_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (now_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 10000; i++)
			continue;
}

APART static long long short_sleeps(void)
{
	const long long start = now_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < 200; i++)
		nap(MS / 10);
	return now_ns(CLOCK_MONOTONIC) - start;
}

APART static long long long_sleep(long long ms)
{
	const long long start = now_ns(CLOCK_MONOTONIC);

	nap(ms * MS);
	return now_ns(CLOCK_MONOTONIC) - start;
}

APART static void *on_lock(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	return unused;
}

APART static void *on_pipe(void *unused)
{
	require(read(pipe_ends[0], &(char){0}, 1) == 1);
	return unused;
}

APART static void *on_network(void *unused)
{
	require(read(socket_ends[0], &(char){0}, 1) == 1);
	return unused;
}

APART static void *on_poll(void *unused)
{
	require(poll(&(struct pollfd){poll_ends[0], POLLIN}, 1, -1) == 1);
	return unused;
}

APART static void *on_sleep(void *unused)
{
	nap(HELD_MS * MS);
	return unused;
}

APART static void *on_child(void *unused)
{
	const pid_t child = fork();

	if (!child) {
		nap(HELD_MS * MS);
		_exit(0);
	}
	require(waitpid(child, NULL, 0) == child);
	return unused;
}

APART static void *on_fault(void *unused)
{
	if (absent_page)
		(void)*absent_page;
	return unused;
}

/* Whoever touches the page waits until the descriptor is closed. */
static int hold_back_page(void)
{
	const int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = {{(size_t)page, (size_t)getpagesize()},
					UFFDIO_REGISTER_MODE_MISSING};

	if (fd >= 0 && !ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) &&
	    !ioctl(fd, UFFDIO_REGISTER, &range))
		absent_page = page;
	puts(absent_page ? "with a fault" : "without one");
	fflush(stdout);
	return fd;
}

APART static void release_all(int page_fd)
{
	pthread_mutex_unlock(&mutex);
	require(write(pipe_ends[1], "", 1) + write(socket_ends[1], "", 1) +
			write(poll_ends[1], "", 1) ==
		3);
	close(page_fd);
}

static void wait_in_every_way(void)
{
	void *(*const ways[])(void *) = {on_lock,  on_pipe,  on_network, on_poll,
					 on_sleep, on_child, on_fault};
	pthread_t threads[sizeof(ways) / sizeof(*ways)];
	const int page_fd = hold_back_page();

	require(!pipe(pipe_ends) && !pipe(poll_ends) &&
		!socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends));
	pthread_mutex_lock(&mutex);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		require(!pthread_create(&threads[i], NULL, ways[i], NULL));
	nap(3 * HELD_MS * MS);
	release_all(page_fd);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		pthread_join(threads[i], NULL);
}

/* The scheduler's own account of the thread is the answer to hold ours against. */
static void *mix(void *start_ns)
{
	long long running_ns, runnable_ns;

	for (int i = 0; i < rounds; i++) {
		spin(3 * MS);
		nap(5 * MS);
		pthread_mutex_lock(&mutex);
		spin(2 * MS);
		pthread_mutex_unlock(&mutex);
	}

	FILE *account = fopen("/proc/thread-self/schedstat", "r");
	char line[100] = "0 0";

	if (account && fgets(line, sizeof(line), account))
		fclose(account);
	runnable_ns = strtoll(strchr(line, ' '), NULL, 10);
	running_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
	printf("{\"tid\": %d, \"wall_ns\": %lld, \"running_ns\": %lld, \"runnable_ns\": %lld}\n",
	       gettid(), now_ns(CLOCK_MONOTONIC) - *(long long *)start_ns, running_ns, runnable_ns);
	return NULL;
}

static void mix_in_threads(int count)
{
	pthread_t threads[64];
	long long starts_ns[64];

	for (int i = 0; i < count; i++) {
		starts_ns[i] = now_ns(CLOCK_MONOTONIC);
		require(!pthread_create(&threads[i], NULL, mix, &starts_ns[i]));
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* Each depth is a stack of its own. */
APART static int receive(int fd, int depth)
{
	volatile int got = depth ? receive(fd, depth - 1) : (int)read(fd, &(char){0}, 1);

	return got;
}

/* On one CPU, so that each round is two switches. */
static void ping_pong(int places)
{
	int there[2], back[2];
	cpu_set_t cpu;

	CPU_ZERO(&cpu);
	CPU_SET(sched_getcpu(), &cpu);
	require(!sched_setaffinity(0, sizeof(cpu), &cpu) && !pipe(there) && !pipe(back));

	const pid_t child = fork();
	const long long start = now_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < rounds; i++) {
		require(!child || write(there[1], "", 1) == 1);
		require(receive(child ? back[0] : there[0], i % places) == 1);
		require(child || write(back[1], "", 1) == 1);
	}
	if (!child)
		_exit(0);
	printf("%lld\n", (now_ns(CLOCK_MONOTONIC) - start) / (rounds ?: 1) / 2);
	waitpid(child, NULL, 0);
}

/* It says so before each wait, and then does what the byte that it reads says. */
APART static void at_gate(const char *path)
{
	const int fd = open(path, O_RDWR);

	for (char order; puts("waiting"), fflush(stdout), read(fd, &order, 1) == 1 && order != 'q';)
		if (order == 's')
			spin(20 * MS);
}

/* In a second thread. Its child holds it up in vfork() first. */
static void *become(void *command)
{
	char **words = command;

	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (!vfork()) {
		usleep(HELD_MS * 1000);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	execvp(*words, words);
	abort();
}

static void idle(const char *kind)
{
	const struct timespec long_time = {.tv_sec = 1000};
	int word = 0;

	require(puts("idle") > 0 && !fflush(stdout));
	if (!strcmp(kind, "sleep"))
		nanosleep(&long_time, NULL);
	else if (!strcmp(kind, "poll"))
		poll(NULL, 0, (int)long_time.tv_sec * 1000);
	else
		syscall(SYS_futex, &word, FUTEX_WAIT, 0, &long_time);
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";
	const int first = count > 2 ? atoi(words[2]) : 0, second = count > 3 ? atoi(words[3]) : 1;

	if (!strcmp(mode, "sleeps")) {
		const long long cpu_before = now_ns(CLOCK_THREAD_CPUTIME_ID);
		const long long short_ns = short_sleeps();
		const long long cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;

		printf("{\"short_ns\": %lld, \"short_cpu_ns\": %lld, \"long_ns\": %lld}\n",
		       short_ns, cpu_ns, long_sleep(first));
	} else if (!strcmp(mode, "kinds")) {
		wait_in_every_way();
	} else if (!strcmp(mode, "mix")) {
		rounds = second;
		mix_in_threads(first);
	} else if (!strcmp(mode, "ping-pong")) {
		rounds = first;
		ping_pong(second);
	} else if (!strcmp(mode, "idle")) {
		idle(words[2]);
	} else if (!strcmp(mode, "exec")) {
		require(!pthread_create(&(pthread_t){0}, NULL, become, words + 2));
		pause();
	} else {
		require(!strcmp(mode, "gate"));
		at_gate(words[2]);
	}
	return 0;
}
