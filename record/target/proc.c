#include "record/target/proc.h"

#include <pwd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

static long field(const char *status, const char *label, bool last)
{
	const char *at = strstr(status, label);
	long value = 0;

	for (char *end = at ? (char *)at + strlen(label) : NULL; end && *end == '\t';) {
		value = strtol(end, &end, 10);
		if (!last)
			break;
	}
	return value;
}

bool proc_status(pid_t tid, struct task_status *status)
{
	scoped(memory) char *text = read_setting("/proc/%d/status", tid);
	scoped(memory) char *comm = text ? read_setting("/proc/%d/comm", tid) : NULL;

	if (!comm)
		return false;
	*status = (struct task_status){
		.pid = (pid_t)field(text, "\nTgid:", false),
		.parent = (pid_t)field(text, "\nPPid:", false),
		.inner_pid = (pid_t)field(text, "\nNStgid:", true),
		.uid = (uid_t)field(text, "\nUid:", false),
		.gid = (gid_t)field(text, "\nGid:", false),
		.is_zombie = strstr(text, "\nState:\tZ") != NULL,
		.is_running = strstr(text, "\nState:\tR") != NULL,
	};
	snprintf(status->comm, sizeof(status->comm), "%s", comm);
	return true;
}

static void list_numbers(const char *path, u32_vec *numbers)
{
	scoped(dir) DIR *folder = opendir(path);
	uint64_t number;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (parse_u64(entry->d_name, &number))
			vec_push(numbers, (uint32_t)number);
}

void proc_processes(u32_vec *pids)
{
	list_numbers("/proc", pids);
}

void proc_threads(pid_t pid, u32_vec *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	list_numbers(path, tids);
}

void proc_online_cpus(u32_vec *cpus)
{
	scoped(memory) char *online = read_setting("/sys/devices/system/cpu/online");

	if (online && parse_ranges(online, UINT16_MAX, cpus))
		return;
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		vec_push(cpus, (uint32_t)cpu);
}

struct sift_error *proc_require_own(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return NULL;
	return error_new("/proc is not that of this pid namespace, so its tasks can't be found. "
			 "Mount one, as 'unshare --mount-proc' does");
}

struct limits proc_limits(void)
{
	struct limits limits = {};

	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		getrlimit(resource, &limits.of[resource]);
	return limits;
}

void limits_destroy(const struct limits *limits)
{
	struct limits now = proc_limits();

	for (int resource = 0; resource < RLIM_NLIMITS; resource++)
		if (memcmp(&now.of[resource], &limits->of[resource], sizeof(struct rlimit)) != 0)
			setrlimit(resource, &limits->of[resource]);
}

void proc_raise_file_limit(void)
{
	rlim_t most = (rlim_t)read_setting_number("/proc/sys/fs/nr_open", 1 << 20);
	struct rlimit limit = {most, most};

	if (setrlimit(RLIMIT_NOFILE, &limit) == 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct sift_error *user_find(const char *name, uid_t *user)
{
	const struct passwd *entry = getpwnam(name);
	uint64_t number = 0;

	if (!entry && (!parse_u64(name, &number) || number >= UINT32_MAX))
		return error_new("there is no user '%s'", name);
	*user = entry ? entry->pw_uid : (uid_t)number;
	return NULL;
}
