// Maps as they were defined before BTF. Also compiles with GCC, which is why it includes nothing.
#define SEC(name) __attribute__((section(name), used))

struct bpf_map_def {
	unsigned type, key_size, value_size, max_entries, map_flags;
};
struct bpf_elf_map {
	unsigned type, size_key, size_value, max_elem, flags, id, pinning, inner_id, inner_idx;
};

struct bpf_map_def plain SEC("maps") = { 1, 4, 8, 100, 1 };
static struct bpf_map_def hidden SEC("maps") = { 2, 4, 16, 7, 0 };
struct bpf_map_def named SEC("maps/named") = { 6, 4, 32, 2, 0 };
struct bpf_elf_map shared SEC("maps/tc") = { 2, 4, 8, 5, 0, .id = 9, .pinning = 2, .inner_idx = 1 };
struct bpf_elf_map nested SEC("maps/tc") = { 12, 4, 4, 3, 0, .inner_id = 9 };

#ifdef __clang__
static void *(*const lookup)(void *map, const void *key) = (void *)1;
#else
void *lookup(void *map, const void *key) __attribute__((kernel_helper(1)));
#endif

int first = 7;
static volatile int second = 8, third = 9;

static __attribute__((noinline)) int triple(int n)
{
	return n * 3 + third;
}

__attribute__((noinline)) int twice(int n)
{
	return triple(n) * 2;
}

static __attribute__((noinline)) int last(int n)
{
	return n ^ second;
}

SEC("socket1")
int count(int *length)
{
	int key = *length;
	long *value = lookup(&hidden, &key);
	if (!value)
		value = lookup(&nested, &key);
	if (value)
		*value += twice(first) + last(key);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
unsigned VERSION SEC("version") = 0x040f12;
