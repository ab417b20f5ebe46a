#!/bin/sh
# Needs clang-19, lld-19 and binutils. The tests' offsets are those that `objdump -d` shows.
set -eu
cd "$(dirname "$0")"
for part in 1 2 3 4; do
  clang-19 -c -O2 -g -fdebug-compilation-dir=/src -fno-ident -fno-pic -mcmodel=kernel -fcf-protection=none \
    -fno-asynchronous-unwind-tables -DPART=$part -o $part.o kernel.c
done
echo 'SECTIONS { . = 0xffffffff81000000; .text : { _text = .; _stext = .; *(.text) } }' >link.lds
ld.lld-19 --build-id=sha1 -z max-page-size=16 -e start_kernel -T link.lds -o vmlinux 1.o 2.o 3.o
ld.lld-19 --build-id=sha1 -r -o demo-mod.ko 4.o
nm -n vmlinux >System.map
rm ./?.o link.lds
