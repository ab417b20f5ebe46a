#!/bin/sh
# Rebuilds the objects, and expected.txt: for each nm command line, what GNU nm prints.
# Needs clang-19 and binutils-multiarch.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C
for target in x86_64-linux thumbv7-linux-gnueabihf aarch64_be-linux mips-linux powerpc64-linux riscv64-linux; do
  clang-19 --target=$target -O1 -fcommon -fno-ident -c kinds.c -o "kinds-${target%%-*}.o"
done
cd ..
list() { echo "nm $*" && nm "$@"; }
{
  for file in symbols/kinds-*.o; do list -S "$file" && list -nC "$file"; done
  for flags in -g -u --defined-only -p -r -nr -a -pr --size-sort "--size-sort -rS" --special-syms; do
    list $flags symbols/kinds-thumbv7.o
  done
  for file in elf/hello elf/library-arm.so elf/library-s390x.so; do list -D "$file" && list -DnS "$file"; done
} >symbols/expected.txt
