// One of each kind of map, extern and reference.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

struct inner {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 3);
	__type(key, int);
	__type(value, long);
} first SEC(".maps");
static struct inner second SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 4);
	__uint(key_size, 4);
	__array(values, struct inner);
} outer SEC(".maps") = { .values = { [0] = &first, [3] = &second } };

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 10);
	__uint(map_flags, BPF_F_NO_COMMON_LRU);
	__uint(key_size, 6);
	__uint(value_size, 12);
	__uint(pinning, LIBBPF_PIN_BY_NAME);
} pinned SEC(".maps");

struct timed {
	struct bpf_timer timer;
};
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, struct timed);
} timers SEC(".maps");

int tail(void *context);
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 2);
	__uint(key_size, 4);
	__array(values, int(void *));
} jumps SEC(".maps") = { .values = { [1] = tail } };

struct limits {
	short low, high;
	char unit[4];
} limits SEC(".data.tuning") = { -5, 700, "ms" };
int table[4] = { 1, 2, 3, 4 };

extern unsigned LINUX_KERNEL_VERSION __kconfig;
extern int CONFIG_HZ __kconfig __weak;
extern const void bpf_link_fops __ksym;
extern const int bpf_prog_active __ksym;
extern void bpf_rcu_read_lock(void) __ksym;
extern void bpf_preempt_disable(void) __ksym __weak;
extern int elsewhere(int);

static __noinline long leaf(long n)
{
	volatile char buffer[200];
	buffer[n & 63] = n;
	return buffer[0];
}

__noinline long middle(long n)
{
	volatile char buffer[104];
	buffer[n & 63] = leaf(n);
	return buffer[0];
}

static __noinline long other(long n)
{
	return n * 3;
}

static long each(__u32 index, void *context)
{
	return other(index) & 1;
}

static int expired(void *map, int *key, struct timed *value)
{
	volatile char buffer[400];
	buffer[*key & 63] = 0;
	return 0;
}

SEC("tc")
int tail(void *context)
{
	return table[2] + limits.high;
}

SEC("tc")
int deep(struct __sk_buff *skb)
{
	volatile char buffer[240];
	buffer[skb->hash & 63] = middle(skb->len);
	bpf_loop(4, each, 0, 0);
	return buffer[0] + leaf(skb->mark);
}

SEC("tc")
int later(void *context)
{
	int key = 0;
	struct timed *value = bpf_map_lookup_elem(&timers, &key);
	if (value)
		bpf_timer_set_callback(&value->timer, expired);
	return bpf_map_lookup_elem(&second, &key) != 0;
}

SEC("fentry.s/do_unlinkat")
int externs(void *context)
{
	bpf_rcu_read_lock();
	if (bpf_preempt_disable)
		bpf_preempt_disable();
	bpf_trace_printk("literal\n", 9);
	return elsewhere(LINUX_KERNEL_VERSION + CONFIG_HZ + (long)&bpf_link_fops + (long)&bpf_prog_active);
}

SEC("struct_ops/start")
void start(void *context)
{
}

struct tcp_congestion_ops {
	char name[16];
	void (*init)(void *);
	void (*release)(void *);
} algorithm SEC(".struct_ops.link") = { .name = "tiny", .release = start };

char LICENSE[] SEC("license") = "Proprietary";
