# Sets $cache to a folder that only this user can write to. We run programs from it, so under sudo with the
# caller's HOME, or with no HOME that can be written, it is one in /tmp.
find_cache() {
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/objscope
  [ -O "$cache" ] && return
  [ -O "${XDG_CACHE_HOME:-$HOME}" ] || [ ! -e "${XDG_CACHE_HOME:-/}" ] &&
    (PATH=$PATH:/usr/bin:/bin && umask 077 && mkdir -p "$cache") 2>/dev/null && [ -O "$cache" ] && return
  cache=${TMPDIR:-/tmp}/objscope-$(PATH=$PATH:/usr/bin:/bin && id -u)
  (PATH=$PATH:/usr/bin:/bin && umask 077 && mkdir -p "$cache") && [ -O "$cache" ] && [ ! -L "$cache" ] && return
  echo "objscope: $cache is not a folder of yours: set XDG_CACHE_HOME to one" >&2
  exit 1
}

# Renames the folder $staging/$1 into the cache. A damaged folder of that name moves to $staging.
replace_cached() {
  [ ! -e "$cache/$1" ] || mv "$cache/$1" "$staging/damaged"
  mv "$staging/$1" "$cache/"
} 2>/dev/null
