# What clang 22 makes of a switch: it returns 10 or 20 by the lowest bit of the first word of its context.
	.section	syscall,"ax",@progbits
	.globl	choose
	.type	choose,@function
choose:
	r1 = *(u32 *)(r1 + 0)
	r1 &= 1
	r1 <<= 3
	r2 = BPF.JT.0.0 ll
	r2 += r1
	r1 = *(u64 *)(r2 + 0)
	.8byte	0x010d	# gotox r1
	r0 = 10
	exit
	r0 = 20
	exit
	.size	choose, . - choose

	.section	.jumptables,"",@progbits
	.globl	BPF.JT.0.0
BPF.JT.0.0:
	.8byte	64, 80
	.size	BPF.JT.0.0, 16

	.section	license,"aw",@progbits
	.asciz	"Dual MIT/GPL"
