// Counts the stacks that reach a probe or a sample.
#include "common.h"

struct place { int user_stack, kernel_stack; };
struct event { __u64 frames[16]; };

MAP(counts, HASH, struct place, __u64, 1024);

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(key_size, 4);
	__uint(value_size, 32 * 8);
	__uint(max_entries, 4096);
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
	__type(value, struct event);
} events SEC(".maps");

static int count(void *ctx)
{
	struct place place = { bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK), bpf_get_stackid(ctx, &stacks, 0) };
	__u64 zero = 0;
	bpf_map_update_elem(&counts, &place, &zero, BPF_NOEXIST);
	__u64 *total = bpf_map_lookup_elem(&counts, &place);
	if (total) __sync_fetch_and_add(total, 1);
	return 0;
}

SEC("uprobe/hit") int on_call(void *ctx) { return count(ctx); }
SEC("?perf_event") int on_sample(void *ctx) { return count(ctx); }
SEC("?tp/syscalls/sys_enter_getpriority") int on_syscall(void *ctx) { return count(ctx); }

SEC("?uprobe/hit") int send_stack(void *ctx)
{
	struct event event;
	bpf_get_stack(ctx, event.frames, sizeof event.frames, BPF_F_USER_STACK);
	return bpf_ringbuf_output(&events, &event, sizeof event, 0), 0;
}
