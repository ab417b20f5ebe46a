# Sourced by the launchers, with $root set. Sets $deno to the pinned Deno, installing the packages if need be.

export DENO_NO_UPDATE_CHECK=1

fail() {
  echo "objscope: $1" >&2
  exit 1
}

# npm and Deno lay node_modules out differently, and npm may put our packages beside us.
find_deno() {
  for deno in "$root"/node_modules/@deno/*/deno "$root"/node_modules/.deno/@deno+*/node_modules/@deno/*/deno \
    "${root%/node_modules/*}"/node_modules/@deno/*/deno; do
    [ -x "$deno" ] && [ -s "$deno" ] && return
  done
  return 1
}

# A node_modules that the user installed has no copy of the lock file, and is left alone.
is_outdated() {
  installed=$root/node_modules/.objscope-lock.json
  [ -f "$installed" ] && [ "$root/package-lock.json" -nt "$installed" ] &&
    ! cmp -s "$root/package-lock.json" "$installed"
}

# Installs aside and renames, so that a second launcher, or one after a kill, never meets half of it.
install_packages() (
  staging=$(mktemp -d "$root/.install.XXXXXX") || fail "cannot install packages: $root is not writable"
  trap 'rm -rf "$staging"' EXIT
  trap 'exit 1' HUP INT TERM
  cd "$staging" && cp "$root/package.json" "$root/package-lock.json" "$root/.npmrc" . || exit
  echo "objscope: installing packages into $root/node_modules (once)" >&2
  if command -v npm >/dev/null; then
    npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error
  elif command -v deno >/dev/null; then
    echo '{ "nodeModulesDir": "manual", "lock": false }' >deno.json && deno install --quiet
  else
    fail "cannot install packages: neither npm nor deno is on PATH"
  fi || fail "cannot install packages: see the messages above"
  cp package-lock.json node_modules/.objscope-lock.json
  if [ -e "$root/node_modules" ] && { ! find_deno || is_outdated; }; then mv "$root/node_modules" old; fi
  # This fails if another launcher finished first, which is as good.
  mv node_modules "$root/" 2>/dev/null || true
) </dev/null >&2

if ! find_deno || is_outdated; then
  case $root in */node_modules/*) fail "Deno is missing: reinstall objscope without --omit=optional" ;; esac
  install_packages || exit
  find_deno || fail "npm has no Deno for this system: it needs macOS or Linux with glibc, on x86-64 or arm64"
fi
