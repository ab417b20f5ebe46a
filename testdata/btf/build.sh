#!/bin/sh
# Rebuilds the fixtures, and other tools' answers about them. Needs Debian's clang-19, llvm-19, gcc, libbpf-dev and bpftool.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compile() {
	output=$1 source=$2
	shift 2
	clang-19 -target bpfel -O2 -g -w -fdebug-compilation-dir=. -idirafter /usr/include/x86_64-linux-gnu "$@" \
		-c "$source" -o "$output"
	llvm-strip-19 --strip-debug "$output"
}

kernel() {
	raw=$1
	shift
	compile "$work/kernel.o" kernel.c "$@"
	llvm-objcopy-19 --dump-section .BTF="$raw" "$work/kernel.o"
}

compile types.o types.c -fms-extensions
compile types-big.o types.c -fms-extensions -target bpfeb
bpftool btf dump file types.o >types.txt

kernel kernel/vmlinux
kernel old.btf -DOLD
kernel big.btf -target bpfeb
gcc module.c -lbpf -o "$work/module"
"$work/module" kernel/vmlinux kernel/nf_conntrack kernel/empty
bpftool btf dump file kernel/nf_conntrack --base-btf kernel/vmlinux >nf_conntrack.txt

compile core.bpf.o core.bpf.c
compile core-big.bpf.o core.bpf.c -target bpfeb
compile core-ambiguous.bpf.o core.bpf.c -DAMBIGUOUS
compile guards.bpf.o guards.bpf.c
compile guards-v4-big.bpf.o guards.bpf.c -mcpu=v4 -target bpfeb
compile features.bpf.o features.bpf.c

gcc libbpf.c -lbpf -o "$work/libbpf"
"$work/libbpf" core.bpf.o kernel/vmlinux >core-new.txt
"$work/libbpf" core.bpf.o old.btf >core-old.txt
"$work/libbpf" core-ambiguous.bpf.o old.btf | grep ambiguity >core-ambiguous.txt
