#!/bin/sh
# Builds the fixtures, and records llvm-symbolizer's frames for every byte of their code in NAME.frames.
# Needs gcc, g++, gcc-multilib, clang-19, lld-19, llvm-19, dwz and binutils.
set -eu
cd "$(dirname "$0")"
rm -rf built && mkdir built && cp main.c other.c shapes.cc steps.h built && cd built

common="-O2 -g -ffile-prefix-map=$PWD=/src -fno-asynchronous-unwind-tables -fno-stack-protector"
link="-nostdlib -static -Wl,--build-id,-z,noseparate-code,-z,max-page-size=4096"
gcc="gcc $common $link"
clang="clang-19 $common $link -fuse-ld=lld"
units="main.c other.c"

# record NAME [FILE]: llvm-symbolizer reads FILE, which has the same code, where it cannot read NAME.
record() {
  readelf -SW "${2:-$1}" | sed -n 's/.* \.text  *PROGBITS  *\([0-9a-f]*\) [0-9a-f]* \([0-9a-f]*\) .*/\1 \2/p' | {
    read -r start size
    for offset in $(seq 0 $((0x$size - 1))); do printf '0x%s%08x\n' "${start%????????}" $((0x${start#"${start%????????}"} + offset)); done
  } | llvm-symbolizer-19 --no-demangle --addresses --pretty-print -e "${2:-$1}" |
    awk 'BEGIN { RS = ""; FS = "\n"; OFS = "" } { $1 = $1; frames = $0; sub(/^[^ ]* /, "", frames) }
      frames != last { print; last = frames }' >"$1.frames"
}
build() { name=$1 && shift && "$@" -o "$name" && record "$name"; }

for version in 2 3 4 5; do build gcc-$version $gcc -gdwarf-$version $units; done
build gcc-64 $gcc -gdwarf64 $units
build gcc-i386 $gcc -m32 -fno-pic -gdwarf-4 $units
build gcc-zlib $gcc -gz=zlib $units
build gcc-lto $gcc -flto $units
build gcc-cxx $gcc -fno-exceptions shapes.cc
build gcc-types $gcc -fno-exceptions -fdebug-types-section shapes.cc
build clang-4 $clang -gdwarf-4 -ffunction-sections $units
build clang-5 $clang -ffunction-sections $units
build clang-64 $clang -gdwarf64 -ffunction-sections $units
build clang-lto $clang -flto $units
build clang-cxx $clang -fno-exceptions shapes.cc
build clang-zstd $clang -Wl,--compress-debug-sections=zstd $units
build clang-arm $clang --target=thumbv7-linux-gnueabi -Wl,--unresolved-symbols=ignore-all $units
build clang-powerpc $clang --target=powerpc-linux-gnu -gdwarf-4 $units
build clang-s390x $clang --target=s390x-linux-gnu $units
build clang-aarch64-be $clang --target=aarch64_be-linux-gnu $units
build clang-high $clang --target=sparcv9-linux-gnu -Wl,--image-base=0xc000000000000000 $units

# Each linker leaves its own mark on dropped code. The expected frames are those of a build without any.
dropping="-fpie -pie -nostdlib -ffunction-sections -Wl,--gc-sections"
for kind in bfd-4 bfd-5 gold-5 lld-4; do
  compile="gcc $common $dropping -B/usr/lib/llvm-19/bin -fuse-ld=${kind%-*} -gdwarf-${kind#*-} $units"
  $compile -DWITH_DROPPED -o "dropped-$kind"
  $compile -o whole
  record "dropped-$kind" whole
done

# Firmware: .text is at 0, and starts with a table that is no function.
printf '.section .text.unlikely.a,"axR"\n.skip 64\n' >vectors.s
as --noexecstack vectors.s -o vectors.o
compile="gcc $common -nostdlib -static -ffunction-sections -Wl,--gc-sections,-Ttext=0,--build-id=none vectors.o $units"
$compile -DWITH_DROPPED -o dropped-firmware
$compile -o whole
record dropped-firmware whole
rm vectors.*

# split NAME COMPILER...: the skeletons name NAME-main.dwo and NAME-other.dwo.
split() {
  name=$1 && shift
  for unit in main other; do "$@" -w -gsplit-dwarf -c $unit.c -o "$name-$unit.o"; done
  "$@" "$name-main.o" "$name-other.o" -o "$name"
  "$@" $units -o whole
  record "$name" whole
}
split split-gcc-4 $gcc -gdwarf-4
split split-gcc-5 $gcc
split split-clang-5 $clang -ffunction-sections
split package-4 $gcc -gdwarf-4
dwp -o package-4.dwp package-4-*.dwo
split package-5 $clang -ffunction-sections
llvm-dwp-19 -o package-5.dwp package-5-*.dwo
rm package-*.dwo ./*.o

# dwz moves the inline functions' names to a file that two programs share.
for name in dwz dwz-5; do
  $gcc $units -o $name
  record $name
  $gcc -O1 $units -o whole
  dwz $([ $name = dwz-5 ] && echo --dwarf-5) -m $name.shared -M $name.shared $name whole
done

# Relocatable objects. RISC-V and LoongArch relocate the distances in line programs too.
gcc $common -fno-reorder-blocks-and-partition -nostdlib -r $units -o module.ko
for target in i386 mips64 riscv64 loongarch64 bpfel; do
  clang-19 $common --target=$target -c other.c -o object-$target.o
  case $target in
  riscv64) ld.lld-19 -e 0 -Ttext=0 --no-relax --defsym=sink=0 object-$target.o -o whole && record object-$target.o whole ;;
  *) record object-$target.o ;;
  esac
done
rm whole ./*.c ./*.cc ./*.h
chmod a-x ./*
