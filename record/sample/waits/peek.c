#include "record/sample/waits/peek.h"

#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/sample/configure.h"
#include "record/sample/waits/causes.h"

#define WORD sizeof(uint64_t)
#define CALL_ARGUMENTS 6

static uint8_t type_of_file(uint32_t pid, uint64_t fd)
{
	scoped(memory) char *path = xformat("/proc/%u/fd/%u", pid, (uint32_t)fd);
	struct statx status;

	/* Without asking a file system, which may be what the thread is stuck on. */
	return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status)
		       ? 0
		       : (uint8_t)(status.stx_mode >> FILE_TYPE_SHIFT);
}

static uint8_t flags_by_state(uint32_t pid, uint32_t tid, bool is_on_file)
{
	scoped(memory) char *text = read_setting("/proc/%u/task/%u/stat", pid, tid);
	const char *end = text ? strrchr(text, ')') : NULL;
	const char state = end && end[1] ? end[2] : 0;

	return state == 'T' || state == 't' ? IN_STOP : state == 'D' && is_on_file ? IN_IO_WAIT : 0;
}

/* By the kernel's function in which it waits. Those of sleeps are passed over, as the scheduler's.
 */
static enum resumed resumed_call(uint32_t pid, uint32_t tid)
{
	scoped(memory) char *name = read_setting("/proc/%u/task/%u/wchan", pid, tid);

	if (!name || equal(name, "0"))
		return RESUMES_UNKNOWN;
	return strstr(name, "futex")  ? RESUMES_LOCK
	       : strstr(name, "poll") ? RESUMES_POLL
				      : RESUMES_SLEEP;
}

/* "NUMBER ARGUMENT... SP PC", where a number of -1 has no arguments; or "running". */
bool peek_at_call(uint32_t pid, uint32_t tid, struct circumstances *circumstances,
		  struct user_registers *registers)
{
	scoped(memory) char *text = read_setting("/proc/%u/task/%u/syscall", pid, tid);
	uint64_t words[1 + CALL_ARGUMENTS + 2];
	const bool has_no_call = text && *text == '-';
	const char *at = text + has_no_call;
	size_t count = 0;

	while (text && count < ARRAY_SIZE(words) && scan_u64(&at, &words[count])) {
		count++;
		at += *at == ' ';
	}
	if (count != (has_no_call ? 3 : ARRAY_SIZE(words)))
		return false;
	*registers = (struct user_registers){.sp = words[count - 2], .pc = words[count - 1]};
	*circumstances =
		(struct circumstances){(uint16_t)words[0], .flags = has_no_call ? IN_NO_CALL : 0};
	if (!has_no_call && call_takes_file((uint32_t)words[0]))
		circumstances->file_type = type_of_file(pid, words[1]);
	circumstances->flags |= flags_by_state(
		pid, tid, S_ISREG((mode_t)circumstances->file_type << FILE_TYPE_SHIFT));
	if (!has_no_call && words[0] == SYS_restart_syscall)
		circumstances->resumes = resumed_call(pid, tid);
	return registers->sp != 0;
}

bool peek_at_stack(uint32_t tid, uint64_t sp, struct bytes *out)
{
	const size_t most = MESSAGE_WORDS * WORD;
	const struct iovec ours = {bytes_reserve(out, most), most},
			   theirs = {(void *)(uintptr_t)sp, most};

	if (!ours.iov_base)
		out_of_memory();

	const ssize_t size = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);

	out->size += (size_t)MAX(size, 0) / WORD * WORD;
	return size < (ssize_t)most;
}

void peek_follow_frames(const struct user_registers *registers, const uint8_t *dump, size_t size,
			uint32_t most, struct bytes *chain)
{
	uint64_t at = registers->fp - registers->sp;

	bytes_u64(chain, registers->pc);
	for (uint32_t depth = 1;
	     depth < most && !IS_32_BIT(registers) && size >= 2 * WORD && at <= size - 2 * WORD;
	     depth++) {
		const unaligned_u64 *frame = (const unaligned_u64 *)(dump + at);

		bytes_u64(chain, frame[1]);
		if (frame[0] - registers->sp <= at)
			break;
		at = frame[0] - registers->sp;
	}
}

struct registers registers_as_sampled(const struct user_registers *registers,
				      struct peeked_registers *room)
{
#if defined(__x86_64__)
	/* From ax, bx, cx, dx, si, di, bp, sp and ip to r15: the places in a pt_regs. */
	static const uint8_t places[] = {10, 5,	 11, 12, 13, 14, 4, 19, 16, 18,
					 17, 17, 9,  8,	 7,  6,	 3, 2,	1,  0};
#endif
	const unaligned_u64 *words = (const unaligned_u64 *)registers;

	for (uint32_t i = 0; i < count_bits(all_registers()); i++)
#if defined(__x86_64__)
		room->values[i] = words[places[i]];
#else
		room->values[i] = words[i];
#endif
	return (struct registers){IS_32_BIT(registers) ? PERF_SAMPLE_REGS_ABI_32
						       : PERF_SAMPLE_REGS_ABI_64,
				  all_registers(), room->values};
}
