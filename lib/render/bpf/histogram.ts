// The counts of a map or a global array as histograms.
import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import type { MapContent } from "./content.ts";
import { valueText } from "./values.ts";

export type HistogramScale = "log2" | "linear";
type Counts = Map<number, bigint>;

const BAR_WIDTH = 40;
const SLOT_MEMBER = /^(slot|bucket|bin)$/;
/** A longer stretch of slots shows only those that have a count. */
const MOST_ROWS_WITH_GAPS = 256;
const HIGHEST_POWER = 127;

const isInteger = (value: unknown) => typeof value === "bigint" || Number.isInteger(value);
const isRecord = (value: unknown): value is Record<string, BtfValue> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Uint8Array);

/**
 * A slot is a whole key, a key's member named `slot`, `bucket` or `bin`, or an index into an array in the value.
 * What else the key has tells the histograms apart. The CPUs of a per-CPU map are added up.
 */
export function formatHistogram(
  { name, keyType, isPerCpu, entries }: MapContent,
  scale: HistogramScale,
): string {
  const groups = new Map<string, Counts>();
  const add = (title: string, slot: BtfValue, count: BtfValue) => {
    const counts = groups.get(title) ?? groups.set(title, new Map()).get(title)!;
    if (count) counts.set(Number(slot), (counts.get(Number(slot)) ?? 0n) + BigInt(count as number));
  };
  for (const { key, value } of entries) {
    for (const copy of isPerCpu ? value as BtfValue[] : [value]) {
      const slots = [copy, ...isRecord(copy) ? Object.values(copy) : []].find((each) =>
        Array.isArray(each) && each.every(isInteger)
      ) as BtfValue[] | undefined;
      const member = isRecord(key) ? Object.keys(key).find((each) => SLOT_MEMBER.test(each)) : undefined;
      if (slots) slots.forEach((count, slot) => add(key === "" ? "" : valueText(key, keyType), slot, count));
      else if (isInteger(copy) && isInteger(key)) add("", key, copy);
      else if (isInteger(copy) && isRecord(key) && member) {
        const { [member]: slot, ...others } = key;
        add(valueText(others, keyType), slot, copy);
      } else {
        const expected =
          "counts under integer keys or a key member named slot, or values with an array of counts";
        throw new ObjscopeError("usage", `Cannot show ${name} as a histogram: expected ${expected}`);
      }
    }
  }
  const filled = [...groups].filter(([, counts]) => counts.size > 0);
  if (filled.length === 0) return `${printable(name)}: no counts\n`;
  return filled.map(([title, counts]) => `${printable(name)}${title && ` ${title}`}:\n${bars(counts, scale)}`)
    .join("");
}

function bars(counts: Counts, scale: HistogramScale): string {
  const used = [...counts.keys()].sort((a, b) => a - b);
  const span = used.at(-1)! - used[0] + 1;
  const slots = span > MOST_ROWS_WITH_GAPS
    ? used
    : Array.from({ length: span }, (_, index) => used[0] + index);
  const most = counts.values().reduce((a, b) => a > b ? a : b, 1n);
  // As in BCC's libbpf tools, a value's slot is the floor of its logarithm.
  const isPowers = scale === "log2" && used[0] >= 0 && used.at(-1)! <= HIGHEST_POWER;
  const labels = slots.map((slot) =>
    isPowers ? `${slot === 0 ? 0 : 1n << BigInt(slot)} .. ${(2n << BigInt(slot)) - 1n}` : String(slot)
  );
  const width = labels.reduce((widest, label) => Math.max(widest, label.length), 0);
  return slots.map((slot, row) => {
    const count = counts.get(slot) ?? 0n;
    const bar = "@".repeat(count > 0n ? Math.max(1, Number(count * BigInt(BAR_WIDTH) / most)) : 0);
    return `  ${labels[row].padStart(width)}  ${String(count).padStart(String(most).length)} |${
      bar.padEnd(BAR_WIDTH)
    }|\n`;
  }).join("");
}
