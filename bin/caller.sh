# Notes what Deno and this shell are about to change, for the commands that start other programs.
# lib/host/caller.ts reads the note.
case "$1 $2" in
"record "* | "bpf trace" | "run "* | "eval "* | "test "* | "repl "* | " " | -p* | --pid* | --kernel*)
  OBJSCOPE_CALLER=$(
    exec 2>/dev/null
    while read -r field mask && [ "$field" != SigIgn: ]; do :; done <"/proc/$$/status"
    environment=$(PATH=$PATH:/usr/bin:/bin && base64 -w0 "/proc/$$/environ")
    # Linux takes no variable over 128 KiB.
    [ ${#environment} -lt 130000 ] || environment=
    echo "$(ulimit -Sn) ${mask:-0} $environment"
  )
  export OBJSCOPE_CALLER
  ;;
esac
