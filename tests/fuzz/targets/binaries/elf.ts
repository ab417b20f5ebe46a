import { tolerate } from "../../../../lib/bytes/error.ts";
import { openDso } from "../../../../lib/dso/mod.ts";
import { openElf } from "../../../../lib/open/elf.ts";
import { toJson } from "../../../../lib/render/json.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const NAMES = ["hello", "hello-zlib", "hello-zstd", "hello-zdebug", "hello-no-sections", "notes", "shapes"]
  .concat(
    ["i386", "arm", "arm64", "riscv64", "s390x", "mips"].map((cpu) => `library-${cpu}.so`),
    "library-mips64el.o",
  )
  .map((name) => `elf/${name}`).concat("dso/app-mini", "dso/demo-fs.ko", "dso/vmlinux");

export function seeds() {
  return NAMES.map((name) => Deno.readFileSync(fixture(name))).map((bytes) => {
    const bare = openElf(bytes).sections().length === 0
      ? [{ offset: 0, size: 0x600 }, { offset: 0, size: bytes.length }]
      : [];
    return { bytes, regions: [...elfRegions(bytes), ...bare] };
  });
}

export function walk(bytes) {
  const elf = openElf(bytes);
  const each = (...reads) => reads.forEach((read) => tolerate([], read));
  each(
    () => [elf.buildId, elf.interpreter, elf.soname, elf.debugLink, String(elf)],
    () => elf.symbols(),
    () => elf.dynamicSymbols(),
    () => elf.relocations(),
    () => toJson([elf.notes(), elf.probes(), elf.dynamic(), elf.segments()]),
    ...elf.sections().slice(0, 64).map((section) => () => elf.sectionData(section)),
  );
  const dso = openDso(bytes, { root: fixture("elf") });
  const addresses = [...dso.findSymbols("*"), ...elf.sections()].map(({ address }) => address);
  toJson([dso, ...dso.symbolizeMany(addresses, { symbolsOnly: true })]);
}
