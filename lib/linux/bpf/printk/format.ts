import { stringAt } from "../../../bytes/text.ts";
import { networkAddressText } from "../../../ctype/network.ts";

/** One argument of `bpf_printk`, and the bytes that it points to if they could be read. */
export interface PrintkArgument {
  readonly value: bigint;
  readonly text: Uint8Array;
  readonly address: Uint8Array;
}

/** The conversions that the kernel's bpf_bprintf_prepare allows. */
const CONVERSION = /%%|%([-+ 0]*)(\d*)(p[iI][46]|p[ku]s|p[KxsSB]?|s|c|l{0,2}[diuxX])/g;
const WIDEST = 1024;

/** For each argument of a format, whether what it points to is printed. */
export function pointerArguments(format: string): boolean[] {
  return [...format.matchAll(CONVERSION)].filter(([, , , kind]) => kind).map(([, , , kind]) =>
    /^(s|p[ku]s|p[iI][46])$/.test(kind)
  );
}

/** Formats as the kernel does, except that `%p` is not hashed. `nameOf` names a kernel address, for `%pS`. */
export function formatPrintk(
  format: string,
  values: readonly PrintkArgument[],
  nameOf: (address: bigint) => string,
): string {
  let next = 0;
  return format.replace(CONVERSION, (whole, flags: string, digits: string, kind?: string) => {
    if (!kind) return "%";
    const argument = values[next++];
    if (!argument) return whole;
    const width = Math.min(Number(digits), WIDEST);
    const isNumber = /^l*[diuxX]$/.test(kind);
    const text = isNumber ? numberText(argument.value, kind, flags) : otherText(argument, kind, nameOf);
    if (flags.includes("-")) return text.padEnd(width);
    if (!isNumber || !flags.includes("0")) return text.padStart(width);
    const sign = /^[-+ ]?/.exec(text)![0];
    return sign + text.slice(sign.length).padStart(width - sign.length, "0");
  }).replace(/\n$/, "");
}

function numberText(value: bigint, kind: string, flags: string): string {
  const bits = kind.startsWith("l") ? 64 : 32;
  if (/[di]$/.test(kind)) {
    const number = BigInt.asIntN(bits, value);
    return (number < 0n ? "" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "") + number;
  }
  const text = BigInt.asUintN(bits, value).toString(kind.endsWith("u") ? 10 : 16);
  return kind.endsWith("X") ? text.toUpperCase() : text;
}

function otherText({ value, text, address }: PrintkArgument, kind: string, nameOf: (at: bigint) => string) {
  if (kind === "c") return String.fromCharCode(Number(value & 0xffn));
  if (/^(s|p[ku]s)$/.test(kind)) return stringAt(text, 0);
  if (kind === "pI4") return networkAddressText(address.subarray(0, 4));
  if (kind === "pi4") {
    return Array.from(address.subarray(0, 4), (byte) => `${byte}`.padStart(3, "0")).join(".");
  }
  if (kind === "pI6") return address.toHex().replace(/.{4}(?!$)/g, "$&:");
  if (kind === "pi6") return address.toHex();
  return /^p[sSB]$/.test(kind) ? nameOf(value) : value.toString(16).padStart(16, "0");
}
