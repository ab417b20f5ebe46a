import { decodeText } from "../bytes/text.ts";
import type { Dso } from "../dso/mod.ts";
import { codeLines, decodedLines } from "../render/locations/decoded.ts";
import { openDecoder } from "../space/mod.ts";
import { defineCommand } from "./cli/command.ts";
import { inputChunks } from "./cli/input.ts";
import { flushIfFull, print, printJsonLine, stdout, tellWarnings } from "./cli/output.ts";
import { fetchMissing, searchOptions } from "./cli/search_flags.ts";
import { SYNTAX_FLAG } from "./cli/source_flags.ts";
import { openTargetIfGiven, TARGET_FLAGS } from "./cli/target.ts";

const NEWLINE = 10;
const RETURN = 13;

/** Each line with its end, as bytes, so that it passes through exactly as it came. */
function* rawLines(chunk: Uint8Array): Generator<Uint8Array> {
  // Text whose lines end in a bare CR arrives as one line.
  const isOneLine = chunk.indexOf(NEWLINE) === chunk.length - 1;
  const end = isOneLine && /\r[^\r\n]/.test(decodeText(chunk.subarray(1))) ? RETURN : NEWLINE;
  for (let start = 0; start < chunk.length;) {
    yield chunk.subarray(start, start = chunk.indexOf(end, start) + 1 || chunk.length);
  }
}

// A kernel's frames are relative to symbols, so where it was loaded does not matter.
const { slide: _slide, module: _module, guest: _guest, ...FLAGS } = TARGET_FLAGS;

export const command = defineCommand({
  summary:
    "Add function, source line and inlined calls to the frames of an oops, backtrace or sanitizer report",
  operands: ["[FILE]"],
  details:
    "Text passes through unchanged, from standard input if there is no FILE. It knows kernel oopses and " +
    "warnings, glibc's backtrace_symbols, sanitizer reports, Go panics, Android tombstones and path+0xoffset. An oops's Code: line is disassembled. With no " +
    "target, binaries are found by the paths, build ids and kernel release in the text.",
  flags: {
    ...FLAGS,
    returnAddresses: { help: "Take a bare path+0xoffset for a return address" },
    json: { help: "Print a line of JSON for each frame, instead of the text" },
    code: { help: "With --json: also print a line for the instructions of each Code: line" },
    ...SYNTAX_FLAG,
  },
  examples: ["objscope decode -e vmlinux oops.txt", "objscope decode --root ./sysroot < asan.log"],
  async run(flags, [path]) {
    const isKernel = [flags.exe, flags.pid, flags.core].every((flag) => flag === undefined);
    const target = isKernel
      ? undefined
      : await openTargetIfGiven({ ...flags, slide: undefined, module: [], guest: false });
    const decoder = openDecoder({ ...searchOptions(flags), target, returnAddresses: flags.returnAddresses });
    const fetched = new WeakSet<Dso>();
    let [line, told] = [0, 0];
    for await (const chunk of inputChunks({ path: path === "-" ? undefined : path })) {
      for (const bytes of rawLines(chunk)) {
        line++;
        const text = decodeText(bytes);
        for (const dso of flags.debuginfod ? decoder.dsosIn(text) : []) {
          if (!fetched.has(dso)) await fetchMissing([dso]);
          fetched.add(dso);
        }
        const frames = decoder.decode(text);
        const code = flags.json && !flags.code ? null : decoder.decodeCode(text, flags);
        if (flags.json) {
          [...frames, ...code ? [code] : []].forEach((each) => printJsonLine({ line, ...each }));
        } else {
          stdout.bytes(bytes);
          for (const added of [...frames.flatMap(decodedLines), ...code ? codeLines(code) : []]) {
            print(added + (/\r\n?$/.exec(text)?.[0] ?? "\n"));
          }
          flushIfFull();
        }
        if (told < decoder.warnings.length) tellWarnings(decoder.warnings.slice(told));
        told = decoder.warnings.length;
      }
    }
    const count = decoder.undecodedLines;
    if (count === 0) return;
    const lines = count === 1
      ? "1 line looks like a frame and was"
      : `${count} lines look like frames and were`;
    tellWarnings([`${lines} not decoded${target ? "" : ": if the report names no binary, give it with -e"}`]);
  },
});
