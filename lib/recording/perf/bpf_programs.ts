import type { Cursor } from "../../bytes/cursor.ts";
import { bytesToHex } from "../../bytes/text.ts";
import type { KernelSymbolEvent } from "../stream/events.ts";

// Offsets in struct bpf_prog_info, and bits of the mask that says which of its arrays perf saved.
const INFO = { tag: 8, name: 64, functionCount: 104, addresses: 112, lengths: 120, tags: 200 };
const HAS_ADDRESSES_AND_LENGTHS = 1n << 3n | 1n << 4n;
const HAS_TAGS = 1n << 8n;

/**
 * The functions of the BPF_PROG_INFO feature, named as the kernel does without BTF. The ksymbol records
 * of a recording have the full names, and replace these.
 */
export function* readBpfSymbols(cursor: Cursor): Generator<KernelSymbolEvent> {
  for (let programs = cursor.u32(); programs > 0; programs--) {
    const [infoBytes, dataBytes, arrays] = [cursor.u32(), cursor.u32(), cursor.u64()];
    const info = cursor.sub(infoBytes, "BPF program");
    const data = cursor.sub(dataBytes, "BPF program");
    if ((arrays & HAS_ADDRESSES_AND_LENGTHS) !== HAS_ADDRESSES_AND_LENGTHS) continue;
    const count = info.seek(INFO.functionCount).u32();
    const element = (array: number, index: number, size: number) =>
      data.seek(info.seek(array).amount(8) + index * size);
    for (let index = 0; index < count; index++) {
      const tag = arrays & HAS_TAGS ? element(INFO.tags, index, 8) : info.seek(INFO.tag);
      const prefix = `bpf_prog_${bytesToHex(tag.bytes(8))}`;
      const name = index === 0 ? info.seek(INFO.name).paddedString(16) : "F";
      yield {
        kind: "kernel-symbol",
        name: name ? `${prefix}_${name}` : prefix,
        start: element(INFO.addresses, index, 8).u64(),
        size: element(INFO.lengths, index, 4).u32(),
        isBpf: true,
        isRemoved: false,
      };
    }
  }
}
