#!/bin/bash
# Usage: build.sh GO... Builds calls.go with each Go command, and saves what that release's runtime and its
# addr2line say. The code is then zeroed, which the tables do not need, so that the file compresses well.
set -eu
cd "$(dirname "$0")"
for go in "$@"; do
  name=calls-$("$go" env GOVERSION | cut -d. -f1,2)
  CGO_ENABLED=0 "$go" build -trimpath -ldflags='-s -w' -o "$name" calls.go
  "./$name" 2>"$name.callers"
  "./$name" panic 2>&1 | sed -n '/^panic/,$p' >"$name.panic"
  read -r address offset size < <(readelf -SW "$name" | sed -n 's/.* \.text *PROGBITS *//p' | cut -d' ' -f1-3)
  seq $((0x$address)) 2003 $((0x$address + 0x$size - 64)) | xargs printf '%x\n' >addresses
  "$go" tool addr2line "$name" <addresses | paste -d' ' addresses - - >"$name.addr2line"
  dd if=/dev/zero of="$name" oflag=seek_bytes seek=$((0x$offset)) bs=$((0x$size)) count=1 conv=notrunc status=none
  chmod -x "$name"
  xz -f9e "$name"
  rm addresses
done
