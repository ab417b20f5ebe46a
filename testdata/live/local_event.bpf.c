// Only a local variable has the event's type, so clang puts it in DWARF and not in BTF.
#include "common.h"

typedef struct event {
	signed char tag;
	enum { LOW = -1, HIGH = 1000 } level;
	_Bool is_set;
	int small : 3;
	unsigned wide : 20;
	const volatile __u16 grid[2][3];
	struct { short x, y; } place;
	struct __attribute__((packed)) { __u8 first : 5; __u32 straddling : 30; } packed;
	struct event *pointer;
	char name[8];
	union { __s64 big; };
} event_t;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} ring SEC(".maps");

SEC("raw_tp") int emit(void *ctx)
{
	event_t event = {
		-2, LOW, 1, -3, 0x12345, { { 1, 2, 3 }, { 4, 5, 6 } }, { -1, 7 }, { 1, 0x2aaaaaaa },
		(void *)0x1234, "local", { 1ULL << 63 },
	};
	return bpf_ringbuf_output(&ring, &event, sizeof event, 0);
}
