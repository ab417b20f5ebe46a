#!/bin/sh
# Writes names.tsv: each mangled name, then what GNU c++filt and c++filt -i (nm's spelling) make of it.
set -e
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
g++ -std=c++20 -w -c forms.cc -o "$work/gcc.o"
clang++-19 -std=c++20 -w -c forms.cc -o "$work/clang.o"
rustc -Awarnings --emit obj -C symbol-mangling-version=v0 forms.rs -o "$work/v0.o"
rustc -Awarnings --emit obj forms.rs -o "$work/legacy.o"
nm -j "$work"/*.o | grep '^_[ZR]' | LC_ALL=C sort -u >"$work/names"
xargs c++filt <"$work/names" >"$work/verbose"
xargs c++filt -i <"$work/names" | paste "$work/names" "$work/verbose" - >names.tsv
