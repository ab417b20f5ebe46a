import assert from "node:assert/strict";

export const READELF_FLAGS = ["-W", "-h", "-S", "-l", "-d", "-r", "-s", "-n"];

const big = (digits) => BigInt(`0x${digits.replace(/^0x/, "")}`);
const small = (digits) => Number(big(digits));
const rows = (text, pattern) => [...text.matchAll(pattern)].map((match) => match.slice(1));
const block = (text, title) =>
  text.split("\n\n").filter((part) => part.trimStart().startsWith(title)).join("\n");
/** readelf spells some processor-specific names without their prefix, and cuts long ones. */
const stem = (name) => name.replace(/^(ARM|MIPS|RISCV|AARCH64)_/, "").slice(0, 8);

/** Holds an Elf to what `readelf` printed for the same file. */
export function assertMatchesReadelf(elf, text) {
  const field = (name) => text.match(new RegExp(`^  ${name}: +(.*)`, "m"))[1];
  const { bits, byteOrder, type, entry, flags } = elf.header;
  assert.deepEqual([`ELF${bits}`, byteOrder, type, entry, flags], [
    field("Class"),
    field("Data").match(/(\w+) endian/)[1],
    field("Type").split(" ")[0],
    big(field("Entry point address")),
    small(field("Flags").split(",")[0]),
  ]);
  assert.equal(elf.buildId, text.match(/Build ID: (\w+)/)?.[1] ?? null);
  assert.equal(elf.interpreter, text.match(/program interpreter: (.+)\]/)?.[1] ?? null);
  assert.equal(elf.notes().length, rows(text, /^ {2}\S.*? +0x[0-9a-f]{8}\t/gm).length);
  compareSections(elf, block(text, "Section Headers"));
  compareSegments(elf, block(text, "Program Headers"));
  compareDynamic(elf, block(text, "Dynamic section"));
  compareRelocations(elf, block(text, "Relocation section"));
  compareSymbols(elf.dynamicSymbols(), block(text, "Symbol table '.dynsym'"), true);
  if (elf.section(".symtab")) compareSymbols(elf.symbols(), block(text, "Symbol table '.symtab'"));
  assert.deepEqual(elf.warnings, []);
}

function compareSections(elf, text) {
  const expected = rows(
    text,
    /\] (.*?) +(SYMTAB SECTION INDICES|\S+) +(\w{8,16}) (\w+) (\w+) (\w+) +([A-Za-z]*) +(\d+) +(\d+) +(\d+)$/gm,
  );
  const common = (letters) => letters.replace(/[^WAXMSILGTC]/g, "");
  const sections = elf.sections();
  assert.deepEqual(
    sections.map((
      s,
    ) => [
      s.name,
      s.address,
      s.fileOffset,
      s.size,
      s.entrySize,
      common(s.flags),
      s.link,
      s.info,
      s.alignment,
    ]),
    expected.map((
      [name, , address, offset, size, entry, flags, ...numbers],
    ) => [name, big(address), big(offset), small(size), small(entry), common(flags), ...numbers.map(Number)]),
  );
  expected.forEach(([, type], index) => /^\w+$/.test(type) && assert.equal(sections[index].type, type));
}

function compareSegments(elf, text) {
  const expected = rows(text, /^ {2}(\S+) +(0x\w+) (0x\w+) (0x\w+) (0x\w+) (0x\w+) (...) (\w+)$/gm);
  const segments = elf.segments();
  assert.deepEqual(
    segments.map((
      s,
    ) => [s.fileOffset, s.address, s.physicalAddress, s.fileSize, s.memorySize, s.flags, s.alignment]),
    expected.map(([, offset, address, physical, fileSize, memorySize, flags, align]) => [
      ...[offset, address, physical].map(big),
      ...[fileSize, memorySize].map(small),
      flags.replace("E", "X").replaceAll(" ", ""),
      small(align),
    ]),
  );
  expected.forEach(([type], index) =>
    /^\w+$/.test(type) && assert.equal(stem(segments[index].type), stem(type))
  );
}

function compareDynamic(elf, text) {
  const expected = rows(text, /^ 0x\w+ \((.*?)\) *(.*)$/gm);
  const entries = elf.dynamic();
  assert.equal(entries.length, expected.length);
  expected.forEach(([tag, value], index) => {
    if (/^\w+$/.test(tag)) assert.equal(entries[index].tag, tag);
    if (/^(0x\w+|\d+)( \(bytes\))?$/.test(value)) {
      assert.equal(entries[index].value, BigInt(value.split(" ")[0]));
    }
    if (value.endsWith("]")) assert.equal(entries[index].text, value.match(/\[(.*)\]/)[1]);
    if (/^FLAGS(_1)?$/.test(tag)) assert.equal(entries[index].text, value.replace("Flags: ", "").trim());
  });
}

function compareRelocations(elf, text) {
  const expected = rows(text, /^([0-9a-f]{8,16})(?: +\w+ +(unrecognized: \w+|\S+) *(.*))?$/gm);
  const relocations = elf.relocations();
  assert.equal(relocations.length, expected.length);
  expected.forEach(([address, type = "RELR", rest = ""], index) => {
    const ours = relocations[index];
    const label = `${ours.section} ${address} ${type} ${rest}`;
    assert.equal(ours.address, big(address), label);
    // binutils 2.40 has its own names for BPF's types; ours are the kernel's.
    if (!/^(unrecognized|R_BPF_)/.test(type)) assert.equal(ours.type, type, label);
    const addend = rest.match(/(?:^|([-+]) )(-?)([0-9a-f]+)$/);
    if (ours.addend !== null) {
      assert.equal(ours.addend, big(addend[3]) * (addend[1] === "-" || addend[2] ? -1n : 1n), label);
    }
    if (ours.symbol) assert.ok(rest.includes(` ${caret(ours.symbol)}`), label);
    else assert.ok(ours.symbolIndex === 0 || rest.includes("<null>"), label);
  });
}

const caret = (name) =>
  // deno-lint-ignore no-control-regex
  name.replace(/[\x00-\x1f]/g, (control) => `^${String.fromCharCode(control.charCodeAt(0) + 64)}`);

function compareSymbols(symbols, text, isDynamic = false) {
  const expected = rows(
    text,
    /^ *[1-9]\d*: (\w+) +(\w+) (<.*?>: \d+|\w+) +(\w+) +(\w+)(?: +\[.*?\])* +(\w+) (.*?)(?: \(\d+\))?$/gm,
  );
  assert.equal(symbols.length, expected.length);
  expected.forEach(([address, size, type, binding, visibility, section, name], index) => {
    const ours = symbols[index];
    // readelf leaves the version off the symbol that defines it.
    // For .symtab it shows only a version that the linker put in the name.
    const version = ours.version && ours.version !== ours.name && (isDynamic || name.includes("@"))
      ? (ours.isDefaultVersion ? "@@" : "@") + ours.version
      : "";
    // Old linkers write @@ in an undefined symbol's name too, though only a definition can be the default.
    const spelled = section === "UND" ? name.replace("@@", "@") : name;
    assert.deepEqual(
      [
        ours.address,
        ours.size,
        ours.binding,
        ours.visibility,
        ours.sectionIndex ?? ours.section.slice(0, 3),
        caret(ours.name) + version,
      ],
      [big(address), Number(size), binding, visibility, Number(section) || section, spelled],
    );
    if (/^\w+$/.test(type) && type !== "REGISTER") assert.equal(ours.type, type);
  });
}
