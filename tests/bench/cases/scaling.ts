import { concatBytes } from "../../../lib/bytes/source.ts";
import { elfBytes } from "../../support/elf_bytes.ts";
import { seededRandom } from "../../support/random.ts";

export const needs = [];

const BASE = 0x400000;
const SYMBOL_BYTES = 64;

/** Functions of 48 bytes, 64 apart, listed in no order. */
function writeProgram(path, count) {
  const table = new DataView(new ArrayBuffer(24 * (count + 1)));
  const names = Array.from(
    { length: count },
    (_, index) => `function_${index.toString(36).padStart(6, "0")}\0`,
  );
  for (let index = 0; index < count; index++) {
    const at = 24 * (index + 1);
    table.setUint32(at, 1 + index * names[0].length, true);
    table.setUint32(at + 4, 0x10012, true);
    table.setUint32(at + 8, BASE + (index * 7919) % count * SYMBOL_BYTES, true);
    table.setUint32(at + 16, 48, true);
  }
  const strings = concatBytes([Uint8Array.of(0), new TextEncoder().encode(names.join(""))]);
  const sections = [
    { name: ".text", type: 8, flags: 6, address: BASE, size: count * SYMBOL_BYTES },
    { name: ".strtab", type: 3, data: strings },
    { name: ".symtab", type: 2, link: 2, data: new Uint8Array(table.buffer) },
  ];
  Deno.writeFileSync(path, elfBytes({ type: 2, sections }));
}

function writeAddresses(path, count, symbolCount) {
  const random = seededRandom(1);
  Deno.writeTextFileSync(path, "");
  for (let left = count; left > 0; left -= 100_000) {
    const lines = Array.from(
      { length: 100_000 },
      () => (BASE + random(symbolCount) * SYMBOL_BYTES + random(48)).toString(16),
    );
    Deno.writeTextFileSync(path, `${lines.join("\n")}\n`, { append: true });
  }
}

export default async function ({ compare, measure, objscope, scratch }) {
  const run = (args, input) => () => measure([...objscope, ...args], { cwd: scratch, input });
  const tenfold = (name, ours, peer) =>
    compare({
      name,
      ours,
      peer,
      peerName: "a tenth of the input",
      targets: { cpu: 10, memory: 10 },
      runs: 3,
    });
  writeProgram(`${scratch}/usual`, 200_000);
  writeProgram(`${scratch}/large`, 2_000_000);
  writeAddresses(`${scratch}/million`, 1_000_000, 200_000);
  writeAddresses(`${scratch}/ten-million`, 10_000_000, 200_000);
  await tenfold(
    "symbols -n, 2,000,000 symbols",
    run(["symbols", "-n", "large"]),
    run(["symbols", "-n", "usual"]),
  );
  const symbolize = (file, input) => run(["symbolize", "-e", file], input);
  await tenfold(
    "symbolize among 2,000,000 symbols",
    symbolize("large", "million"),
    symbolize("usual", "million"),
  );
  await tenfold(
    "symbolize, 10,000,000 addresses",
    symbolize("usual", "ten-million"),
    symbolize("usual", "million"),
  );
}
