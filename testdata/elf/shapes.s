# Every awkward shape of symbol, at known offsets from 0x1000.
	.macro function name, size
	.type \name, @function
	.size \name, \size
\name:
	.endm

	.text
	.globl sized, outer, first, second, unsized, entry_point, hosting, last, text_end
	function sized, 0x10
	.org 0x20
	function outer, 0x40
	.org 0x30
	function inner, 0x10
	.org 0x48
loop_label:
	.org 0x80
	function first, 0x20
	.org 0x90
	function second, 0x20
	.org 0xc0
	function unsized, 0
	.org 0x100
	.globl __libc_release, release, crelease
	.weak put
	.globl _IO_put
	function __libc_release, 0x10
	function crelease, 0x10
	function release, 0x10
	function __GI_release, 0x10
alias_label:
	.org 0x110
	function _IO_put, 0x10
	function put, 0x10
	.org 0x120
	function hosting, 0x20
	.org 0x130
entry_point:
	.org 0x150
"evil\033[31m":
	.org 0x160
	function last, 0
	.org 0x170
text_end:

	.section .tbss, "awT", @nobits
	.globl per_thread
	.type per_thread, @tls_object
	.size per_thread, 0x2000
per_thread:
	.zero 0x2000
	.globl absolute
	absolute = 0x1018
