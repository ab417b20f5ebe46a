// Returns the offset of a variable in its arena, plus the variable's value.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, 33); // BPF_MAP_TYPE_ARENA
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 8);
	enum { ARENA_START = 1ull << 44 } map_extra;
} arena SEC(".maps");

int __attribute__((address_space(1))) total = 11;

SEC("syscall") int place(void *context) {
	return (__u32)(long)&total + total++;
}
