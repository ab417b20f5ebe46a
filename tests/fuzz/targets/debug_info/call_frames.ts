import { tolerate } from "../../../../lib/bytes/error.ts";
import { callFramesOf } from "../../../../lib/dso/tables/call_frames.ts";
import { evaluate } from "../../../../lib/dwarf/expr/expression.ts";
import { cursorOver } from "../../../../lib/elf/internals.ts";
import { openElf } from "../../../../lib/open/elf.ts";
import { fixture } from "../../../support/run.ts";

const NAMES = ["x86_64", "x86_64-debug-frame", "arm64-signed"].map((name) => `space/bin/crash-${name}`)
  .concat("elf/hello", "elf/library-s390x.so", "elf/library-i386.so");

export function seeds() {
  return NAMES.map((name) => {
    const bytes = Deno.readFileSync(fixture(name));
    const elf = openElf(bytes);
    const regions = elf.sections().filter((section) => /frame/.test(section.name))
      .map(({ fileOffset, size }) => ({ offset: Number(fileOffset), size }));
    const addresses = [...elf.symbols().filter(({ size }) => size > 0), ...elf.sections()]
      .map(({ address, size }) => address + BigInt(size) - 1n);
    return { bytes, regions, addresses };
  }).filter(({ regions }) => regions.length > 0);
}

export function walk(bytes, { addresses, regions }) {
  const elf = openElf(bytes);
  const context = { addressBytes: 8, bias: 0n, register: BigInt, memory: (address) => address ^ 5n };
  const run = (expression) => expression && tolerate([], () => evaluate(expression, context, 8n));
  for (const name of [".eh_frame", ".debug_frame"]) {
    const frames = callFramesOf(elf, name, []);
    for (const address of frames ? addresses : []) {
      frames.functionAt(address);
      const row = frames.rowAt(address);
      [row?.cfaExpression, ...row?.rules.map(({ expression }) => expression) ?? []].forEach(run);
    }
  }
  // Few rules are expressions, so the tables' bytes serve as more of them.
  for (const { offset, size } of regions) {
    for (let at = offset; at < offset + size; at += 24) run(cursorOver(elf, bytes.subarray(at, at + 12)));
  }
}
