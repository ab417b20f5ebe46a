// Prints the arguments of the USDT probe in probes.c, and counts calls in a histogram.
#define __TARGET_ARCH_x86
#include "common.h"
#include <linux/ptrace.h>
#include <stdbool.h>
#include <bpf/usdt.bpf.h>

__u64 calls[4];

SEC("usdt//proc/self/exe:shop:sale") int BPF_USDT(on_sale, long item, long stock, long price)
{
	bpf_printk("%ld %ld %ld", item, stock, price);
	return 0;
}

SEC("?uprobe") int on_line(void *ctx)
{
	__sync_fetch_and_add(&calls[2], 1);
	return 0;
}
