#!/bin/sh
# objscope: this script, then an archive of Deno, then one of the program. Each is unpacked once.
#@cache.sh

# Unpacks the folder $1, which is $3 bytes at byte $2. The rename makes two first runs at once safe.
unpack() (
  PATH=$PATH:/usr/bin:/bin
  staging=$(mktemp -d "$cache/unpacking.XXXXXX") || exit
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 1' HUP INT TERM
  tail -c "+$2" "$0" 2>/dev/null | head -c "$3" | tar -xzof - -C "$staging" && mv "$staging/$1" "$cache/" 2>/dev/null
  [ -d "$cache/$1" ] && exit
  echo "objscope: cannot unpack into $cache: is the disk full, or $0 cut short?" >&2
  exit 1
) </dev/null

find_cache
[ -d "$cache/@RUNTIME@" ] || unpack @RUNTIME@ @RUNTIME_RANGE@ || exit
[ -d "$cache/@PROGRAM@" ] || unpack @PROGRAM@ @PROGRAM_RANGE@ || exit

#@arguments.sh

# A command starts sooner from a bundle that holds only what it uses.
entry=main
case "$1 $2" in
#@routes
esac

# V8's code cache holds only what was compiled at load, so all of a command is. Code that was compiled under
# other flags is thrown away, hence a cache for each. The programs that we start must not inherit that.
case $entry in
main | commands/record | commands/bpf-trace) ;;
*)
  v8_flags=--no-lazy,--no-enable-lazy-source-positions${v8_flags:+,$v8_flags}
  export DENO_DIR="$cache/@PROGRAM@/$entry.cache"
  ;;
esac

export DENO_NO_UPDATE_CHECK=1
exec "$cache/@RUNTIME@/deno" run --allow-all --quiet --no-config --no-lock ${v8_flags:+"--v8-flags=$v8_flags"} \
  --import-map "$cache/@PROGRAM@/imports.json" "$cache/@PROGRAM@/$entry.js" "$@"
