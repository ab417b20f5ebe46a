// Counts system calls by command name, and reports exits through a ring buffer.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

struct task_struct {
	int tgid;
	struct task_struct *real_parent;
} __attribute__((preserve_access_index));

struct event {
	int parent;
	char name[16];
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, __u64);
} counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} events SEC(".maps");

const volatile __u32 only_pid = 42;
__u64 dropped;
static volatile int threshold = -3;

static __noinline __u32 hash_name(const char *name)
{
	__u32 hash = 5381;
#pragma nounroll
	for (int i = 0; i < 16; i++) {
		if (name[i] == 0)
			break;
		hash = hash * 33 + name[i];
	}
	return hash;
}

SEC("tracepoint/raw_syscalls/sys_enter")
int on_enter(void *context)
{
	char name[16];
	if (bpf_get_current_pid_tgid() >> 32 != only_pid)
		return 0;
	bpf_get_current_comm(name, sizeof(name));
	__u32 key = hash_name(name);
	__u64 *count = bpf_map_lookup_elem(&counts, &key);
	if (count)
		__sync_fetch_and_add(count, 1);
	return 0;
}

SEC("kretprobe/do_exit")
int on_exit(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct event *event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
	if (!event) {
		bpf_printk("dropped %d\n", threshold);
		dropped++;
		return 0;
	}
	event->parent = BPF_CORE_READ(task, real_parent, tgid);
	bpf_get_current_comm(event->name, sizeof(event->name));
	bpf_ringbuf_submit(event, 0);
	return 0;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
