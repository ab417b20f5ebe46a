# What no compiler here writes: perf's sections, a jump table, a loop with two entries, recursion, bad opcodes.
	.section "raw_syscalls:sys_enter","ax"
	.globl sys_enter
	.type sys_enter,@function
sys_enter:
	r1 = 1
	*(u64 *)(r10 - 8) = r1
	r0 = 0x1122334455667788 ll
	exit
	.size sys_enter, .-sys_enter

	.section "func=do_sys_open%return","ax"
	.globl untyped                  # as clang 7 left it: no type, no size
untyped:
	.byte 0xff, 0, 0, 0, 0, 0, 0, 0
	call again
	exit
again:
	call again
	exit

	.section "?uprobe.s//bin/sh:main","ax"
	.globl tangled
	.type tangled,@function
tangled:
	if r1 == 0 goto .Lsecond
.Lfirst:
	r1 += 1
.Lsecond:
	r1 += 2
	if r1 > 9 goto .Ldone
	goto .Lfirst
	r0 = 1
.Ldone:
	exit
	.size tangled, .-tangled

	.section "mystery","ax"
	.globl switcher
	.type switcher,@function
switcher:
	r2 = BPF.JT.0.0 ll
	r2 = *(u64 *)(r2 + 0)
	.byte 0x0d, 2, 0, 0, 0, 0, 0, 0 # gotox r2
	r0 = 1
	exit
	r0 = 2
	exit
	.size switcher, .-switcher

	.section .jumptables,""
	.globl BPF.JT.0.0
BPF.JT.0.0:
	.quad 32, 48
	.size BPF.JT.0.0, 16

	.section config,"aw"
	.asciz "map:channel.value=1"
	.asciz "target=ls"
