import { unlessUnreachable } from "../../../../lib/bytes/error.ts";
import { findLoops } from "../../../../lib/disasm/loops.ts";
import { openDecoder, openDso, openSources } from "../../../../lib/mod.ts";
import { listingText } from "../../../../lib/render/code/listing.ts";
import { painter } from "../../../../lib/render/show/layout.ts";
import { fixture } from "../../../support/run.ts";

const FILES = ["embedded.so", "checksum.so", "i386.o", "thumbv7.so", "armv7.o", "aarch64.so", "riscv64.o"]
  .concat("powerpc64le.so", "s390x.o", "mips.so");

export function seeds() {
  return FILES.map((name) => {
    const bytes = Deno.readFileSync(fixture(`disasm/built/${name}`));
    return { bytes, regions: [{ offset: 0, size: bytes.length }] };
  });
}

export function walk(bytes) {
  const words = [...bytes.subarray(0x300, 0x320)].map((byte) => byte.toString(16).padStart(2, "0"));
  openDecoder().decodeCode(`Code: ${words.join(" ")} <0f> 0b ${words.join(" ")}`);
  const dso = openDso(bytes);
  unlessUnreachable(() => dso.callers("sum"));
  const instructions = dso.disassemble(undefined, {
    source: true,
    sources: openSources({ root: fixture("disasm") }),
  });
  findLoops(instructions);
  listingText(instructions, { paint: painter(false), arrows: true }).toArray();
}
