// Two builds of one object, for `bpf diff` and for baselines: the earlier one, and with -DNEW the later one.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct totals {
#ifdef NEW
	__u64 bytes;
#endif
	__u64 packets;
};

#ifdef NEW
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} events SEC(".maps");
#define ROUNDS 40
#else
#define ROUNDS 20
#endif

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, ROUNDS);
	__type(key, __u32);
	__type(value, struct totals);
} totals SEC(".maps");

struct task_struct {
#ifdef NEW
	long padding;
#endif
	int pid;
} __attribute__((preserve_access_index));

#ifdef NEW
static volatile long pushes_data_along = 1;

static __noinline int pushes_code_along(int number) { return number * pushes_data_along; }

SEC("xdp") int added(struct xdp_md *context) {
	bpf_printk("pushes strings along");
	return pushes_code_along(bpf_ringbuf_query(&events, 0)) & 1;
}
#else
SEC("xdp") int removed(void *context) { return XDP_DROP; }
#endif

static volatile long limit = 7;

static __noinline int scale(int number) { return number * limit; }

// Everything that this refers to lies elsewhere in the later build.
SEC("tp_btf/sys_enter") int only_moved(void *context) {
	struct task_struct *task = bpf_get_current_task_btf();
	if (scale(task->pid) > limit) bpf_printk("over the limit");
	return 0;
}

SEC("xdp") int longer(struct xdp_md *context) {
	if (context->ingress_ifindex == 1) return XDP_DROP;
	bpf_ktime_get_ns();
#ifdef NEW
	bpf_get_prandom_u32(); // inserted
#endif
	return XDP_PASS;
}

SEC("xdp") int costlier(void *context) {
#pragma unroll
	for (int round = 0; round < ROUNDS; round++)
		bpf_ktime_get_ns(); // costly
	return XDP_PASS;
}
