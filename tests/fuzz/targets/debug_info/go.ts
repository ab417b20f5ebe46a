import { uncompressed } from "../../../../lib/bytes/compress/compressed_file.ts";
import { sourceOf } from "../../../../lib/host/file.ts";
import { internalsOf } from "../../../../lib/dso/dso.ts";
import { openDso, openElf } from "../../../../lib/mod.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  return ["1.16", "1.26"].map((release) => {
    const source = uncompressed(sourceOf(fixture(`go/calls-go${release}.xz`)));
    const bytes = source.read(0, source.size);
    const elf = openElf(bytes);
    const start = Number(elf.section(".gopclntab").fileOffset);
    const { header } = internalsOf(openDso(bytes)).found.go;
    // The header, and the start of each table: those are the parts that the first functions use.
    const parts = [
      header.unitFiles,
      header.pcValues,
      header.functions,
      header.functions + 16 * header.functionCount,
    ];
    const module = elf.section(".go.module") ?? elf.section(".noptrdata");
    const regions = [
      { offset: 0, size: 512 },
      { offset: start, size: 72 },
      ...parts.map((offset) => ({ offset: start + offset, size: 2048 })),
      { offset: Number(module.fileOffset), size: module.size },
    ];
    const text = elf.section(".text").address;
    return {
      bytes,
      regions,
      addresses: Array.from({ length: 200 }, (_, index) => text + BigInt(97 * index)),
    };
  });
}

export function walk(bytes, { addresses }) {
  const dso = openDso(bytes);
  dso.symbolizeMany(addresses).toArray();
  for (const address of addresses) internalsOf(dso).goRowAt(address);
  dso.findLine("cpu.go", 130);
}
