import type { BtfValue } from "../../ctype/decode.ts";
import type { BtfType } from "../../btf/type.ts";
import { hex } from "../../bytes/address.ts";
import { bytesToHex, printable } from "../../bytes/text.ts";
import type { Location } from "../../dso/location.ts";
import type { BpfEvent } from "../../linux/bpf/trace/events.ts";
import type { BpfRun } from "../../linux/bpf/test_run.ts";
import { formatLocation } from "../locations/text.ts";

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

/** A 64-bit number from here on is an address, a mask or a small negative one rather than an amount. */
const LEAST_HEX = 1n << 63n;
/** Addresses and hashes are shown with their last zeros, and buffers without. */
const LONGEST_WHOLE_BYTES = 32;

export function isZero(value: BtfValue): boolean {
  return typeof value === "object" ? Object.values(value).every(isZero) : !value;
}

/** One line, in which counts and times are decimal and pointers hex. The zeros that end an array are left out. */
function valueText(value: BtfValue, declared: BtfType | null | undefined): string {
  const type = declared?.resolved;
  if (typeof value === "string") return printable(type?.kind === "array" ? JSON.stringify(value) : value);
  if (typeof value === "bigint") {
    return type?.kind === "ptr" || value >= LEAST_HEX ? hex(value) : String(value);
  }
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint8Array) {
    const end = type && value.length > LONGEST_WHOLE_BYTES ? value.findLastIndex(Boolean) + 1 : value.length;
    return `<${bytesToHex(value.subarray(0, end))}${end < value.length ? "00..." : ""}>`;
  }
  if (!Array.isArray(value)) return `{${membersText(value, type)}}`;
  const items = value.slice(0, value.findLastIndex((item) => !isZero(item)) + 1);
  const rest = items.length < value.length ? ["0..."] : [];
  return `[${[...items.map((item) => valueText(item, type?.target)), ...rest].join(", ")}]`;
}

function membersText(value: object, type: BtfType | undefined, hidden: Stacks = {}): string {
  return Object.entries(value).filter(([name]) => !Object.hasOwn(hidden, name))
    .map(([name, member]) => `${printable(name)}=${valueText(member, type?.findMember(name)?.type)}`).join(
      " ",
    );
}

function framesText(frames: readonly Location[]): string {
  return frames.map((frame) => formatLocation(frame).replace(/^(?=.)/gm, "      ")).join("");
}

function stacksText(stacks: Stacks = {}): string {
  return Object.entries(stacks).map(([name, frames]) =>
    `    ${printable(name)}:${frames.length > 0 ? "" : " no stack"}\n${framesText(frames)}`
  ).join("");
}

export function formatEvent({ map, data, type, value }: BpfEvent, stacks?: Stacks): string {
  const isStruct = value !== null && (type!.resolved.kind === "struct" || type!.resolved.kind === "union");
  const text = isStruct ? membersText(value as object, type!, stacks) : valueText(value ?? data, type);
  return `${printable(map)}:${text && ` ${text}`}\n${stacksText(stacks)}`;
}

export function formatContent({ maps, globals }: ObjectContent): string {
  const variables = globals.map(({ name, type, value }) =>
    `  ${printable(name)} = ${valueText(value, type)}\n`
  );
  return [...maps.map(formatMap), ...globals.length > 0 ? [`globals:\n${variables.join("")}`] : []].join("");
}

function formatMap({ name, type, keyType, valueType, isPerCpu, entries }: MapContent): string {
  const perCpuText = (values: readonly BtfValue[]) => {
    const each = values.map((value) => valueText(value, valueType)).join(", ");
    const isCount = values.every((value) => typeof value === "bigint" || Number.isInteger(value));
    return isCount
      ? `${values.reduce<bigint>((sum, value) => sum + BigInt(value as number), 0n)} (by CPU: ${each})`
      : `by CPU: ${each}`;
  };
  const lines = entries.map(({ key, value, stacks }) => {
    if (type === "stack_trace") return `  ${key}:\n${framesText(stacks![name])}`;
    const text = isPerCpu ? perCpuText(value as BtfValue[]) : valueText(value, valueType);
    return `  ${valueText(key, keyType)}: ${text}\n${stacksText(stacks)}`;
  });
  const nothing = type.endsWith("array") ? " all zeros" : " empty";
  return `${printable(name)} (${type}):${entries.length === 0 ? nothing : ""}\n${lines.join("")}`;
}

/** `given` is the packet that went in. */
export function formatRun(run: BpfRun, given: Uint8Array | undefined): string {
  const { program, returnValue, action, nanoseconds, repeat, data, context } = run;
  const time = `${nanoseconds} ns${repeat > 1 ? `, the mean of ${repeat} runs` : ""}`;
  const lines = [`${printable(program)} returned ${returnValue}${action ? ` (${action})` : ""} in ${time}\n`];
  if (data) {
    const isSame = data.length === given?.length && data.every((byte, index) => byte === given[index]);
    lines.push(`output: ${data.length} bytes, ${isSame ? "unchanged" : "changed"}\n`, hexDump(data));
  }
  if (context instanceof Uint8Array) lines.push(`context: ${context.length} bytes\n`, hexDump(context));
  return lines.join("");
}

function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / 16) }, (_, row) => {
    const digits = bytesToHex(bytes.subarray(row * 16, row * 16 + 16)).replace(/..(?!$)/g, "$& ");
    return `  ${(row * 16).toString(16).padStart(4, "0")}  ${digits}\n`;
  }).join("");
}
