#!/bin/sh
# Rebuilds these fixtures and the answers that binutils gives for them.
# Needs gcc, clang-19, lld-19, llvm-19 and binutils-multiarch.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C
gcc -O2 -g -ffile-prefix-map="$PWD"=. -fcf-protection -Wl,-z,ibtplt,-z,noseparate-code hello.c -o hello
llvm-objcopy-19 --compress-debug-sections=zlib hello hello-zlib
llvm-objcopy-19 --compress-debug-sections=zstd hello hello-zstd
objcopy --compress-debug-sections=zlib-gnu hello hello-zdebug
llvm-objcopy-19 --strip-sections hello hello-no-sections

library() {
  name=$1 target=$2
  shift 2
  clang-19 --target="$target" -O1 -fPIC -shared -nostdlib -fuse-ld=lld-19 -Wl,--version-script=library.map \
    -Wl,-soname,liblibrary.so,--build-id,-z,max-page-size=4096 "$@" library.c -o "library-$name.so"
}
library i386 i386-linux-gnu -Wl,-z,pack-relative-relocs
library arm armv7-linux-gnueabihf -mthumb
library arm64 aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt,-z,pack-relative-relocs
library riscv64 riscv64-linux-gnu
library s390x s390x-linux-gnu -Wl,--hash-style=gnu
library mips mips-linux-gnu
library freebsd x86_64-freebsd14
clang-19 --target=mips64el-linux-gnuabi64 -O1 -c library.c -o library-mips64el.o

cc='clang-19 -nostdlib -static -fuse-ld=lld-19'
$cc -Wl,--package-metadata='{"type":"deb"}',--build-id=0x0123456789abcdef notes.s -o notes
sed "s/\\\\033/$(printf '\033')/" shapes.s | $cc -x assembler - -Wl,-Ttext=0x1000,-e,sized -o shapes

for file in hello library-*.so library-*.o notes; do
  readelf -W -h -S -l -d -r -s -n "$file" >"$file.readelf"
done
