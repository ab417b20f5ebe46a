# Sanitizers and perf start these two by name, so a link of that name is that command.
case ${0##*/} in
*addr2line*) set -- addr2line "$@" ;;
*llvm-symbolizer*) set -- llvm-symbolizer "$@" ;;
esac

# V8's flags cannot be set once it runs.
v8_flags=
case "$1 $2" in
# These runs are too short to repay V8's top-tier compiler.
"symbols "* | "bpf list" | "bpf needs" | "bpf cfg") v8_flags=--no-turbofan ;;
# Nor do these repay its helper threads, or the compiling of functions that are only warm.
"bpf -d" | "bpf disasm" | "bpf check" | "btf "*)
  v8_flags=--no-turbofan,--single-threaded,--invocation-count-for-maglev=700,--no-maglev-loop-peeling,--min-semi-space-size=4 ;;
# With DWARF these repay neither, and their large buffers need not set off its collector.
"symbolize "* | "addr2line "* | "llvm-symbolizer "*)
  case " $* " in
  *" --symbols-only "*) v8_flags=--no-osr-from-maglev,--invocation-count-for-turbofan=200000 ;;
  *) v8_flags=--no-turbofan,--single-threaded,--initial-old-space-size=256 ;;
  esac ;;
# Only its hottest loops repay the top tier, and not unrolled. pprof's garbage would grow the young heap.
"report "*)
  v8_flags=--no-osr-from-maglev,--invocation-count-for-turbofan=30000,--max-semi-space-size=8
  v8_flags=$v8_flags,--no-turbo-loop-peeling,--no-turboshaft-loop-unrolling ;;
esac
