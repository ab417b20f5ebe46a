#!/bin/sh
# Builds locals.c without a library for two CPUs, and crashes it. The other sources are built by the tests.
# Needs gcc, gcc-aarch64-linux-gnu, qemu-user, unshare, root, and "core" as kernel.core_pattern.
set -eu
cd "$(dirname "$0")"
mkdir -p bin
flags="-O2 -g -fdebug-prefix-map=$PWD=/src -ffreestanding -nostdlib -static -Wl,--build-id=sha1,-z,max-page-size=4096,-z,noseparate-code"
gcc $flags -DBARE -o bin/locals-x86_64 locals.c
aarch64-linux-gnu-gcc $flags -DBARE -o bin/locals-arm64 locals.c

jail=$(mktemp -d)
cp -r bin "$jail"
(ulimit -c unlimited && env -i /usr/bin/unshare --root="$jail" /bin/locals-x86_64) || true
gzip -9n <"$jail/core" >locals-x86_64.core.gz
(cd "$jail" && ulimit -c 4096 && env -i qemu-aarch64 -s 131072 bin/locals-arm64) || true
cat "$jail"/qemu_*.core | gzip -9n >locals-arm64.core.gz
rm -r "$jail"
