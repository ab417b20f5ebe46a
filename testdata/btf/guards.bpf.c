// Ways to guard an access to a member that no kernel has. Each program's name starts with its verdict.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

struct task_struct {
	int pid, missing, also_missing;
} __attribute__((preserve_access_index));
enum pid_type { PIDTYPE_MISSING = 1 };

const volatile int setting;
static const char table[4] = {0, 0, 1, 0};
int variable;
volatile long sink;

#define TASK ((struct task_struct *)0)
#define HAS(member) bpf_core_field_exists(TASK->member)
#define READ(member) sink = __builtin_preserve_field_info(TASK->member, BPF_FIELD_BYTE_OFFSET)
#define RANDOM bpf_get_prandom_u32()
#define PROGRAM(name, ...) SEC("raw_tp") int name(void *context) { __VA_ARGS__; return 0; }

static __noinline int has_missing(void) { return HAS(missing); }
static __noinline void read_if(int wanted) { if (wanted) READ(missing); }
static __noinline void find_out(int *answer) { *answer = HAS(missing); }
__noinline int has_missing_global(void) { return HAS(missing); }
__noinline int read_global(void) { return READ(missing); }
static long read_if_told(__u32 index, int *wanted) { if (*wanted) READ(missing); return 0; }
static long tell(__u32 index, int *wanted) { *wanted = 1; return 0; }

PROGRAM(ok_guarded, if (HAS(missing)) READ(missing))
PROGRAM(ok_else, if (HAS(pid)) READ(pid); else READ(missing))
PROGRAM(ok_early_return, if (!HAS(missing)) return 1; READ(missing))
PROGRAM(ok_and, if (RANDOM && HAS(missing)) READ(missing))
PROGRAM(ok_branchless, if ((RANDOM > 9) & HAS(missing)) READ(missing))
PROGRAM(ok_size, if (bpf_core_field_size(TASK->pid) == 8) READ(missing))
PROGRAM(ok_enum, if (bpf_core_enum_value_exists(enum pid_type, PIDTYPE_MISSING))
	sink = bpf_core_enum_value(enum pid_type, PIDTYPE_MISSING))
PROGRAM(ok_returned, if (has_missing()) READ(missing))
PROGRAM(ok_passed, read_if(HAS(missing)))
PROGRAM(ok_through_pointer, int answer = 1; find_out(&answer); if (answer) READ(missing))
PROGRAM(ok_spilled, volatile long has = HAS(missing); long word; bpf_probe_read_kernel(&word, 8, 0);
	if (has) READ(missing))
PROGRAM(ok_in_loop, int has = HAS(missing); for (int i = 0; i < 100; i++) { sink = i; read_if(has); })
PROGRAM(ok_callback, int has = HAS(missing); bpf_loop(4, read_if_told, &has, 0))
PROGRAM(ok_table, if (table[HAS(pid)]) READ(missing))
PROGRAM(ok_setting_and_guard, if (setting && HAS(missing)) READ(missing))
PROGRAM(ok_global_not_called, if (HAS(missing)) sink = read_global())

PROGRAM(fails_plain, READ(missing))
PROGRAM(fails_enum, sink = bpf_core_enum_value(enum pid_type, PIDTYPE_MISSING))
PROGRAM(fails_wrong_guard, if (HAS(pid)) READ(missing))
PROGRAM(fails_inverted, if (!HAS(missing)) READ(missing))
PROGRAM(fails_or, if (RANDOM || HAS(missing)) READ(missing))
PROGRAM(fails_run_time, if (RANDOM == 7) READ(missing))
PROGRAM(fails_through_global, *(volatile int *)&variable = HAS(missing); if (*(volatile int *)&variable) READ(missing))
PROGRAM(fails_second_call, read_if(HAS(missing)); read_if(HAS(pid)))
PROGRAM(fails_global_result, if (has_missing_global()) READ(missing))
PROGRAM(fails_in_global, sink = read_global())
PROGRAM(fails_overwritten, long has = HAS(missing); bpf_probe_read_kernel(&has, 8, 0); if (has) READ(missing))
PROGRAM(fails_callback, int has = HAS(pid); bpf_loop(4, read_if_told, &has, 0))
PROGRAM(fails_set_by_callback, int has = HAS(missing); bpf_loop(4, tell, &has, 0); if (has) READ(missing))
PROGRAM(fails_after_filter, if (setting && setting != RANDOM) return 1; for (int i = 0; i < 100; i++) sink = i;
	READ(missing))
// clang moves the access out of the loop, and so ahead of its guard.
PROGRAM(fails_hoisted, int has = HAS(missing); for (int i = 0; i < 100; i++) { sink = i; if (has) READ(missing); })
PROGRAM(fails_either_way, if (setting) READ(missing); else sink = RANDOM, READ(also_missing))

PROGRAM(unknown_setting, if (setting) READ(missing))
PROGRAM(unknown_not_setting, if (setting < 5) READ(missing))
PROGRAM(unknown_chosen, volatile long wanted = 0; if (setting) wanted = 1; sink = RANDOM; if (wanted) READ(missing))

char LICENSE[] SEC("license") = "GPL";
