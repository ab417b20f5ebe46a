// The newest instructions, and an arena.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#define __arena __attribute__((address_space(1)))

struct {
	__uint(type, 33); // BPF_MAP_TYPE_ARENA
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 8);
	enum { ARENA_START = 1ull << 44 } map_extra;
} arena SEC(".maps");

int __arena total = 11;
volatile signed char small = -2;
volatile long wide = 100;
long shared;

SEC("syscall")
int arithmetic(void *context)
{
	long quotient = wide / small;
	long old = __sync_val_compare_and_swap(&shared, 0, __builtin_bswap64(quotient));
	return (short)wide + old % wide;
}

SEC("syscall")
int in_arena(void *context)
{
	for (int i = 0; i < wide; i++) {
		asm volatile goto("may_goto %l[done]" :::: done);
		total += i;
	}
done:
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
