#!/bin/sh
# Rebuilds these fixtures. Needs clang-19, lld-19, llvm-19, gzip, xz and zstd.
set -eu
cd "$(dirname "$0")"
cc='clang-19 -O1 -g -fdebug-compilation-dir=. -nostdlib -fuse-ld=lld-19'
objcopy=llvm-objcopy-19
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# NAME is stripped and links to app.debug; NAME.debug is its debug file.
split() {
  $cc -fPIC -shared -DVERSION="$2" -Wl,--build-id="$3" app.c -o "$scratch/full"
  $objcopy --only-keep-debug "$scratch/full" "$scratch/app.debug"
  $objcopy --strip-all --add-gnu-debuglink="$scratch/app.debug" "$scratch/full" "$1"
  cp "$scratch/app.debug" "$1.debug"
}
split app 3 0xaa11223344556677889900112233445566778899
llvm-nm-19 -S "$scratch/full" >app.nm
cp "$scratch/full" app-full
split stale 100003 0xbb11223344556677889900112233445566778899
split no-id 3 none
split no-id-stale 100003 none

$objcopy --strip-all --keep-symbol=hidden app.debug "$scratch/mini"
xz "$scratch/mini"
$objcopy --strip-all --add-section=.gnu_debugdata="$scratch/mini.xz" app-full app-mini

clang-19 -O1 -g -fdebug-compilation-dir=. -c module.c -o "$scratch/module.o"
ld.lld-19 -r --build-id=0xcc112233445566778899001122334455 "$scratch/module.o" -o demo-fs.ko.debug
$objcopy --strip-debug demo-fs.ko.debug demo-fs.ko
gzip -n <demo-fs.ko >demo-fs.ko.gz
xz --check=crc32 <demo-fs.ko >demo-fs.ko.xz
zstd -q <demo-fs.ko >demo-fs.ko.zst

$cc --target=aarch64_be-linux-gnu -static -Wl,-e,start_kernel,-Ttext=0xffff800008000000,-z,max-page-size=4096 \
  -Wl,--build-id=0xdd11223344556677889900112233445566778899 vmlinux.c -o vmlinux
