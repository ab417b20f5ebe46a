#!/bin/sh
# Built with Debian 12's gcc 12 and clang 19.
set -e
cd "$(dirname "$0")"
mkdir -p bin
gcc -O2 -DTABLE_BYTES=64 -D_FORTIFY_SOURCE=2 -fstack-protector-all -fPIE -pie -Wl,-z,relro,-z,now \
  -o bin/hardened greet.c
gcc -O2 -DTABLE_BYTES=1088 -DWITH_EXTRA -U_FORTIFY_SOURCE -fno-stack-protector -fno-PIE -no-pie \
  -Wl,-z,norelro,-z,execstack,-rpath,/opt/lib -o bin/weak greet.c
clang-19 --target=bpfel -O2 -g -fdebug-compilation-dir=. -c -o clock.bpf.o clock.bpf.c
