#include "record/sample/waits/causes.h"

#include <sys/stat.h>
#include <sys/syscall.h>

/* In the table only. */
#define BY_FILE THREAD_STATES
/* Newer than some of the systems that we build on, and the same on every architecture. */
#define CALL_FUTEX_WAITV 449
#define CALL_FUTEX_WAIT 455

static const uint8_t states_by_call[NUMBERED_CALLS] = {
	[SYS_nanosleep] = STATE_SLEEP,
	[SYS_clock_nanosleep] = STATE_SLEEP,
	[SYS_rt_sigsuspend] = STATE_SLEEP,
	[SYS_rt_sigtimedwait] = STATE_SLEEP,

	[SYS_futex] = STATE_LOCK,
	[CALL_FUTEX_WAITV] = STATE_LOCK,
	[CALL_FUTEX_WAIT] = STATE_LOCK,
	[SYS_flock] = STATE_LOCK,
	[SYS_fcntl] = STATE_LOCK,
#ifdef SYS_semop
	[SYS_semop] = STATE_LOCK,
#endif
	[SYS_semtimedop] = STATE_LOCK,

	[SYS_fsync] = STATE_DISK,
	[SYS_fdatasync] = STATE_DISK,
	[SYS_sync] = STATE_DISK,
	[SYS_syncfs] = STATE_DISK,
	[SYS_sync_file_range] = STATE_DISK,
	[SYS_msync] = STATE_DISK,
	[SYS_fallocate] = STATE_DISK,
	[SYS_io_getevents] = STATE_DISK,
	[SYS_io_pgetevents] = STATE_DISK,

#ifdef SYS_accept
	[SYS_accept] = STATE_NETWORK,
#endif
	[SYS_accept4] = STATE_NETWORK,
	[SYS_connect] = STATE_NETWORK,
	[SYS_recvfrom] = STATE_NETWORK,
	[SYS_recvmsg] = STATE_NETWORK,
	[SYS_recvmmsg] = STATE_NETWORK,
	[SYS_sendto] = STATE_NETWORK,
	[SYS_sendmsg] = STATE_NETWORK,
	[SYS_sendmmsg] = STATE_NETWORK,

	[SYS_ppoll] = STATE_POLL,
	[SYS_pselect6] = STATE_POLL,
	[SYS_epoll_pwait] = STATE_POLL,
	[SYS_epoll_pwait2] = STATE_POLL,
	[SYS_io_uring_enter] = STATE_POLL,

	[SYS_wait4] = STATE_CHILD,
	[SYS_waitid] = STATE_CHILD,
	[SYS_clone] = STATE_CHILD, /* as vfork() and posix_spawn() */
	[SYS_clone3] = STATE_CHILD,

	[SYS_read] = BY_FILE,
	[SYS_readv] = BY_FILE,
	[SYS_pread64] = BY_FILE,
	[SYS_preadv] = BY_FILE,
	[SYS_preadv2] = BY_FILE,
	[SYS_write] = BY_FILE,
	[SYS_writev] = BY_FILE,
	[SYS_pwrite64] = BY_FILE,
	[SYS_pwritev] = BY_FILE,
	[SYS_pwritev2] = BY_FILE,
	[SYS_sendfile] = BY_FILE,
	[SYS_splice] = BY_FILE,
	[SYS_tee] = BY_FILE,
	[SYS_vmsplice] = BY_FILE,
#ifdef __x86_64__
	[SYS_pause] = STATE_SLEEP,
	[SYS_poll] = STATE_POLL,
	[SYS_select] = STATE_POLL,
	[SYS_epoll_wait] = STATE_POLL,
	[SYS_vfork] = STATE_CHILD,
#endif
};

static const uint8_t states_by_resumed[] = {[RESUMES_UNKNOWN] = STATE_BLOCKED,
					    [RESUMES_SLEEP] = STATE_SLEEP,
					    [RESUMES_LOCK] = STATE_LOCK,
					    [RESUMES_POLL] = STATE_POLL};

bool call_takes_file(uint32_t call)
{
	return call < NUMBERED_CALLS && states_by_call[call] == BY_FILE;
}

/* A regular file that blocks without I/O is held up by a lock of the kernel's, or is in /proc. */
static enum thread_state state_on_file(uint8_t file_type)
{
	const mode_t mode = (mode_t)file_type << FILE_TYPE_SHIFT;

	return S_ISSOCK(mode) ? STATE_NETWORK : S_ISFIFO(mode) ? STATE_PIPE : STATE_OTHER;
}

enum thread_state state_in(struct circumstances circumstances)
{
	const uint8_t flags = circumstances.flags;
	const bool is_numbered = !(flags & (IN_NO_CALL | IN_KERNEL_THREAD | IN_32_BIT_CALL)) &&
				 circumstances.call < NUMBERED_CALLS;
	const uint8_t by_call = is_numbered ? states_by_call[circumstances.call] : 0;

	if (flags & IN_STOP)
		return STATE_STOPPED;
	if ((flags & (IN_NO_CALL | IN_KERNEL_THREAD)) == IN_NO_CALL)
		return STATE_FAULT;
	/* io_uring says that it waits for I/O, whatever it waits for. */
	if (flags & IN_IO_WAIT && by_call != STATE_POLL)
		return STATE_DISK;
	if (flags & IN_KERNEL_THREAD)
		return flags & IN_IDLENESS ? STATE_IDLE : STATE_OTHER;
	if (flags & IN_32_BIT_CALL)
		return STATE_BLOCKED;
	if (is_numbered && circumstances.call == SYS_restart_syscall)
		return (enum thread_state)
			states_by_resumed[circumstances.resumes % ARRAY_SIZE(states_by_resumed)];
	if (by_call == BY_FILE)
		return state_on_file(circumstances.file_type);
	return by_call ? (enum thread_state)by_call : STATE_OTHER;
}
