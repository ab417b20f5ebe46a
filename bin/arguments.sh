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
# Nor are these long enough to repay its helper threads, and their large buffers need not set off its collector.
"symbolize "* | "addr2line "* | "llvm-symbolizer "*)
  case " $* " in
  *" --symbols-only "*) v8_flags=--no-osr-from-maglev,--invocation-count-for-turbofan=200000 ;;
  *) v8_flags=--no-turbofan,--single-threaded,--initial-old-space-size=256 ;;
  esac ;;
esac
