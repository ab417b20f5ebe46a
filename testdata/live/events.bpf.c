// Numbers the calls of hit() until `wanted` events are written, and then ends the process with SIGUSR1.
// A call that finds the buffer full takes no number, so the reader must see each number once, however slow it is.
#include "common.h"

// 40 bytes with its header, so records straddle the end of the ring.
struct event { __u64 number; __u32 tripled; char comm[16]; };
struct event *unused;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
} per_cpu SEC(".maps");

const volatile __u64 wanted = 3;
__u64 written, refused;

static void fill(struct event *event)
{
	event->number = written;
	event->tripled = 3 * written;
	bpf_get_current_comm(event->comm, sizeof event->comm);
}

static int is_done(void)
{
	return written >= wanted && (bpf_send_signal(10), 1);
}

SEC("uprobe/hit") int to_ring(void *ctx)
{
	if (is_done()) return 0;
	struct event *event = written % 7 ? 0 : bpf_ringbuf_reserve(&ring, sizeof *event, 0);
	if (event) bpf_ringbuf_discard(event, 0);
	event = bpf_ringbuf_reserve(&ring, sizeof *event, 0);
	if (!event) return 0;
	fill(event);
	bpf_ringbuf_submit(event, 0);
	written++;
	return 0;
}

SEC("?uprobe/hit") int to_perf_buffer(void *ctx)
{
	if (is_done()) return 0;
	struct event event;
	__builtin_memset(&event, 0, sizeof event);
	fill(&event);
	bpf_perf_event_output(ctx, &per_cpu, BPF_F_CURRENT_CPU, &event, sizeof event) ? refused++ : written++;
	return 0;
}
