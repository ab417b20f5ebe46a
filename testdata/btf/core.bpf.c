// Every kind of CO-RE relocation, against the types of kernel.c.
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
enum pid_type { PIDTYPE_PGID = 9, PIDTYPE_TGID };
enum limits { LIMIT_HIGH = 1, LIMIT_HUGE___wide };
typedef long pid_t;

struct list_head {
	struct list_head *prev;
};
struct list_head___unlike {
	int prev;
};
struct task_struct {
	char comm[16];
	struct {
		int pid;
	};
	unsigned flags;
	short priority;
	unsigned char frozen : 1;
	int depth : 3;
	enum pid_type type;
	int *owner;
	struct list_head tasks;
	unsigned __state;
	int counts[];
};
struct task_struct___old {
	long state;
};
struct twin {
	int first_only, shared;
};
struct nowhere {
	int member;
};
#pragma clang attribute pop

volatile __u64 sink;
#define INFO(field, kind) sink = __builtin_preserve_field_info(field, BPF_FIELD_##kind)
#define ALL(field) \
	INFO(field, BYTE_OFFSET), INFO(field, BYTE_SIZE), INFO(field, EXISTS), INFO(field, SIGNED), \
	INFO(field, LSHIFT_U64), INFO(field, RSHIFT_U64)
#define TYPE(type) \
	sink = bpf_core_type_exists(type), sink = bpf_core_type_size(type), sink = bpf_core_type_matches(type), \
	sink = bpf_core_type_id_local(type), sink = bpf_core_type_id_kernel(type)
#define VALUE(type, name) sink = bpf_core_enum_value_exists(type, name), sink = bpf_core_enum_value(type, name)

SEC("raw_tp") int fields(struct task_struct *task)
{
	ALL(task->pid), ALL(task->frozen), ALL(task->depth), ALL(task->type), INFO(task->tasks.prev, BYTE_OFFSET);
	ALL(task->__state), ALL(((struct task_struct___old *)task)->state);
	INFO(task->owner, BYTE_OFFSET), INFO(task->comm, BYTE_SIZE), INFO(task->comm[12], BYTE_OFFSET);
	INFO(task->counts[3], BYTE_OFFSET), INFO(task[2].pid, BYTE_OFFSET);
	return 0;
}

SEC("raw_tp") int loads(struct task_struct *task)
{
	sink = task->pid;
	sink = task->flags;
	sink = task->priority;
	return 0;
}

SEC("raw_tp") int types(void *context)
{
	TYPE(struct list_head);
	TYPE(struct list_head___unlike);
	TYPE(struct nowhere);
	TYPE(enum pid_type);
	TYPE(pid_t);
	return 0;
}

SEC("raw_tp") int values(void *context)
{
	VALUE(enum pid_type, PIDTYPE_PGID);
	VALUE(enum pid_type, PIDTYPE_TGID);
	VALUE(enum limits, LIMIT_HIGH);
	VALUE(enum limits, LIMIT_HUGE___wide);
	return 0;
}

// The first access tells which of the kernel's two structs is meant. Without it, the second is ambiguous.
SEC("raw_tp") int twins(struct twin *twin)
{
#ifndef AMBIGUOUS
	INFO(twin->first_only, BYTE_OFFSET);
#endif
	INFO(twin->shared, BYTE_OFFSET);
	return 0;
}
