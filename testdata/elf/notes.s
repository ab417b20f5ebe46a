	.text
	.globl _start
_start:	nop
probe:	ret

	.section .stapsdt.base, "a"
base:	.byte 0

	.section .note.stapsdt, "", @note
	.balign 4
	.long 8, 2f - 1f, 3
	.asciz "stapsdt"
1:	.quad probe, base, 0
	.asciz "demo", "tick", "-4@%edi"
2:	.balign 4
