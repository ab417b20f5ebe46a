#!/bin/sh
# Rebuilds the fixtures. Needs Debian's clang-19, llvm-19, libbpf-dev and gcc-bpf, and rustc.
set -eu
cd "$(dirname "$0")"

# DWARF is stripped to keep the files small; BTF stays.
compile() {
	output=$1 source=$2
	shift 2
	clang-19 -target bpfel -O2 -Wall -fdebug-compilation-dir=. -idirafter /usr/include/x86_64-linux-gnu \
		-Wno-pointer-bool-conversion -Wno-unused-but-set-variable "$@" -c "$source" -o "$output"
	llvm-strip-19 --strip-debug "$output"
}

compile trace.bpf.o trace.bpf.c -g
compile trace-big.bpf.o trace.bpf.c -g -target bpfeb
compile trace-O0.bpf.o trace.bpf.c -g -O0
compile trace-no-btf.bpf.o trace.bpf.c '-D__builtin_preserve_access_index(x)=(x)' -Dpreserve_access_index=aligned
compile kinds.bpf.o kinds.bpf.c -g
compile kinds-big.bpf.o kinds.bpf.c -g -target bpfeb
compile legacy.bpf.o legacy.bpf.c
compile legacy-btf.bpf.o legacy.bpf.c -g
compile releases.bpf.o releases.bpf.c -g
compile releases_maps.bpf.o releases_maps.bpf.c -g
compile review.bpf.o review.bpf.c -g
compile review-new.bpf.o review.bpf.c -g -DNEW
# review-baseline.json is `objscope bpf verify --json review.bpf.o` on Linux 7.3. It is a sample of a stored
# format, so it is not rebuilt.
compile v4.bpf.o v4.bpf.c -g -mcpu=v4
llvm-mc-19 -triple bpfel -filetype obj by_hand.s -o by_hand.o
# GCC 12 writes its working directory into BTF, whatever prefix is mapped.
(cd / && bpf-gcc -O2 -gbtf -x c -c - -o "$OLDPWD/legacy-gcc.bpf.o") <legacy.bpf.c

RUSTC_BOOTSTRAP=1 rustc --target bpfel-unknown-none --crate-type lib -O -g --remap-path-prefix "$PWD"=. \
	--emit asm -o - counter.rs | llvm-mc-19 -triple bpfel -filetype obj -o counter-rust.o
llvm-strip-19 --strip-debug counter-rust.o
