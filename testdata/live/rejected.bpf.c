// One program that the verifier accepts, and one for each way of being refused.
#include "common.h"

struct table { __u32 cells[4]; };
MAP(tables, ARRAY, __u32, struct table, 1);

const volatile __u32 mask = 7;

static __noinline __u32 cell(struct table *table, __u32 index)
{
	return table->cells[index & mask]; // out of bounds
}

SEC("xdp") int out_of_bounds(struct xdp_md *ctx)
{
	__u32 zero = 0;
	struct table *table = bpf_map_lookup_elem(&tables, &zero);
	return table ? cell(table, ctx->rx_queue_index) & 1 : 0;
}

SEC("xdp") int fine(struct xdp_md *ctx)
{
	return XDP_PASS;
}

SEC("xdp") int unchecked(struct xdp_md *ctx)
{
	return *(__u8 *)(long)ctx->data & 1; // unchecked packet
}

SEC("xdp") int endless(struct xdp_md *ctx)
{
	for (;;) asm volatile(""); // endless
}

struct task_struct { int no_such_member; } __attribute__((preserve_access_index));

SEC("raw_tp") int missing_member(void *ctx)
{
	return ((struct task_struct *)bpf_get_current_task_btf())->no_such_member; // missing member
}

extern int no_such_kfunc(void) __ksym;
extern int no_such_weak_kfunc(void) __ksym __weak;

SEC("syscall") int missing_kfunc(void *ctx)
{
	return no_such_kfunc(); // missing kfunc
}

SEC("syscall") int missing_weak_kfunc(void *ctx)
{
	return no_such_weak_kfunc(); // missing weak kfunc
}

SEC("nowhere") int untyped(void *ctx)
{
	return 0;
}

SEC("tp_btf/no_such_tracepoint") int missing_hook(void *ctx)
{
	return 0;
}

SEC("?xdp") int optional(struct xdp_md *ctx)
{
	return XDP_PASS;
}
