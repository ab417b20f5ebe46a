#!/bin/sh
# Builds the small files that need no compiler to test with. Other tests build these sources themselves.
set -eu
cd "$(dirname "$0")"
mkdir -p bin
gcc -g -O1 -fdebug-prefix-map="$PWD"=/src -pthread -fuse-ld=bfd -Wl,-z,noseparate-code -o bin/plain plain.c library.c
# Only the types of these two are used.
g++ -g -O1 -std=c++17 -fdebug-prefix-map="$PWD"=/src -fno-var-tracking -o bin/classes.debug classes.cc
rustc -g -O --remap-path-prefix "$PWD"=/src --emit obj -o bin/kinds.o kinds.rs
ld --unresolved-symbols=ignore-all -e main -o bin/kinds.debug bin/kinds.o
rm bin/kinds.o
for file in bin/classes.debug bin/kinds.debug; do
  objcopy --only-keep-debug --compress-debug-sections --remove-section '.debug_loc*' --remove-section '.debug_pub*' "$file"
done
