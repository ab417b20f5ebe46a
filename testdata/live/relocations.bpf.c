// Each kind of relocation, in programs whose results show whether it was applied right.
#include "common.h"

struct task_struct { int tgid, no_such_member; } __attribute__((preserve_access_index));
struct answers {
	__u32 version, hz, tgid, has_member, has_kfunc, has_weak_kfunc, has_bpf, has_no_such_option, sum, inner;
	__u64 address, missing_address;
	char text[8], hostname[16];
};

extern __u32 LINUX_KERNEL_VERSION __kconfig;
extern int CONFIG_HZ __kconfig;
extern _Bool CONFIG_BPF_SYSCALL __kconfig;
extern _Bool CONFIG_NO_SUCH_OPTION __kconfig __weak;
extern char CONFIG_DEFAULT_HOSTNAME[16] __kconfig;
extern const void schedule __ksym;
extern const void no_such_symbol __ksym __weak;
extern void bpf_rcu_read_lock(void) __ksym __weak;
extern void bpf_rcu_read_unlock(void) __ksym __weak;
extern void no_such_kfunc(void) __ksym __weak;

struct numbers {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, __u32);
	__type(value, __u32);
	__uint(max_entries, 1);
} first SEC(".maps"), second SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, __u32);
	__uint(max_entries, 2);
	__array(values, struct numbers);
} outer SEC(".maps") = { .values = { [1] = &second } };

const volatile struct { __u32 rounds; __u64 big; } settings = { .rounds = 4 };
__u32 factor SEC(".data.custom") = 10;
float unused_float;
static struct bpf_spin_lock lock SEC(".data.locked");
static __u32 locked_count SEC(".data.locked");

__noinline int scaled(__u32 number)
{
	return number * factor;
}

// Checked by itself, this would be refused: the pointer could be null.
__hidden __noinline int store(__u32 *place, __u32 number)
{
	return *place += number;
}

static long add(__u32 index, __u32 *sum)
{
	store(sum, scaled(index));
	return 0;
}

SEC("syscall") int ask(struct answers *answers)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u32 zero = 0, one = 1, sum = 0, tgid = 0;
	answers->version = LINUX_KERNEL_VERSION;
	answers->hz = CONFIG_HZ;
	answers->has_bpf = CONFIG_BPF_SYSCALL;
	answers->has_no_such_option = CONFIG_NO_SUCH_OPTION;
	__builtin_memcpy(answers->hostname, CONFIG_DEFAULT_HOSTNAME, 16);
	bpf_probe_read_kernel(&tgid, sizeof tgid, &task->tgid);
	answers->tgid = tgid;
	answers->has_member = __builtin_preserve_field_info(task->no_such_member, 2);
	answers->address = (__u64)&schedule;
	answers->missing_address = (__u64)&no_such_symbol;
	if (bpf_rcu_read_lock) bpf_rcu_read_lock(), bpf_rcu_read_unlock(), answers->has_kfunc = 1;
	if (no_such_kfunc) no_such_kfunc(), answers->has_weak_kfunc = 1;
	bpf_loop(settings.rounds, add, &sum, 0);
	answers->sum = sum;
	void *inner = bpf_map_lookup_elem(&outer, &one);
	__u32 *number = inner ? bpf_map_lookup_elem(inner, &zero) : 0;
	if (number) answers->inner = *number;
	char text[8] = {};
	bpf_probe_read_kernel_str(text, sizeof text, "literal");
	__builtin_memcpy(answers->text, text, sizeof text);
	return -5;
}

SEC("tc") int callee(struct __sk_buff *skb)
{
	bpf_spin_lock(&lock);
	locked_count++;
	bpf_spin_unlock(&lock);
	skb->mark++;
	return 2;
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(key_size, 4);
	__uint(max_entries, 2);
	__array(values, int(struct __sk_buff *));
} jumps SEC(".maps") = { .values = { [1] = &callee } };

SEC("tc") int caller(struct __sk_buff *skb)
{
	bpf_tail_call(skb, &jumps, 1);
	return 0;
}

struct tcp_congestion_ops { __u32 (*ssthresh)(void *); char name[16]; };

SEC("?struct_ops") __u32 threshold(void *ctx)
{
	return 2;
}

SEC(".struct_ops") struct tcp_congestion_ops congestion = { .ssthresh = threshold, .name = "never_used" };
