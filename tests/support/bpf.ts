import { viewOf } from "../../lib/bytes/source.ts";
import { openBpf, openBpfCode } from "../../lib/open/bpf/object.ts";
import { openElf } from "../../lib/open/elf.ts";
import { fixture } from "./run.ts";

export const DEBIAN_BPF_FOLDERS = [
  "/usr/share/gocode/src/github.com/cilium/ebpf/testdata",
  "/usr/share/gocode/src/github.com/cilium/ebpf/btf/testdata",
  "/usr/lib/x86_64-linux-gnu/bpf",
];

/** The objects of Debian's packages, and those that OBJSCOPE_BPF_OBJECTS lists, one path on each line. */
export function realBpfObjects() {
  const packaged = DEBIAN_BPF_FOLDERS.flatMap((folder) =>
    [...Deno.readDirSync(folder)].filter(({ name, isFile }) => isFile && /\.(o|elf)$/.test(name))
      .map(({ name }) => `${folder}/${name}`)
  );
  return [...packaged.sort(), ...Deno.env.get("OBJSCOPE_BPF_OBJECTS")?.trim().split("\n") ?? []];
}

export function bpfFixture(name) {
  return openBpf(fixture(`bpf/${name}`));
}

/** A fixture's bytes after `edit({ bytes, view, offsetOf, headerOf, symbolOf })`, which are given file offsets. */
export function editedBpfFixture(name, edit) {
  const bytes = Deno.readFileSync(fixture(`bpf/${name}`));
  const elf = openElf(bytes.slice());
  const view = viewOf(bytes);
  const offsetOf = (section) => Number(elf.section(section).fileOffset);
  const headerOf = (section) => Number(view.getBigUint64(0x28, true)) + 64 * elf.section(section).index;
  const symbolOf = (symbol) =>
    offsetOf(".symtab") + 24 * elf.symbols().find((each) => each.name === symbol).index;
  edit({ bytes, view, offsetOf, headerOf, symbolOf });
  return bytes;
}

/** Little-endian bytes of `[opcode, dst, src, offset, imm]` rows. */
export function encodeBpf(rows) {
  const bytes = new Uint8Array(rows.length * 8);
  const view = viewOf(bytes);
  rows.forEach(([opcode, dst = 0, src = 0, offset = 0, imm = 0], index) => {
    bytes.set([opcode, src << 4 | dst], index * 8);
    view.setInt16(index * 8 + 2, offset, true);
    view.setInt32(index * 8 + 4, imm, true);
  });
  return bytes;
}

export function bpfCode(...rows) {
  return openBpfCode(encodeBpf(rows));
}

/** An object whose only content is these instructions, in a section named `socket`, without symbols. */
export function bareBpfObject(rows) {
  const code = encodeBpf(rows);
  const names = new TextEncoder().encode("\0socket\0.strtab\0");
  const codeOffset = 64 * 4 + names.length;
  const bytes = new Uint8Array(codeOffset + code.length);
  const view = viewOf(bytes);
  bytes.set([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1]);
  const header = { 0x10: 1, 0x12: 247, 0x14: 1, 0x28: 64, 0x34: 64, 0x3a: 64, 0x3c: 3, 0x3e: 2 };
  for (const [offset, value] of Object.entries(header)) view.setUint16(Number(offset), value, true);
  const sections = [[1, 1, 6, codeOffset, code.length], [8, 3, 0, 64 * 4, names.length]];
  sections.forEach((fields, position) =>
    [0, 4, 8, 24, 32].forEach((at, field) => view.setUint32(128 + 64 * position + at, fields[field], true))
  );
  bytes.set(names, 64 * 4);
  bytes.set(code, codeOffset);
  return openBpf(bytes);
}
