import { decompressXz } from "../../../../lib/bytes/compress/xz.ts";
import { openElf } from "../../../../lib/open/elf.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  const files = [
    Deno.readFileSync(fixture("dso/demo-fs.ko.xz")),
    openElf(fixture("dso/app-mini")).sectionData(".gnu_debugdata"),
  ];
  // The stream, block and chunk headers; the packed data; the check, index and footer.
  return files.map((bytes) => ({
    bytes,
    regions: [{ offset: 6, size: 30 }, { offset: 30, size: bytes.length - 30 }, {
      offset: bytes.length - 32,
      size: 32,
    }],
  }));
}

export function walk(bytes) {
  decompressXz(bytes, {});
}
