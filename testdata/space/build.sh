#!/bin/sh
# Builds the programs, crashes them, and saves gdb's backtraces beside the cores.
# Needs clang-19, lld-19, qemu-user, gdb-multiarch, unshare, root, and "core" as kernel.core_pattern.
set -eu
cd "$(dirname "$0")"
here=$PWD

build() {
  name=$1
  shift
  clang-19 -O2 -g -fdebug-compilation-dir=/src -ffreestanding -nostdlib -static-pie -fPIE -fuse-ld=lld -Wl,--build-id=sha1 \
    -fno-stack-protector -fno-ident -o "bin/$name" crash.c "$@"
}

# crash PROGRAM MODE [no-gdb]: the core records the program as /bin/PROGRAM.
crash() {
  jail=$(mktemp -d)
  cp -r bin "$jail"
  case $1 in
  *arm64*)
    (cd "$jail" && ulimit -c 4096 && env -i qemu-aarch64 -cpu max -s 131072 "bin/$1" "$2") || true
    mv "$jail"/qemu_*.core "$jail/core"
    ;;
  *) (ulimit -c unlimited && env -i /usr/bin/unshare --root="$jail" "/bin/$1" "$2") || true ;;
  esac
  [ $# = 3 ] || gdb-multiarch -nx -batch -ex "set sysroot $jail" -ex "set backtrace past-main" -ex "set backtrace past-entry" \
    -ex "set print frame-info location-and-address" -ex "set print frame-arguments none" \
    -ex "thread apply all -ascending bt" "$jail/bin/$1" "$jail/core" 2>/dev/null | sed -n '/^Thread/,$p' >"$here/$1.$2.gdb"
  gzip -9n <"$jail/core" >"$here/$1.$2.core.gz"
  rm -r "$jail"
}

mkdir -p bin
arm64="--target=aarch64-linux-gnu"
tables="-fomit-frame-pointer -fasynchronous-unwind-tables"
no_tables="-fno-asynchronous-unwind-tables -fno-unwind-tables"
build crash-x86_64 $tables
build crash-x86_64-debug-frame -fomit-frame-pointer $no_tables
build crash-x86_64-frame-pointer -fno-omit-frame-pointer -momit-leaf-frame-pointer $no_tables -g0
build crash-arm64 $arm64 $tables
build crash-arm64-signed $arm64 $tables -march=armv8.3-a -mbranch-protection=pac-ret
build crash-arm64-frame-pointer $arm64 -fno-omit-frame-pointer $no_tables -g0

for mode in threads signal null; do crash crash-x86_64 $mode; done
for mode in threads null; do crash crash-arm64 $mode; done
for program in crash-x86_64-debug-frame crash-x86_64-frame-pointer crash-arm64-frame-pointer; do
  crash $program plain
done
# gdb 13 hangs on qemu's signal frame, and lacks a note that it needs for signed return addresses.
crash crash-arm64 signal no-gdb
crash crash-arm64-signed plain no-gdb
