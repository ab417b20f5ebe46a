import assert from "node:assert/strict";
import { callFramesOf } from "../../../lib/dso/tables/call_frames.ts";
import { openElf } from "../../../lib/open/elf.ts";
import { testWith } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

const signed = (value) => value < 0 ? `${value}` : `+${value}`;

/** Each row that llvm-dwarfdump prints, with registers by number and every expression as "expr". */
function* peerRows(text, numberOf) {
  let bounds;
  for (const line of text.split("\n")) {
    const entry = / FDE cie=\w+ pc=(\w+)\.\.\.(\w+)/.exec(line);
    if (entry) bounds = { start: BigInt(`0x${entry[1]}`), end: BigInt(`0x${entry[2]}`) };
    const row = /^ {2}(0x\w+): CFA=(.*)/.exec(line);
    if (!row || BigInt(row[1]) >= bounds.end) continue;
    const [cfa, rules = ""] = row[2].replace(/DW_OP_[^\]:=]*?(?=\]|:|, \w+=|$)/g, "expr")
      .replace(/\b(?!CFA)([A-Z]+\d*|reg\d+)\b/g, numberOf).split(": ");
    // 34 is arm64's pseudo-register for signed return addresses.
    const kept = rules.split(", ").filter((rule) => parseInt(rule) < 96 && !/^34=|=same$/.test(rule));
    yield { address: BigInt(row[1]), bounds, text: [cfa.replace(/\+0$/, ""), ...kept].join(" ") };
  }
}

function rowText({ cfaRegister, cfaOffset, cfaExpression, rules }) {
  const cfa = cfaExpression ? "expr" : cfaRegister + (cfaOffset ? signed(cfaOffset) : "");
  const texts = rules.map(({ register, kind, value }) =>
    `${register}=` + {
      "undefined": "undefined",
      "saved": `[CFA${value ? signed(value) : ""}]`,
      "offset": `CFA${value ? signed(value) : ""}`,
      "register": value,
      "saved-expression": "[expr]",
      "expression": "expr",
    }[kind]
  );
  return [cfa, ...texts].join(" ");
}

const X86_64 = "RAX RDX RCX RBX RSI RDI RBP RSP R8 R9 R10 R11 R12 R13 R14 R15 RIP".split(" ");
const I386 = "EAX ECX EDX EBX ESP EBP ESI EDI EIP".split(" ");
const LIBRARIES = {
  "/lib/x86_64-linux-gnu/libc.so.6": (name) => X86_64.indexOf(name),
  "/usr/lib32/libm.so.6": (name) => I386.indexOf(name),
  "/usr/aarch64-linux-gnu/lib/libm.so.6": (name) =>
    name === "WSP" ? 31 : Number(/\d+/.exec(name)) + (name[0] === "B" ? 64 : 0),
};

for (const [path, numberOf] of Object.entries(LIBRARIES)) {
  testWith([path, "llvm-dwarfdump-19"], `the unwind rows of ${path} equal llvm-dwarfdump's`, async () => {
    const warnings = [];
    const frames = callFramesOf(openElf(path), ".eh_frame", warnings);
    const rows = [...peerRows(await output(["llvm-dwarfdump-19", "--eh-frame", path]), numberOf)];
    assert(rows.length > 3000);
    for (const [index, { address, bounds, text }] of rows.entries()) {
      if (rows[index + 1]?.address === address) continue;
      assert.equal(rowText(frames.rowAt(address)), text, `at 0x${address.toString(16)}`);
      assert.deepEqual(frames.functionAt(address), bounds);
    }
    assert.deepEqual(warnings, []);
  });
}
