#!/bin/sh
# Records what needs Linux 6.19 and perf 6.19 or later (these are of perf 7.2), and saves perf's own answers.
# Run it as root after build.sh. PERF names that perf, which must not lie under /opt.
set -eu
cd "$(dirname "$0")"
[ "${1:-}" = inside ] || exec unshare --mount --uts sh ./build_recent.sh inside

hostname example
mount --bind root/opt /opt
record() {
  name=$1 fields=$2
  shift 2
  ${PERF:-perf} record -q -N --no-bpf-event -F 700 -o - "$@" -- /opt/work 12000000 /opt/plugin.so >"$name.data"
  ${PERF:-perf} script -i "$name.data" --no-inline -F "$fields" --ns >"$name.txt"
}
record deferred comm,pid,tid,time,event,ip,sym,dso -e cpu-clock:u --call-graph fp,defer
record inherited event,period -e '{cpu-clock,task-clock}:Su'
