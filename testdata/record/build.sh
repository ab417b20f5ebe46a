#!/bin/sh
# How first-release.data was made, as root. Do not make it again: it stands for what users have stored, and
# every later version must open it. first-release.txt is what perf reads in it.
set -eu
cd "$(dirname "$0")"
mkdir -p root/opt
gcc -O0 -static -nostdlib -fno-omit-frame-pointer -Wl,--build-id,-z,noseparate-code tiny.c -o root/opt/tiny
unshare --mount --uts sh -ec 'hostname example && mount --bind root/opt /opt &&
  ../../bin/objscope record -N -g -F 999 -e cpu-clock:u -o first-release.data -- /opt/tiny'
chmod 644 first-release.data
perf script -i first-release.data --symfs root -G -F sym,ip | awk '{ print $2 }' | sort | uniq -c >first-release.txt
