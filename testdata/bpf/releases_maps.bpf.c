// As releases.bpf.c, for the maps that a kind of program may use.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct locked {
	struct bpf_spin_lock lock;
};
struct timed {
	struct bpf_timer timer;
};

#define MAP(name, kind, ...) struct { __uint(type, kind); __uint(max_entries, 4096); __VA_ARGS__ } name SEC(".maps");
MAP(ring, BPF_MAP_TYPE_RINGBUF)
MAP(samples, BPF_MAP_TYPE_PERF_EVENT_ARRAY, __uint(key_size, 4); __uint(value_size, 4);)
MAP(jumps, BPF_MAP_TYPE_PROG_ARRAY, __uint(key_size, 4); __uint(value_size, 4);)
MAP(queue, BPF_MAP_TYPE_QUEUE, __type(value, int);)
MAP(locks, BPF_MAP_TYPE_ARRAY, __type(key, int); __type(value, struct locked);)
MAP(timers, BPF_MAP_TYPE_ARRAY, __type(key, int); __type(value, struct timed);)

#define USES(section, name, map) SEC(section) int name(void *context) { asm volatile("" ::"r"(&map)); return 0; }
USES("lsm.s/file_open", since_5_13_sleepable_with_ring, ring)
USES("uprobe.s", since_6_9_sleepable_with_queue, queue)
USES("uprobe.s", since_7_0_sleepable_with_jumps, jumps)
USES("uprobe.s", never_sleepable_with_samples, samples)
USES("xdp", since_5_8_lock_in_xdp, locks)
USES("kprobe", never_lock_in_kprobe, locks)
USES("socket", never_lock_in_socket_filter, locks)

SEC("kprobe") int since_7_0_timer_in_kprobe(void *context) {
	int key = 0;
	struct timed *value = bpf_map_lookup_elem(&timers, &key);
	return value ? bpf_timer_init(&value->timer, &timers, 1) : 0;
}
