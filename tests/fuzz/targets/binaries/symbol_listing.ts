import { listSymbols } from "../../../../lib/open/symbols.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

export function seeds() {
  const files = [
    "symbols/kinds-thumbv7.o",
    "symbols/kinds-powerpc64.o",
    "elf/library-mips.so",
    "elf/hello-no-sections",
  ];
  return files.map((file) => Deno.readFileSync(fixture(file))).map((bytes) => ({
    bytes,
    regions: elfRegions(bytes),
  }));
}

export function walk(bytes) {
  listSymbols(bytes, { sort: "address", demangle: true, debugSymbols: true, sizes: true }).text();
  listSymbols(bytes, { sort: "size", reverse: true }).records();
  listSymbols(bytes, { dynamic: true }).text();
}
