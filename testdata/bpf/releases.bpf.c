// Programs that each need one thing of a kernel. A name starts with the first release that loads and attaches the
// program, or with "never". tests/vm/bpf proves the names against real kernels.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 4);
	__type(key, __u32);
	__type(value, __u32);
} jumps SEC(".maps");

struct task_struct {
	int pid;
} __attribute__((preserve_access_index));
struct pair {
	int first, second;
};

extern int bpf_dynptr_from_skb(struct __sk_buff *, __u64, struct bpf_dynptr *) __ksym __weak;
extern struct task_struct *bpf_task_from_pid(int) __ksym __weak;
extern void bpf_task_release(struct task_struct *) __ksym __weak;
extern void bpf_preempt_disable(void) __ksym __weak;
extern void bpf_preempt_enable(void) __ksym __weak;

volatile long sink;

#define TAG(text) __attribute__((btf_decl_tag(text)))
#define EMPTY(section, name) SEC(section) int name(void *context) { return 0; }

EMPTY("lsm.s/file_open", since_5_11_sleepable_lsm)
EMPTY("lsm.s/path_mkdir", since_6_8_sleepable_path_hook)
EMPTY("lsm.s/task_kill", never_sleepable_hook)
EMPTY("uprobe.s", since_6_0_sleepable_uprobe)
EMPTY("iter.s/task", since_5_18_sleepable_iterator)
EMPTY("tp.s/syscalls/sys_enter_openat", since_7_2_sleepable_tracepoint)
EMPTY("raw_tp.s/sys_enter", since_7_2_sleepable_raw_tracepoint)
EMPTY("tp_btf.s/sys_enter", since_7_2_sleepable_btf_tracepoint)
EMPTY("tcx/ingress", since_6_6_tcx)
EMPTY("netkit/primary", since_6_7_netkit)
EMPTY("uprobe.multi", since_6_6_uprobe_multi)
EMPTY("kprobe.session/vfs_*", since_6_10_kprobe_session)
EMPTY("fsession/vfs_read", since_7_0_fsession)
EMPTY("fentry.multi/vfs_*", since_7_2_fentry_multi)
EMPTY("iter/bpf_link", since_5_19_link_iterator)

SEC("tc") int since_6_4_unguarded_kfunc(struct __sk_buff *packet) {
	struct bpf_dynptr pointer;
	return bpf_dynptr_from_skb(packet, 0, &pointer);
}

SEC("tc") int since_4_2_guarded_kfunc(void *context) {
	if (bpf_preempt_disable) {
		bpf_preempt_disable();
		bpf_preempt_enable();
	}
	return 0;
}

#define FINDS_TASK(section, name) SEC(section) int name(void *context) { \
	struct task_struct *task = bpf_task_from_pid(1); \
	if (task) bpf_task_release(task); \
	return 0; \
}
FINDS_TASK("tp/sched/sched_switch", since_6_12_kfunc_in_tracepoint)
FINDS_TASK("socket", never_kfunc_in_socket_filter)

__noinline int takes_number(int number) { return number + 1; }
__noinline int takes_context(struct xdp_md *context) { return context->ingress_ifindex; }
__noinline int takes_memory(struct pair *pair) { return pair ? pair->second : 0; }
__noinline int takes_nonnull(struct pair *pair TAG("arg:nonnull")) { return pair->second; }
__noinline int takes_task(struct task_struct *task TAG("arg:trusted")) { return task->pid; }
__noinline int takes_untrusted(struct task_struct *task TAG("arg:untrusted")) { return task->pid; }
__noinline void returns_nothing(int number) { asm volatile("" ::"r"(number)); }

SEC("xdp") int since_4_16_global_function(struct xdp_md *context) {
	return takes_number(takes_context(context)) & 1;
}
SEC("xdp") int since_5_12_memory_argument(void *context) {
	struct pair pair = {1, 2};
	return takes_memory(&pair) & 1;
}
SEC("xdp") int since_6_8_nonnull_argument(void *context) {
	struct pair pair = {1, 2};
	return takes_nonnull(&pair) & 1;
}
SEC("tp_btf/sys_enter") int since_6_9_trusted_argument(void *context) {
	sink = takes_task(bpf_get_current_task_btf());
	return 0;
}
SEC("tp_btf/sys_enter") int since_6_17_untrusted_argument(void *context) {
	sink = takes_untrusted(bpf_get_current_task_btf());
	return 0;
}
SEC("xdp") int since_7_1_void_function(struct xdp_md *context) {
	returns_nothing(context->ingress_ifindex);
	return 0;
}

SEC("tc") int since_5_16_context_field(struct __sk_buff *packet) { return *(__u64 *)((void *)packet + 184) & 1; }

SEC("xdp") int since_6_10_pid_in_xdp(void *context) { return bpf_get_current_pid_tgid() & 1; }
SEC("kprobe") int never_packet_helper_in_kprobe(void *context) { return bpf_xdp_adjust_head(context, 0); }
SEC("uprobe") int never_sleeping_helper(void *context) {
	char byte;
	return bpf_copy_from_user(&byte, 1, 0);
}

SEC("xdp") int since_6_6_signed_move(void *context) {
	// r0 = (s8)r0, which the assembler takes only with -mcpu=v4.
	asm volatile("r0 = 0; .quad 0x000800bf" ::: "r0");
	return 0;
}

#define READS(section, name, index) SEC(section) int name(__u64 *arguments) { sink = arguments[index]; return 0; }
READS("tp_btf/sys_enter", since_5_5_last_argument, 1)
READS("tp_btf/sys_enter", never_tracepoint_argument, 2)
READS("fentry/vfs_read", never_result_at_entry, 4)
READS("fexit/vfs_read", since_5_5_result_at_exit, 4)
READS("fexit/vfs_read", never_past_the_result, 5)

static __noinline int jump_away(struct xdp_md *context, char *bytes) {
	bpf_tail_call(context, &jumps, 0);
	return *bytes;
}
#define CALLS_WITH_STACK(name, size) SEC("xdp") int name(struct xdp_md *context) { \
	char bytes[size] = {}; \
	asm volatile("" ::"r"(bytes) : "memory"); \
	return jump_away(context, bytes) & 1; \
}
CALLS_WITH_STACK(since_5_10_tail_call_in_subprogram, 224)
CALLS_WITH_STACK(since_6_9_tail_call_near_the_limit, 240)
CALLS_WITH_STACK(never_tail_call_at_the_limit, 256)

__attribute__((nodebug)) static __noinline int undescribed(int number) { return number * 3 + 1; }
SEC("xdp") int never_callee_without_btf(struct xdp_md *context) { return undescribed(context->ingress_ifindex) & 1; }
