// Programs that each need one thing besides types. The later kernel of kernel.c has more of them.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

struct task_struct {
	int tgid;
} __attribute__((preserve_access_index));
struct nf_conn {
	int mark;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} events SEC(".maps");

extern void bpf_task_release___v2(struct task_struct *) __ksym;
extern void bpf_rcu_read_lock(void) __ksym __weak;
extern int bpf_ct_count(void) __ksym __weak;
extern int vfs_read(void *) __ksym;
extern int bpf_prog_active __ksym;
extern const void runqueues __ksym __weak;
extern int LINUX_KERNEL_VERSION __kconfig;

volatile long sink;
static long nothing(__u32 index, void *context) { return 0; }
#define PROGRAM(section, name, ...) SEC(section) int name(void *context) { __VA_ARGS__; return 0; }

PROGRAM("raw_tp", map_type, sink = (long)&events)
PROGRAM("raw_tp", helper, bpf_loop(1, nothing, 0, 0))
PROGRAM("raw_tp", guarded_helper, if (bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_loop))
	bpf_loop(1, nothing, 0, 0))
PROGRAM("raw_tp", by_version, if (LINUX_KERNEL_VERSION >= KERNEL_VERSION(5, 17, 0)) bpf_loop(1, nothing, 0, 0))
PROGRAM("raw_tp", kfunc, bpf_task_release___v2(context))
PROGRAM("raw_tp", weak_kfunc, bpf_rcu_read_lock())
PROGRAM("raw_tp", guarded_kfunc, if (bpf_rcu_read_lock) bpf_rcu_read_lock())
PROGRAM("raw_tp", ksym, sink = bpf_prog_active)
PROGRAM("raw_tp", bare_ksym, if (&runqueues) sink = ((struct task_struct *)context)->tgid)
PROGRAM("fentry/do_unlinkat", fentry)
PROGRAM("tp_btf/sched_switch", tracepoint)
PROGRAM("syscall", program_type)
PROGRAM("struct_ops", release)
PROGRAM("?raw_tp", in_module, sink = bpf_ct_count() + ((struct nf_conn *)context)->mark)
PROGRAM("?raw_tp", no_kfunc, vfs_read(context))

struct tcp_congestion_ops {
	void (*release)(void *);
} congestion SEC(".struct_ops") = {(void *)release};

char LICENSE[] SEC("license") = "GPL";
