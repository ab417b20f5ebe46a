// Rejections whose cause is on another line than the instruction at fault, and programs that share a program array.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 4);
	__type(key, __u32);
	__type(value, __u32);
} jumps SEC(".maps");

static __always_inline __u16 read16(void *at) {
	return *(__u16 *)at; // the access
}

static __always_inline int is_dns(void *packet) {
	return read16(packet + 36) == 53; // inner call
}

static __always_inline void *new_event(void) {
	return bpf_ringbuf_reserve(&events, 8, 0); // the reference
}

SEC("xdp") int first_user(void *context) {
	bpf_tail_call(context, &jumps, 0);
	return XDP_PASS;
}

SEC("tc") int second_user(void *context) {
	bpf_tail_call(context, &jumps, 0);
	return 0;
}

SEC("xdp") int short_check(struct xdp_md *context) {
	void *packet = (void *)(long)context->data;
	if (packet + 34 > (void *)(long)context->data_end || read16(packet + 12) != 8) return XDP_PASS;
	return is_dns(packet); // outer call
}

SEC("tc") int leak(struct __sk_buff *packet) {
	void *event = new_event(); // taken
	if (event && packet->len > 100) bpf_ringbuf_submit(event, 0);
	return 0;
}
