#!/bin/sh
# Builds root/, records it with perf, and saves perf's own answers. Needs root, for a private /opt.
# Every run gives other samples. version-1.tar is never rebuilt: it stands for the packs that users keep.
set -eu
cd "$(dirname "$0")"
[ "${1:-}" = inside ] || exec unshare --mount --uts sh ./build.sh inside

mkdir -p root/opt
flags="-O2 -g -ffile-prefix-map=$PWD=. -Wl,--build-id -Wl,-z,noseparate-code"
gcc $flags -fno-omit-frame-pointer work.c -o root/opt/work
gcc $flags -fomit-frame-pointer work.c -o root/opt/work-nofp
gcc $flags -fno-omit-frame-pointer -shared -fPIC plugin.c -o root/opt/plugin.so

here=$PWD
hostname example
mount -t tmpfs none /opt
cp root/opt/* /opt
cd /opt
record() {
  name=$1 program=$2
  shift 2
  env -i HOME=/opt /usr/bin/perf record -q --no-bpf-event -F 1000 -o "$name" "$@" -- "/opt/$program" 12000000 /opt/plugin.so
  rm -rf "${here:?}/$name"
  cp -r "$name" "$here"
  chmod -R a+rX "$here/$name"
  HOME=/opt perf script -i "$name" --no-inline -F comm,pid,tid,time,event,ip,sym,dso --ns >"$here/${name%.data}.txt"
}
record frames.data work -e cpu-clock:u -g --buildid-mmap
record dwarf.data work-nofp -e cpu-clock:u --call-graph dwarf,1024 -z
record events.data work-nofp -e cpu-clock:u -e page-faults/period=4/u -g
record threads.data work -e cpu-clock:u -g --threads
record group.data work -e '{cpu-clock,page-faults}:Su'
