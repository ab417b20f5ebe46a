#!/bin/sh
# Builds the fuzzer's seeds. The tests compile the sources themselves.
set -eu
cd "$(dirname "$0")"
flags="-g -O2 -shared -fPIC -nostdlib -fdebug-prefix-map=$PWD=. -Wl,-z,noseparate-code,-z,max-page-size=256,-z,norelro"
gcc $flags library.c -o library.so
g++ $flags classes.cc -o classes.so
