// Counts what workload.c does, through each kind of hook.
#include "common.h"

enum hook { UPROBE, URETPROBE, MULTI, TRACEPOINT, RAW, TYPED, EXECS };
MAP(counts, HASH, enum hook, __u64, 8);

static int count(enum hook hook)
{
	__u64 zero = 0;
	bpf_map_update_elem(&counts, &hook, &zero, BPF_NOEXIST);
	__u64 *total = bpf_map_lookup_elem(&counts, &hook);
	if (total) __sync_fetch_and_add(total, 1);
	return 0;
}

// The argument that marks the workload's own calls of getpriority.
#define MARK 0x5eed
struct enter { __u64 common, number, arguments[6]; };

SEC("uprobe/hit") int on_call(void *ctx) { return count(UPROBE); }
SEC("uretprobe/workload:hit") int on_return(void *ctx) { return count(URETPROBE); }
SEC("tp/syscalls/sys_enter_getpriority") int on_syscall(struct enter *ctx) { return ctx->arguments[1] == MARK && count(TRACEPOINT); }
SEC("tp/syscalls/sys_enter_execve") int on_exec(void *ctx) { return count(EXECS); }
SEC("raw_tp/task_rename") int on_rename(void *ctx) { return count(RAW); }
SEC("?tp_btf/task_rename") int on_typed_rename(void *ctx) { return count(TYPED); }
SEC("?uprobe.multi/hi?") int on_calls(void *ctx) { return count(MULTI); }
SEC("?uprobe") int anywhere(void *ctx) { return count(UPROBE); }
SEC("?kprobe/do_nanosleep") int in_kernel(void *ctx) { return 0; }
SEC("?xdp") int on_packet(void *ctx) { return XDP_PASS; }
