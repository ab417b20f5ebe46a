#!/bin/sh
# Needs Go. The profile names the program, so that runs from a fixed path.
set -eu
cd "$(dirname "$0")"
go build -trimpath -o /tmp/heap heap.go
/tmp/heap >heap.pprof
go tool pprof -top -unit=B -sample_index=alloc_space -focus='main.(few|many)$' heap.pprof >top.txt
rm /tmp/heap
