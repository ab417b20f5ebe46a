import type { BtfValue } from "../../ctype/decode.ts";
import type { BtfType } from "../../btf/type.ts";
import { encodeText } from "../../bytes/text.ts";

/** enum libbpf_tristate. */
const TRISTATE: Record<string, number> = { n: 0, y: 1, m: 2 };

/** The bytes of a `__kconfig` extern. Text is read as a kernel's configuration writes it. */
export function encodeKconfig(value: BtfValue, type: BtfType): Uint8Array {
  return type.encode(typeof value === "string" ? asDeclared(value, type.resolved) : value);
}

function asDeclared(text: string, type: BtfType): BtfValue {
  if (type.kind === "array") return encodeText(text.replace(/^"(.*)"$/, "$1")).subarray(0, type.length! - 1);
  if (Object.hasOwn(TRISTATE, text)) {
    if (type.name === "char") return text.charCodeAt(0);
    return type.kind === "enum" || (type.name === "_Bool" && text !== "m") ? TRISTATE[text] : text;
  }
  // Kconfig writes addresses and masks in hex, whatever the sign of the variable that takes them.
  const bits = type.size! * 8;
  const isMask = type.isSigned && /^0x[\da-f]+$/i.test(text) && BigInt(text) >> BigInt(bits) === 0n;
  return isMask ? BigInt.asIntN(bits, BigInt(text)) : text;
}
