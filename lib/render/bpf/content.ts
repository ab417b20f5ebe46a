import type { BtfType } from "../../btf/type.ts";
import { bytesToHex, printable } from "../../bytes/text.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import type { Location } from "../../dso/location.ts";
import type { BpfEvent } from "../../linux/bpf/trace/events.ts";
import { formatLocation } from "../locations/text.ts";
import { formatHistogram, type HistogramScale } from "./histogram.ts";
import { valuePrinter, valueText } from "./values.ts";

/** The stacks that a record's members stand for, by member. */
export type Stacks = Readonly<Record<string, readonly Location[]>>;

/** What a map holds. Entries of an array that are all zeros are left out. */
export interface MapContent {
  readonly name: string;
  readonly type: string;
  readonly keyType: BtfType | null;
  readonly valueType: BtfType | null;
  readonly isPerCpu: boolean;
  readonly entries: readonly { readonly key: BtfValue; readonly value: BtfValue; readonly stacks?: Stacks }[];
}

/** What an object's maps and writable globals hold. */
export interface ObjectContent {
  readonly maps: readonly MapContent[];
  readonly globals: readonly {
    readonly name: string;
    readonly type: BtfType | null;
    readonly value: BtfValue;
  }[];
}

function framesText(frames: readonly Location[]): string {
  return frames.map((frame) => formatLocation(frame).replace(/^(?=.)/gm, "      ")).join("");
}

function stacksText(stacks: Stacks = {}): string {
  return Object.entries(stacks).map(([name, frames]) =>
    `    ${printable(name)}:${frames.length > 0 ? "" : " no stack"}\n${framesText(frames)}`
  ).join("");
}

export function formatEvent({ map, data, type, value, rest, isPrintk }: BpfEvent, stacks?: Stacks): string {
  if (isPrintk) {
    return `${(value as string).split("\n").map((line) => `${map}: ${printable(line)}`).join("\n")}\n`;
  }
  const isStruct = value !== null && (type!.resolved.kind === "struct" || type!.resolved.kind === "union");
  const shown = isStruct && stacks
    ? Object.fromEntries(Object.entries(value).filter(([name]) => !Object.hasOwn(stacks, name)))
    : value;
  const whole = shown === null ? valueText(data, null) : valueText(shown, type);
  const text = isStruct ? whole.replace(/^\{(.*)\}$/s, "$1") : whole;
  const after = rest ? ` +<${bytesToHex(rest)}>` : "";
  return `${printable(map)}:${text && ` ${text}`}${after}\n${stacksText(stacks)}`;
}

/** `histograms` names the maps and global arrays to draw as such. */
export function formatContent(
  { maps, globals }: ObjectContent,
  histograms: ReadonlyMap<string, HistogramScale> = new Map(),
): string {
  const globalArrays = globals.filter(({ name }) => histograms.has(name)).map(({ name, type, value }) => (
    { name, type: "array", keyType: null, valueType: type, isPerCpu: false, entries: [{ key: "", value }] }
  ));
  const variables = globals.filter(({ name }) => !histograms.has(name)).map(({ name, type, value }) =>
    `  ${printable(name)} = ${valueText(value, type, name)}\n`
  );
  const parts = [...maps, ...globalArrays].map((map) =>
    histograms.has(map.name) ? formatHistogram(map, histograms.get(map.name)!) : formatMap(map)
  );
  return parts.join("") + (variables.length > 0 ? `globals:\n${variables.join("")}` : "");
}

function formatMap(map: MapContent): string {
  const { name, type, entries } = map;
  const entryText = entryPrinter(map);
  const lines = entries.map(({ key, value, stacks }) =>
    type === "stack_trace"
      ? `  ${key}:\n${framesText(stacks![name])}`
      : entryText(key, value) + stacksText(stacks)
  );
  const nothing = type.endsWith("array") ? " all zeros" : " empty";
  return `${printable(name)} (${type}):${entries.length === 0 ? nothing : ""}\n${lines.join("")}`;
}

/** Gives each entry of a map its line. */
export function entryPrinter(
  { keyType, valueType, isPerCpu }: Pick<MapContent, "keyType" | "valueType" | "isPerCpu">,
): (key: BtfValue, value: BtfValue) => string {
  const [keyText, copyText] = [valuePrinter(keyType), valuePrinter(valueType)];
  const perCpuText = (values: readonly BtfValue[]) => {
    const each = values.map((value) => copyText(value)).join(", ");
    const isCount = values.every((value) => typeof value === "bigint" || Number.isInteger(value));
    return isCount
      ? `${values.reduce<bigint>((sum, value) => sum + BigInt(value as number), 0n)} (by CPU: ${each})`
      : `by CPU: ${each}`;
  };
  return (key, value) =>
    `  ${keyText(key)}: ${isPerCpu ? perCpuText(value as BtfValue[]) : copyText(value)}\n`;
}
