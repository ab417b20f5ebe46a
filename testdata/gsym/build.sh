#!/bin/bash
# Converts the DWARF of testdata/dso/app.debug, for the fuzzer.
set -eu
cd "$(dirname "$0")"
llvm-gsymutil-19 --quiet --convert ../dso/app.debug -o app.gsym
