#!/bin/sh
# How kept-version-1.data was made, as root. Do not make it again: it stands for the recordings whose own section
# holds a content id and a perf map, and every later version must open it.
set -eu
cd "$(dirname "$0")"
gcc -O1 -Wl,--build-id=none,-z,noseparate-code jit.c -o root/opt/jit
unshare --mount --uts sh -ec 'hostname example && mount --bind root/opt /opt &&
  ../../bin/objscope record -N -F 999 -e cpu-clock:u -o kept-version-1.data -- /opt/jit kept_function >pid'
rm "/tmp/perf-$(cat pid).map" pid
chmod 644 kept-version-1.data
