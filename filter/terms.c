#include "filter/terms.h"

#include "format/waits.h"

#define CONSTANTS(...) ((const struct term_constant[]){__VA_ARGS__, {}})

static const struct term_constant levels[] = {
	{"l1", 1},	   {"l2", 2},	{"l3", 3},   {"l4", 4},	   {"cxl", 9}, {"io", 10},
	{"any_cache", 11}, {"lfb", 12}, {"ram", 13}, {"pmem", 14}, {"na", 15}, {},
};

static const struct term_constant states[] = {
	{"running", STATE_RUNNING}, {"runnable", STATE_RUNNABLE}, {"blocked", STATE_BLOCKED},
	{"sleep", STATE_SLEEP},	    {"lock", STATE_LOCK},	  {"disk", STATE_DISK},
	{"network", STATE_NETWORK}, {"pipe", STATE_PIPE},	  {"poll", STATE_POLL},
	{"fault", STATE_FAULT},	    {"child", STATE_CHILD},	  {"stopped", STATE_STOPPED},
	{"idle", STATE_IDLE},	    {"other", STATE_OTHER},	  {},
};

#define TLB(first, second) (PERF_MEM_TLB_##first | PERF_MEM_TLB_##second)

#define PART(name, field, shift, width, sampled, constants)                                        \
	{                                                                                          \
		name, FIELD_##field, shift, width, PERF_SAMPLE_##sampled, constants, TERM_NUMBER   \
	}
#define WHOLE(name, field, sampled) PART(name, field, 0, 64, sampled, NULL)
#define WEIGHT(name, shift, width) PART(name, WEIGHT, shift, width, WEIGHT_STRUCT, NULL)
#define SOURCE(name, shift, width, constants)                                                      \
	PART(name, DATA_SRC, shift, width, DATA_SRC, constants)
#define CODE(name, kind)                                                                           \
	{                                                                                          \
		name, FIELD_COUNT, 0, 64, PERF_SAMPLE_IP | PERF_SAMPLE_TID, NULL, TERM_##kind      \
	}

const struct term terms[] = {
	WHOLE("ip", IP, IP),
	WHOLE("id", ID, ID),
	WHOLE("tid", TID, TID),
	WHOLE("pid", PID, TID),
	WHOLE("cpu", CPU, CPU),
	WHOLE("time", TIME, TIME),
	WHOLE("addr", ADDR, ADDR),
	WHOLE("period", PERIOD, PERIOD),
	WHOLE("txn", TRANSACTION, TRANSACTION),
	PART("weight", WEIGHT, 0, 32, WEIGHT, NULL),
	WEIGHT("weight1", 0, 32),
	WEIGHT("weight2", 32, 16),
	WEIGHT("ins_lat", 32, 16),
	WEIGHT("weight3", 48, 16),
	WEIGHT("p_stage_cyc", 48, 16),
	WEIGHT("retire_lat", 48, 16),
	PART("state", WEIGHT, 32, 16, WEIGHT_STRUCT, states),
	WHOLE("phys_addr", PHYS_ADDR, PHYS_ADDR),
	WHOLE("code_pgsz", CODE_PAGE_SIZE, CODE_PAGE_SIZE),
	WHOLE("data_pgsz", DATA_PAGE_SIZE, DATA_PAGE_SIZE),
	{"uid", FIELD_UID, 0, 64, PERF_SAMPLE_TID, NULL, TERM_NUMBER},
	{"gid", FIELD_GID, 0, 64, PERF_SAMPLE_TID, NULL, TERM_NUMBER},
	{"cgroup", FIELD_CGROUP, 0, 64, PERF_SAMPLE_CGROUP, NULL, TERM_CGROUP},
	{"comm", FIELD_COMM_HEAD, 0, 64, PERF_SAMPLE_TID, NULL, TERM_COMM},
	CODE("sym", SYM),
	CODE("dso", DSO),
	CODE("stack", STACK),
	SOURCE("mem_op", 0, 5,
	       CONSTANTS({"na", 1}, {"load", 2}, {"store", 4}, {"pfetch", 8}, {"exec", 16})),
	SOURCE("mem_lvl", 33, 4, levels),
	SOURCE("mem_lvlnum", 33, 4, levels),
	PART("mem_snoop", SNOOP, 0, 7, DATA_SRC,
	     CONSTANTS({"na", 1}, {"none", 2}, {"hit", 4}, {"miss", 8}, {"hitm", 16}, {"fwd", 32},
		       {"peer", 64})),
	SOURCE("mem_remote", 37, 1, CONSTANTS({"remote", 1})),
	SOURCE("mem_lock", 24, 2, CONSTANTS({"na", 1}, {"locked", 2})),
	SOURCE("mem_dtlb", 26, 7,
	       CONSTANTS({"na", PERF_MEM_TLB_NA}, {"l1_hit", TLB(L1, HIT)},
			 {"l1_miss", TLB(L1, MISS)}, {"l2_hit", TLB(L2, HIT)},
			 {"l2_miss", TLB(L2, MISS)}, {"any_hit", PERF_MEM_TLB_HIT},
			 {"any_miss", PERF_MEM_TLB_MISS}, {"walk", PERF_MEM_TLB_WK},
			 {"os", PERF_MEM_TLB_OS}, {"fault", PERF_MEM_TLB_OS})),
	SOURCE("mem_blk", 40, 3, CONSTANTS({"na", 1}, {"by_data", 2}, {"by_addr", 4})),
	SOURCE("mem_hops", 43, 3,
	       CONSTANTS({"hops0", 1}, {"hops1", 2}, {"hops2", 3}, {"hops3", 4})),
	{},
};

#define SAMPLED(name)                                                                              \
	{                                                                                          \
		"PERF_SAMPLE_" #name, PERF_SAMPLE_##name                                           \
	}

const struct sample_field sample_fields[] = {
	SAMPLED(IP),
	SAMPLED(ID),
	SAMPLED(TID),
	SAMPLED(CPU),
	SAMPLED(TIME),
	SAMPLED(ADDR),
	SAMPLED(PERIOD),
	SAMPLED(TRANSACTION),
	SAMPLED(WEIGHT),
	SAMPLED(WEIGHT_STRUCT),
	SAMPLED(PHYS_ADDR),
	SAMPLED(CODE_PAGE_SIZE),
	SAMPLED(DATA_PAGE_SIZE),
	SAMPLED(CGROUP),
	SAMPLED(DATA_SRC),
	{},
};
