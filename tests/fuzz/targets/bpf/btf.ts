import { Btf } from "../../../../lib/btf/btf.ts";
import { storeOf } from "../../../../lib/btf/store.ts";
import { rebase } from "../../../../lib/btf/table/rebase.ts";
import { tolerate } from "../../../../lib/bytes/error.ts";
import { openBtf } from "../../../../lib/open/btf.ts";
import { openElf } from "../../../../lib/open/elf.ts";
import { formatBtfType } from "../../../../lib/render/types.ts";
import { fixture } from "../../../support/run.ts";

const base = openBtf(fixture("btf/kernel/vmlinux"));

export function seeds() {
  const sections = ["types.o", "types-big.o"].map((name) =>
    openElf(fixture(`btf/${name}`)).sectionData(".BTF")
  );
  const files = ["old.btf", "kernel/nf_conntrack"].map((name) => Deno.readFileSync(fixture(`btf/${name}`)));
  return [...sections, ...files].map((bytes) => {
    const btf = new Btf(bytes, { base: () => base });
    // One region for each type, so that their heads are hit as often as their items.
    const types = btf.types().map(({ id }) => ({ offset: storeOf(btf).offsetOfType(id), size: 24 }));
    return { bytes, regions: [{ offset: 0, size: bytes.length }, { offset: 0, size: 24 }, ...types] };
  });
}

export function walk(bytes) {
  const btf = openBtf(bytes, { base });
  const attempt = (read) => tolerate([], read);
  btf.warnings;
  btf.format("raw");
  attempt(() => btf.format("c"));
  attempt(() => btf.findTypes("struct record"));
  if (btf.base) attempt(() => rebase(btf, base));
  for (const type of btf.types()) {
    attempt(() => formatBtfType(type));
    attempt(() => type.findMember("second"));
    attempt(() => type.size > 0 && type.size <= 256 && type.decode(new Uint8Array(type.size).fill(0x41)));
  }
  const [record] = btf.findTypes("record", "struct");
  if (record?.size <= 256) record.encode(record.decode(new Uint8Array(256)));
}
