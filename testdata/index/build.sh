#!/bin/sh
# version-1.index is the index of ../dwarf/built/gcc-cxx, whose expected frames come from llvm-symbolizer.
# A sample shows that stored indexes still open, so it is never rebuilt. This adds one for a new version.
set -eu
cd "$(dirname "$0")/../dwarf/built"
[ ! -e "../../index/version-$1.index" ]
../../../bin/objscope index gcc-cxx -o "../../index/version-$1.index"
