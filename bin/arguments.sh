# Sanitizers and perf start these two by name, so a link of that name is that command.
case ${0##*/} in
*addr2line*) set -- addr2line "$@" ;;
*llvm-symbolizer*) set -- llvm-symbolizer "$@" ;;
esac

# The one set of V8 flags that `deno compile` builds in; scripts/compile.ts reads this line. Most runs are too
# short to repay the top-tier compiler, so it is kept for the hottest functions.
v8_flags=--no-osr-from-maglev,--invocation-count-for-turbofan=200000

# A command gets other flags only where they gain over 15%. The benchmark sets this variable to go without.
[ -n "${OBJSCOPE_AS_RELEASE-}" ] || case "$1 $2" in
# These repay neither that compiler nor V8's helper threads.
"btf "* | "bpf -d" | "bpf disasm") v8_flags=--no-turbofan,--single-threaded ;;
esac
