// A tail call through a program array that the application fills.
#include "common.h"

MAP(stages, PROG_ARRAY, __u32, __u32, 2);

__u32 firsts, seconds;

SEC("raw_tp/sys_enter") int first(void *context)
{
	firsts++;
	bpf_tail_call(context, &stages, 1);
	return 1;
}

SEC("raw_tp/sys_enter") int second(struct bpf_raw_tracepoint_args *context)
{
	seconds++;
	return context->args[1] & 0xff;
}
