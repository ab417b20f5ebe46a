#!/bin/sh
# Tries a built executable as a user would, away from the checkout: smoke_test.sh EXECUTABLE
# It needs only the system's own tools, and testdata/examples beside this folder.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$1" "$scratch/objscope"
cp "$(dirname "$0")/../testdata/examples/bin/weak" "$(dirname "$0")/../testdata/examples/clock.bpf.o" "$scratch"
cd "$scratch"
chmod +x objscope
export HOME="$scratch" TERM=xterm NO_COLOR=1
unset XDG_CACHE_HOME XDG_STATE_HOME DENO_DIR

# expect NAME TEXT: the last step's output, in the file "out", holds TEXT.
expect() {
  grep -qF -- "$2" out && echo "ok: $1" && return
  echo "FAILED: $1: no \"$2\" in:" >&2
  cat out >&2
  exit 1
}

./objscope --version >other &
./objscope --version >out
wait $!
expect "two first runs at once" "$(cat other)"

./objscope --licenses >out
expect "the licence notices" "Capstone"

# Only the offline build has such a cache.
if [ -d .cache/objscope ]; then
  for damage in 'rm "$0"' ': >"$0"' 'echo cut >"$0"'; do
    # Some shells compare times to the second.
    sleep 1
    sh -c "$damage" .cache/objscope/program-*/modules.txt
    ./objscope elf weak >out
    expect "a cache repairs itself after $damage" "EM_X86_64"
  done
  rm .cache/objscope/deno-*/deno
fi

./objscope --help >out
expect "every command loads" "completions"
./objscope elf weak >out
expect "elf" "EM_X86_64"
ln -s objscope llvm-symbolizer
./llvm-symbolizer --version >out
expect "a link's name" "as llvm-symbolizer"
./objscope bpf -d clock.bpf.o >out
expect "bpf -d" "call bpf_ktime_get_ns#5"
./objscope disasm weak >out
expect "disasm" "ret"
./objscope eval 'disassemble(Uint8Array.of(0xc0, 3, 0x5f, 0xd6), { machine: "aarch64" })' >out
expect "the engine for other CPUs, from the library" "ret"

printf 'const size: number = dso.findSymbol("extra").size\nsize + 1000\nhelp(openElf)\n' | ./objscope repl weak >out
expect "piped prompt" "1048"
expect "help()" "function openElf("

echo 'export const twice = (n: number): number => 2 * n;' >twice.ts
cat >script.ts <<'END'
import { type Elf, openElf } from "objscope";
import { twice } from "./twice.ts";
const elf: Elf = openElf(Deno.args[0]);
if (import.meta.main) console.log(elf.machine, twice(21));
throw new Error("on line 5");
END
./objscope run script.ts weak >out 2>&1 || echo "status $?" >>out
expect "script" "EM_X86_64 42"
expect "script's error" "script.ts:5:"
expect "script's status" "status 1"

./objscope init tools 2>/dev/null
./objscope run tools/main.ts weak >out
expect "init" "table"
BINARY=weak ./objscope test tools >out
expect "init's test" "1 passed, 0 failed"
echo 'import test from "node:test"; test("fails", () => { throw new Error("no") });' >failing_test.ts
./objscope test failing_test.ts >out || echo "status $?" >>out
expect "a failing test" "status 1"

# Each form of import, which every build must resolve alike.
mkdir -p node_modules/modern node_modules/@old/style/node_modules/inner
echo '{ "type": "module", "exports": { ".": { "import": "./main.js" }, "./part": "./part.js" } }' >node_modules/modern/package.json
echo 'import { old } from "@old/style"; export const modern = await Promise.resolve("modern+" + old);' >node_modules/modern/main.js
echo 'export default "part";' >node_modules/modern/part.js
echo '{ "main": "index.js" }' >node_modules/@old/style/package.json
echo 'exports.old = "old+" + require("inner");' >node_modules/@old/style/index.js
echo 'module.exports = "inner";' >node_modules/@old/style/node_modules/inner/index.js
echo '{ "answer": 42 }' >data.json
cat >imports.ts <<'END'
import { sep } from "node:path";
import { modern } from "modern";
import part from "npm:modern@1/part";
import whole from "@old/style";
import data from "./data.json" with { type: "json" };
import { twice } from "./twice.ts";
const { hex } = await import("objscope");
console.log(sep, modern, part, whole.old, data.answer, hex(twice(8)));
await import("jsr:@std/path");
END
./objscope run imports.ts >out 2>&1 || true
expect "a script's imports" "/ modern+old+inner part old+inner 42 0x10"
expect "an import that would be fetched" "nothing is fetched"
printf 'import { modern } from "modern"\nmodern\n' | ./objscope >out
expect "a package at the prompt" "modern+old+inner"

await() {
  tries=0
  until grep -qF -- "$1" out || [ $((tries += 1)) -gt 300 ]; do sleep 0.1; done
}
at_terminal() {
  if [ "$(uname)" = Linux ]; then script -qec "exec ./objscope" /dev/null; else script -q /dev/null ./objscope; fi
}
: >out
{
  await "> "
  printf 'let kept = 6 * 7; console.log("loop" + "ing"); while (true) {}\r'
  await "looping"
  printf '\003'
  await "Interrupted"
  printf 'kept + 100\r'
  await "142"
  printf '.exit\r'
} | at_terminal >>out
expect "Ctrl-C at a terminal" "142"
