#!/bin/sh
# How the recordings of waits.c were made, in a virtual machine: build_wall.sh VMLINUZ. Each .txt is what the program
# said of its own threads. Do not make wall-version-1.data again: it stands for what users have stored.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
gcc -O0 -pthread waits.c -o "$work/waits"
../../bin/deno run -A ../../tests/vm/run.ts --kernel "$1" --objscope ../../dist/objscope --program /usr/bin/perf \
  --program "$work/waits" '
  objscope record --wall -N -F 99 -o wall-version-1.data -- waits >wall-version-1.txt
  perf record -q -a -N -B --no-bpf-event -e sched:sched_switch,sched:sched_waking -o all-switches.data -- waits >all-switches.txt
  chmod 644 *.data; tar c *.data *.txt' | tar x
rm -r "$work"
