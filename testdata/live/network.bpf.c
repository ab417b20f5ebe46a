// Network types, contexts, verdict names and bpf_printk, for test runs.
#include "common.h"
#include <bpf/bpf_endian.h>
#include <linux/if_ether.h>
#include <linux/in6.h>

struct flow { __be32 saddr; __be16 dport; __u8 mac[6]; struct in6_addr to; __be32 sequence; };
struct prefix { __u32 prefixlen; __be32 addr; };
enum state { IDLE, BUSY };
struct slot { enum state state; __u32 count; };
struct sample { __u16 cookie, length; };

MAP(flows, HASH, struct flow, __u64, 8);
MAP(slots, ARRAY, __u32, struct slot, 100);
MAP(per_cpu, PERCPU_HASH, __u32, __u64, 8);
struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__type(key, struct prefix);
	__type(value, __u32);
	__uint(max_entries, 8);
	__uint(map_flags, BPF_F_NO_PREALLOC);
} routes SEC(".maps");
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(value, struct sample);
} samples SEC(".maps");

const volatile __be16 port;

static __noinline int count_in(__u32 index)
{
	struct slot *slot = bpf_map_lookup_elem(&slots, &index);
	return slot ? ++slot->count : 0;
}

SEC("tc") int known_flow(struct __sk_buff *skb)
{
	struct flow key = { bpf_htonl(0x0a000001), bpf_htons(53), { 2, 0, 0, 0, 0, 0xab }, .sequence = bpf_htonl(7) };
	key.to.s6_addr[0] = 0xfe, key.to.s6_addr[1] = 0x80, key.to.s6_addr[15] = 1;
	__u64 *value = bpf_map_lookup_elem(&flows, &key);
	count_in(3);
	return value ? *value + bpf_ntohs(port) : bpf_ktime_get_ns() == 0;
}

SEC("tc") int route(struct __sk_buff *skb)
{
	struct prefix key = { 32, bpf_htonl(0x0a010203) };
	__u32 *value = bpf_map_lookup_elem(&routes, &key);
	return value ? *value : -1;
}

SEC("tc") int mark(struct __sk_buff *skb) { return skb->mark; }
SEC("?tcx/ingress") int next(struct __sk_buff *skb) { return -1; }
SEC("socket") int keep(struct __sk_buff *skb) { return 1; }

SEC("xdp") int sample(struct xdp_md *ctx)
{
	struct sample sample = { 1, 16 };
	bpf_perf_event_output(ctx, &samples, 16ULL << 32 | BPF_F_CURRENT_CPU, &sample, sizeof sample);
	return XDP_PASS;
}

SEC("tc") int talk(struct __sk_buff *skb)
{
	char word[] = "word", on_stack[] = "stack %s %u\n";
	__be32 address = bpf_htonl(0x0a000001);
	bpf_printk("plain 100%%");
	bpf_printk("length %d, %05d, %llx", skb->len, -42, -1ULL);
	bpf_trace_printk(on_stack, sizeof on_stack, word, 7);
	bpf_printk("%s %pI4 %c %-3d|%3u", word, &address, 'x', 1, 2);
	return 0;
}

struct sk_buff { unsigned char *data; } __attribute__((preserve_access_index));
struct bpf_nf_ctx { struct sk_buff *skb; } __attribute__((preserve_access_index));

// Drops what starts with an IPv4 header.
SEC("?netfilter") int firewall(struct bpf_nf_ctx *ctx)
{
	__u8 first = 0;
	bpf_probe_read_kernel(&first, 1, ctx->skb->data);
	return first != 0x45;
}
