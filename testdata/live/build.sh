#!/bin/sh
# Rebuilds the fixtures. Needs Debian's clang-19, llvm-19 and libbpf-dev. The tests compile the other C files themselves.
set -eu
cd "$(dirname "$0")"

for source in *.bpf.c; do
	object=${source%.c}.o
	clang-19 -target bpfel -O2 -g -Wall -fdebug-compilation-dir=. -idirafter /usr/include/x86_64-linux-gnu \
		-c "$source" -o "$object"
	[ "$object" = local_event.bpf.o ] || [ "$object" = lines.bpf.o ] || llvm-strip-19 --strip-debug "$object"
done
llvm-mc-19 -triple bpfel -filetype obj jump_table.s -o jump_table.o
