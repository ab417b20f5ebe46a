import { LIMITS } from "../bytes/limits.ts";
import { printable } from "../bytes/text.ts";
import { onFile } from "../host/file.ts";
import { demangle } from "../demangle/mod.ts";
import { defineCommand } from "./cli/command.ts";
import { flush, flushIfFull, print, stdout } from "./cli/output.ts";

const WORD = /[\w$.]+/g;
/** One character for each byte, so that a match's index is a place in the input. */
const singleBytes = new TextDecoder("latin1");

/** Replaces each word. All other bytes pass through as they are, whatever their encoding or line ends. */
function filterInput(rename: (word: string) => string): void {
  const buffer = new Uint8Array(2 * LIMITS.demangledLength);
  for (let held = 0, isLast = false; !isLast;) {
    const count = onFile("standard input", () => Deno.stdin.readSync(buffer.subarray(held))) ?? 0;
    const length = held + count;
    isLast = count === 0;
    let copied = 0;
    held = 0;
    for (const { 0: word, index } of singleBytes.decode(buffer.subarray(0, length)).matchAll(WORD)) {
      // The rest of this word may be still to come.
      if (!isLast && index + word.length === length && word.length <= LIMITS.demangledLength) {
        held = word.length;
        break;
      }
      const text = rename(word);
      if (text === word) continue;
      stdout.bytes(buffer.subarray(copied, index));
      stdout.text(printable(text));
      flushIfFull();
      copied = index + word.length;
    }
    stdout.bytes(buffer.subarray(copied, length - held));
    buffer.copyWithin(0, length - held, length);
    flush();
  }
}

export const command = defineCommand({
  summary: "Demangle C++ and Rust names, as c++filt does",
  details: "Without a NAME, copies standard input and replaces each mangled name in it.",
  operands: ["[NAME...]"],
  flags: {
    noVerbose: { help: "Spell names as nm -C does: std::string, and no Rust hashes", short: "i" },
    extended: {
      help: "The same, and also read the C++20 forms that binutils 2.40 leaves mangled",
      short: "x",
    },
    noParams: { help: "Leave out return types and parameters", short: "p" },
    types: { help: "Read types too, as typeid gives them", short: "t" },
    stripUnderscore: { help: "Expect the extra leading underscore of macOS" },
  },
  examples: ["objscope demangle _ZNSt6vectorIiSaIiEE9push_backERKi", "objscope demangle < linker.log"],
  run(flags, names) {
    const like = flags.extended ? undefined : flags.noVerbose ? "nm" : "c++filt";
    const options = { like, nameOnly: flags.noParams, types: flags.types } as const;
    const rename = (word: string) => {
      // Assemblers write $ before an immediate operand.
      const name = word.slice(word[0] === "$" || (flags.stripUnderscore && word[0] === "_") ? 1 : 0);
      const text = demangle(name, options);
      return text === name ? word : text;
    };
    if (names.length === 0) return filterInput(rename);
    for (const name of names) print(`${printable(rename(name))}\n`);
  },
});
