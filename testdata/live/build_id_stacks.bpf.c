// A stack whose frames are build ids with file offsets.
#include "common.h"

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(map_flags, BPF_F_STACK_BUILD_ID);
	__uint(key_size, 4);
	__uint(value_size, 8 * sizeof(struct bpf_stack_build_id));
	__uint(max_entries, 16);
} stacks SEC(".maps");

SEC("uprobe/hit") int on_call(void *ctx)
{
	return bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK), 0;
}
