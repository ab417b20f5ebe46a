# Sanitizers and perf start these two by name, so a link of that name is that command.
case ${0##*/} in
*addr2line*) set -- addr2line "$@" ;;
*llvm-symbolizer*) set -- llvm-symbolizer "$@" ;;
esac

# V8's flags cannot be set once it runs.
v8_flags=
case "$1 $2" in
# These runs are too short to repay V8's top-tier compiler.
"symbols "* | "bpf -d" | "bpf disasm" | "bpf list" | "bpf needs" | "bpf cfg" | "bpf check" | "btf "*) v8_flags=--no-turbofan ;;
# These repay it only in their few hottest functions, and their large buffers need not set off the collector.
"symbolize "* | "addr2line "* | "llvm-symbolizer "*)
  v8_flags=--no-osr-from-maglev,--invocation-count-for-turbofan=200000,--initial-old-space-size=256 ;;
esac
