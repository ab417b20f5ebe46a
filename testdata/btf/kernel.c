// Stands for two releases of a kernel: the later one, and with -DOLD the earlier one.
#define KFUNC __attribute__((btf_decl_tag("bpf_kfunc")))

enum bpf_func_id {
	BPF_FUNC_map_lookup_elem = 1,
	BPF_FUNC_get_prandom_u32 = 7,
	BPF_FUNC_probe_read_kernel = 113,
#ifdef OLD
	__BPF_FUNC_MAX_ID = 181,
#else
	BPF_FUNC_loop = 181,
#endif
} helper;

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
#ifndef OLD
	BPF_MAP_TYPE_RINGBUF = 27,
#endif
} map_type;

enum bpf_prog_type {
	BPF_PROG_TYPE_RAW_TRACEPOINT = 17,
	BPF_PROG_TYPE_TRACING = 26,
	BPF_PROG_TYPE_STRUCT_OPS,
#ifndef OLD
	BPF_PROG_TYPE_SYSCALL = 31,
#endif
} program_type;

enum bpf_attach_type { BPF_TRACE_RAW_TP = 23, BPF_TRACE_FENTRY } attach_type;

struct bpf_func_info_aux {
	short linkage;
#ifndef OLD
	_Bool called;
#endif
} function_record;

struct list_head {
	struct list_head *next, *prev;
};

#ifdef OLD
enum pid_type { PIDTYPE_PID, PIDTYPE_PGID };
enum limits { LIMIT_HIGH = 0x80000000, LIMIT_HUGE = 1 };

struct task_struct {
	long state;
	int pid;
	unsigned short flags;
	short priority;
	unsigned frozen : 1, depth : 4;
	struct list_head tasks;
	char comm[8];
	enum pid_type type;
	int *owner;
	int counts[];
} task;

// Two source files each have a struct of this name.
struct twin {
	int shared, first_only;
} first_twin;
struct twin___other {
	int second_only, shared;
} second_twin;
#else
enum pid_type { PIDTYPE_PID, PIDTYPE_TGID, PIDTYPE_PGID };
enum limits { LIMIT_HIGH = 0x80000000, LIMIT_HUGE = 0xffffffffffffff00 };

struct task_struct {
	struct list_head tasks;
	unsigned __state;
	union {
		long key;
		struct {
			int tgid, pid;
		};
	};
	unsigned long flags;
	int priority;
	unsigned long unused : 37, frozen : 1;
	signed char depth : 5;
	char comm[16];
	enum pid_type type;
	long owner;
	long counts[];
} task;

struct twin {
	int shared, first_only;
} first_twin;
#endif

enum limits limits;
typedef int pid_t;
pid_t last_pid;

struct tcp_congestion_ops {
	void (*init)(void *);
#ifndef OLD
	void (*release)(void *);
#endif
};
struct bpf_struct_ops_tcp_congestion_ops {
	struct tcp_congestion_ops data;
} congestion;

// A function that shares a struct's name.
int list_head(void) { return 0; }
int vfs_read(void *file) { return 0; }

#ifdef OLD
int bpf_task_release(int pid) { return 0; }
#else
int do_unlinkat(int directory) { return 0; }
KFUNC void bpf_task_release(struct task_struct *task) {}
KFUNC void bpf_rcu_read_lock(void) {}
typedef void (*btf_trace_sched_switch)(void *);
btf_trace_sched_switch tracepoint;
int bpf_prog_active;
#endif
