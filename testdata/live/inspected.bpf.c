// A program for another loader to load: it has a subprogram, a helper call, a global and two maps.
#include "common.h"

struct flow { __be32 saddr; __be16 dport; __u16 zone; };
struct totals { __u64 packets, bytes; };

MAP(flows, HASH, struct flow, struct totals, 16);
MAP(sizes, PERCPU_ARRAY, __u32, __u64, 8);

__u64 last_seen;

static __noinline int count_size(__u32 slot)
{
	__u64 *count = bpf_map_lookup_elem(&sizes, &slot);
	return count ? ++*count : 0;
}

SEC("tc") int account_for_each_flow(struct __sk_buff *skb)
{
	struct flow key = { 0x0100000a, 0x3500 };
	struct totals totals = { 1, skb->len };
	bpf_map_update_elem(&flows, &key, &totals, BPF_ANY);
	last_seen = bpf_ktime_get_ns();
	return count_size(skb->len / 16) < 0;
}
