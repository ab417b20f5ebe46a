// Each file that a process opens. It needs root, clang and libbpf's headers.
//   objscope bpf trace examples/opens.bpf.c -- cat /etc/hostname
#include "vmlinux.h"
#include <bpf/bpf_helpers.h>

struct event { int flags; char path[128]; };

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 20);
	__type(value, struct event);
} opens SEC(".maps");

__u64 dropped;

SEC("tp/syscalls/sys_enter_openat") int on_open(struct syscall_trace_enter *ctx)
{
	struct event *event = bpf_ringbuf_reserve(&opens, sizeof *event, 0);
	if (!event) {
		__sync_fetch_and_add(&dropped, 1);
		return 0;
	}
	event->flags = ctx->args[2];
	bpf_probe_read_user_str(event->path, sizeof event->path, (char *)ctx->args[1]);
	bpf_ringbuf_submit(event, 0);
	return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
