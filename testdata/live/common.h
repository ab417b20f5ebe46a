#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#define MAP(name, kind, key_type, value_type, entries) \
	struct { \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__type(key, key_type); \
		__type(value, value_type); \
		__uint(max_entries, entries); \
	} name SEC(".maps")

char LICENSE[] SEC("license") = "Dual MIT/GPL";
