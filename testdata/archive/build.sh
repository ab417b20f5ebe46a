#!/bin/bash
# Rebuilds the archives, and saves what GNU nm and ar say of them. Needs binutils, LLVM 19 and zip.
set -eu
cd "$(dirname "$0")"
export LC_ALL=C
rm -rf ./*.a ./*.zip objects
mkdir -p objects/other
compile() { gcc -c -g -O1 -fno-ident -fdebug-prefix-map="$PWD"=. "-DNAME=$1" member.c -o "objects/$2"; }
compile first short.o
compile second a_name_of_more_than_sixteen_bytes.o
compile third other/short.o
printf 'odd' >objects/notes.txt
members=(objects/short.o objects/notes.txt objects/a_name_of_more_than_sixteen_bytes.o objects/other/short.o)
ar qcsD gnu.a "${members[@]}"
llvm-ar-19 qcsD --format=bsd bsd.a "${members[@]}"
ar qcsDT thin.a "${members[@]}"
zip -qX -0 members.zip objects/short.o
zip -qX -9 members.zip objects/other/short.o
zip -qX -0 -fz wide.zip objects/short.o
for archive in gnu bsd thin; do nm "$archive.a" >"$archive.nm" 2>/dev/null; done
