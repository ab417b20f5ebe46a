#!/bin/sh
# objscope: this script, then an archive of Deno, then one of the program. Each is unpacked once.
#@cache.sh

# Whether the folder $1 still has the files $2 as they were unpacked. A cache cleaner deletes or empties files,
# and keeps the folders. This starts no program, since it runs every time.
is_whole() {
  [ -f "$cache/$1/.unpacked" ] || return
  for file in $2; do
    [ -s "$cache/$1/$file" ] && [ ! "$cache/$1/$file" -nt "$cache/$1/.unpacked" ] || return
  done
}

# Unpacks the folder $1, which is $4 bytes at byte $3. The rename makes two first runs at once safe.
unpack() (
  PATH=$PATH:/usr/bin:/bin
  staging=$(mktemp -d "$cache/unpacking.XXXXXX") || exit
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 1' HUP INT TERM
  tail -c "+$3" "$0" 2>/dev/null | head -c "$4" | tar -xzmof - -C "$staging" && echo >"$staging/$1/.unpacked" &&
    ! is_whole "$1" "$2" && replace_cached "$1"
  is_whole "$1" "$2" && exit
  echo "objscope: cannot unpack into $cache: is the disk full, or $0 cut short?" >&2
  exit 1
) </dev/null

#@arguments.sh
#@caller.sh

find_cache
is_whole @RUNTIME@ deno || unpack @RUNTIME@ deno @RUNTIME_RANGE@ || exit
is_whole @PROGRAM@ "@FILES@" || unpack @PROGRAM@ "@FILES@" @PROGRAM_RANGE@ || exit

# V8's code cache holds only what was compiled at load, so all of a module is. Code that was compiled under other
# flags is thrown away, hence a cache for each set. Users' scripts and programs must not inherit that. The benchmark
# stands this build in for the one from `deno compile`, which has no code cache, by setting OBJSCOPE_AS_RELEASE.
if [ -z "${OBJSCOPE_CALLER-}${OBJSCOPE_AS_RELEASE-}" ]; then
  export DENO_DIR="$cache/@PROGRAM@/cache$v8_flags"
  v8_flags=--no-lazy,--no-enable-lazy-source-positions,$v8_flags
fi

export DENO_NO_UPDATE_CHECK=1
exec "$cache/@RUNTIME@/deno" run --allow-all --quiet --no-config --no-lock "--v8-flags=$v8_flags" \
  ${OBJSCOPE_AS_RELEASE:+--no-code-cache} --import-map "$cache/@PROGRAM@/imports.json" "$cache/@PROGRAM@/main.js" "$@"
