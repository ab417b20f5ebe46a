import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import { concatBytes, memorySource } from "../../lib/bytes/source.ts";
import { Elf } from "../../lib/elf/elf.ts";
import { wordBytesOf } from "../../lib/elf/internals.ts";
import { openElf } from "../../lib/open/elf.ts";
import { elfBytes, fields, symbolBytes } from "../support/elf_bytes.ts";
import { refusal } from "../support/errors.ts";
import { fixture, temporaryDirectory } from "../support/run.ts";
import { assertMatchesReadelf } from "./readelf.ts";

const open = (name) => openElf(fixture(`elf/${name}`));
const text = (string) => new TextEncoder().encode(string);

for (const { name } of Deno.readDirSync(fixture("elf"))) {
  if (!name.endsWith(".readelf")) continue;
  Deno.test(`${name.replace(".readelf", "")} reads as readelf read it`, () => {
    assertMatchesReadelf(open(name.replace(".readelf", "")), Deno.readTextFileSync(fixture(`elf/${name}`)));
  });
}

Deno.test("machines and systems have their names", () => {
  const machines = ["i386", "arm", "arm64", "riscv64", "s390x", "mips"].map((cpu) =>
    open(`library-${cpu}.so`).machine
  );
  assert.deepEqual(machines, ["EM_386", "EM_ARM", "EM_AARCH64", "EM_RISCV", "EM_S390", "EM_MIPS"]);
  assert.equal(open("library-freebsd.so").header.osAbi, "FREEBSD");
  assert.equal(openElf(elfBytes({ machine: 0x1234 })).machine, "EM_0x1234");
});

Deno.test("opening reads the headers and the section names alone", () => {
  const bytes = elfBytes({ sections: [{ name: ".big", data: new Uint8Array(1 << 20) }] });
  const source = memorySource(bytes);
  let total = 0;
  new Elf({ ...source, read: (offset, length) => (total += length, source.read(offset, length)) });
  assert.equal(total, 64 + 3 * 64 + "\0.big\0".length);
});

for (const format of ["zlib", "zstd", "zdebug"]) {
  Deno.test(`a ${format} section decompresses to the original`, () => {
    const packed = open(`hello-${format}`);
    assert.ok(packed.section(".debug_info").size < open("hello").section(".debug_info").size);
    assert.deepEqual(packed.sectionData(".debug_info"), open("hello").sectionData(".debug_info"));
  });
}

for (const name of ["hello", "library-s390x.so", "library-mips.so", "library-arm64.so"]) {
  Deno.test(`${name} without section headers has the same dynamic symbols and relocations`, () => {
    const whole = open(name);
    const bytes = Deno.readFileSync(whole.path);
    const tableField = whole.header.bits === 64 ? 40 : 32;
    const bare = openElf(bytes.fill(0, tableField, tableField + wordBytesOf(whole)));
    const symbols = (elf) => elf.dynamicSymbols().map(({ section: _, ...rest }) => rest);
    const relocations = (elf) =>
      elf.relocations().map(({ address, type, symbol }) => `${address} ${type} ${symbol}`).sort();
    assert.deepEqual(bare.sections(), []);
    assert.ok(symbols(bare).length > 3);
    assert.deepEqual(symbols(bare), symbols(whole));
    assert.deepEqual(relocations(bare), relocations(whole));
    assert.equal(bare.buildId, whole.buildId);
  });
}

Deno.test("notes are decoded", () => {
  const value = (elf, type) => elf.notes().find((note) => note.type === type).value;
  const notes = open("notes");
  const address = notes.symbols().find(({ name }) => name === "probe").address;
  assert.deepEqual(notes.probes(), [{
    provider: "demo",
    name: "tick",
    address,
    semaphore: 0n,
    arguments: "-4@%edi",
  }]);
  assert.deepEqual(value(notes, "NT_FDO_PACKAGING_METADATA"), { type: "deb" });
  assert.equal(value(open("hello"), "NT_GNU_ABI_TAG"), "Linux 3.2.0");
  assert.match(value(open("library-arm64.so"), "NT_GNU_PROPERTY_TYPE_0")["AArch64 feature"], /^BTI PAC/);
});

Deno.test("section numbers past 0xff00 are read from the extended tables", () => {
  const filler = Array.from({ length: 0xfff1 - 3 }, () => ({ name: ".x" }));
  const symbols = concatBytes([
    new Uint8Array(24),
    symbolBytes({ name: 1, section: 0xffff, address: 0, size: 1 }),
  ]);
  const elf = openElf(elfBytes({
    sections: [
      { name: ".strtab", type: 3, data: text("\0far\0") },
      { name: ".symtab", type: 2, link: 1, data: symbols },
      ...filler,
      { name: ".numbered-like-ABS" },
      { name: ".symtab_shndx", type: 18, link: 2, data: fields([4, 0], [4, 0xfff1]) },
    ],
  }));
  assert.equal(elf.sections().length, 0xfff4);
  assert.deepEqual(elf.symbols().map(({ name, section }) => [name, section]), [[
    "far",
    ".numbered-like-ABS",
  ]]);
});

Deno.test("a section that claims a terabyte is refused, and the rest stays readable", () => {
  const elf = openElf(
    elfBytes({ sections: [{ name: ".huge", size: 2 ** 40 }, { name: ".ok", data: text("ok") }] }),
  );
  assert.throws(
    () => elf.sectionData(".huge"),
    refusal("malformed", /section \.huge needs 1099511627776 bytes/),
  );
  assert.deepEqual(elf.sectionData(".ok"), text("ok"));
});

Deno.test("a compressed section is held to its stated size and to the ratio limit", () => {
  const data = deflateSync(new Uint8Array(1 << 20));
  const read = (size) => () =>
    openElf(
      elfBytes({
        sections: [{
          name: ".z",
          flags: 0x800,
          data: concatBytes([fields([8, 1], [8, size], [8, 1]), data]),
        }],
      }),
    )
      .sectionData(".z");
  assert.equal(read(1 << 20)().length, 1 << 20);
  assert.throws(read(100), refusal("malformed", /longer than its header says/));
  assert.throws(read(1 << 21), refusal("malformed", /but its header says 2097152/));
  assert.throws(read(2 ** 31), refusal("limit", /decompressionRatio/));
  assert.throws(read(2 ** 40), refusal("limit", /bufferBytes/));
});

Deno.test("many symbols that share one huge name are refused", () => {
  const symbols = concatBytes(Array(5000).fill(symbolBytes({ name: 1, section: 1, address: 0, size: 1 })));
  const strings = new Uint8Array(1 << 19).fill(0x61);
  const elf = openElf(
    elfBytes({
      sections: [{ name: ".s", type: 3, data: strings }, { name: ".t", type: 2, link: 1, data: symbols }],
    }),
  );
  assert.throws(() => elf.symbols(), refusal("limit", /nameReuse/));
});

Deno.test("a file that changes after it is opened says so", () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/program`;
  Deno.copyFileSync(fixture("elf/hello"), path);
  const elf = openElf(path);
  Deno.copyFileSync(fixture("elf/notes"), path);
  assert.throws(() => elf.symbols(), refusal("changed", /program: the file changed/));
});

Deno.test("an archive is refused as one", () => {
  assert.throws(() => openElf(new TextEncoder().encode("!<arch>\n")), refusal("malformed", /an archive/));
});

Deno.test("a compressed module reads like the plain one", () => {
  const symbols = openElf(fixture("dso/demo-fs.ko")).symbols();
  for (const suffix of ["gz", "xz", "zst"]) {
    assert.deepEqual(openElf(fixture(`dso/demo-fs.ko.${suffix}`)).symbols(), symbols);
  }
});
