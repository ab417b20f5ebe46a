// Records of the library that have a customary form. They are plain data, so they are known by their fields.
import type { BpfInstruction } from "../../bpf/code/code.ts";
import { hex } from "../../bytes/address.ts";
import { printable } from "../../bytes/text.ts";
import type { Frame, Location } from "../../dso/location.ts";
import type { Value } from "../../value/mod.ts";
import type { ListedInstruction } from "../../dso/mod.ts";
import type { Annotation } from "../../profile/mod.ts";
import type { Paint } from "./layout.ts";

/** Looks at no value, since a getter may do anything. */
function hasFields(value: unknown, ...names: string[]): boolean {
  return typeof value === "object" && value !== null && names.every((name) => Object.hasOwn(value, name));
}

export function isLocation(value: unknown): value is Location {
  return hasFields(value, "address", "dso", "symbol", "offset", "frames", "trust");
}

/** A `Value` is a handle, which is known by its methods. */
export function isProgramValue(value: object): value is Value {
  return ["containerOf", "toJs", "format"].every((name) =>
    Object.hasOwn(Object.getPrototypeOf(value) ?? {}, name)
  );
}

export function isInstruction(value: unknown): value is BpfInstruction {
  return hasFields(value, "index", "text", "opcode", "imm64", "relocation");
}

/** A record of `disassemble`. One with more to say, such as its samples, is better shown in a table. */
export function isMachineInstruction(value: unknown): value is ListedInstruction {
  return hasFields(
    value,
    "address",
    "size",
    "bytes",
    "mnemonic",
    "operands",
    "kind",
    "target",
    "targetName",
  ) &&
    hasFields(value, "isIndirect", "symbol", "offset") && !hasFields(value, "samples");
}

export function isAnnotation(value: unknown): value is Annotation {
  if (!hasFields(value, "events", "functions", "warnings")) return false;
  const functions = Object.getOwnPropertyDescriptor(value, "functions")!.value;
  return Array.isArray(functions) && functions.length > 0 &&
    functions.every((each) => hasFields(each, "costs", "lines", "instructions", "loops"));
}

const lastPart = (path: string) => path.slice(path.lastIndexOf("/") + 1);

function sourcePlace(frame?: Frame): string {
  return frame?.file ? `${lastPart(frame.file)}${frame.line ? `:${frame.line}` : ""}` : "";
}

/** `name+0x12`, or `??` for a miss. */
export function locationName({ symbol, bounds, offset }: Location): string {
  const name = (symbol ?? bounds)?.name;
  return name === undefined ? "??" : `${name}+${hex(offset ?? 0)}`;
}

/** The symbol's line, then one for each call inlined into it, outermost first, then why a miss is one. */
export function locationLines(location: Location, paint: Paint): string[] {
  const { dso, frames, trust, reason, explanation } = location;
  const origin = [dso && lastPart(dso), dso && trust !== "verified" && trust].filter(Boolean).join(", ");
  const line = (...parts: string[]) => parts.filter(Boolean).join("  ");
  const place = (frame?: Frame) => paint("green", printable(sourcePlace(frame)));
  return [
    line(
      paint(reason ? "yellow" : "bold", printable(locationName(location))),
      place(frames.at(-1)),
      paint("dim", origin && `(${printable(origin)})`),
    ),
    ...frames.slice(0, -1).reverse().map((frame) =>
      line(`  inlines ${printable(frame.function ?? "??")}`, place(frame))
    ),
    ...reason ? [paint("yellow", printable(`  ${reason}: ${explanation}`))] : [],
  ];
}

export function instructionLine({ index, text, relocation }: BpfInstruction): string {
  const line = `${String(index).padStart(4)}: ${text}`;
  return printable(relocation ? `${line.padEnd(46)} ; ${relocation.kind} ${relocation.name}` : line);
}

const INSTRUCTION_LINE = /^( *\d+: \([\da-f]{2}\) )(.*?)( ; .*)?$/;

export function isListing(lines: readonly string[]): boolean {
  return lines.some((line) => INSTRUCTION_LINE.test(line));
}

/** Colours a line of a BPF listing or of a verifier's log. */
export function paintListingLine(line: string, paint: Paint): string {
  const [, start, body, comment = ""] = INSTRUCTION_LINE.exec(line) ?? [];
  if (!start) return paint(line.startsWith(";") ? "green" : line.endsWith(":") ? "bold" : "dim", line);
  const words = body.replace(
    /\b(?:([rw]\d+)|(if|goto|gotol|gotox|may_goto|call|exit|lock)|(0x[\da-f]+|\d+))\b/g,
    (word, register, keyword) => paint(register ? "cyan" : keyword ? "magenta" : "yellow", word),
  );
  return paint("dim", start) + words + paint("green", comment);
}
