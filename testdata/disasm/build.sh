#!/bin/sh
# Rebuilds built/ with clang 19, lld 19 and g++ 12. The sources are recorded as being in /src.
set -e
cd "$(dirname "$0")"
flags="-O1 -foptimize-sibling-calls -fPIC -fno-unroll-loops -fasynchronous-unwind-tables -fdebug-prefix-map=$PWD=/src"
link="ld.lld-19 -shared --build-id -z max-page-size=16 -z norelro"
for cpu in x86_64 i386 aarch64 armv7 thumbv7 riscv64 powerpc64le s390x mips; do
  case $cpu in *v7) system=linux-gnueabihf ;; *) system=linux-gnu ;; esac
  case $cpu in thumb*) mode=-mthumb ;; *) mode= ;; esac
  clang-19 --target=$cpu-$system $mode $flags -c sample.c -o built/$cpu.o
  $link built/$cpu.o -o built/$cpu.so
done
# clang records an MD5 of each source file, and gcc does not.
clang-19 $flags -gdwarf-5 -c sample.c -o built/checksum.o
clang-19 $flags -gdwarf-5 -gembed-source -c sample.c -o built/embedded.o
gcc $flags -g -c sample.c -o built/dated.o
g++ $flags -O2 -c parts.cc -o built/parts.o
for name in checksum embedded dated parts; do
  $link built/$name.o -o built/$name.so
  rm built/$name.o
done
llvm-strip-19 built/x86_64.so -o built/stripped.so
clang-19 --target=armv7-linux-gnueabihf -c mixed.s -o built/mixed.o
