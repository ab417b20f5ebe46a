import type { BtfValue } from "../../../ctype/decode.ts";
import { encodeValue } from "../../../ctype/encode.ts";
import { parseNetworkAddress } from "../../../ctype/network.ts";
import { repeatedDecoder } from "../../../ctype/repeated_decoder.ts";
import type { BtfType } from "../../../btf/type.ts";
import { ObjscopeError } from "../../../bytes/error.ts";

/** Turns a key, a value or a global into its bytes and back. */
export interface Codec {
  decode(bytes: Uint8Array): BtfValue;
  encode(value: BtfValue): Uint8Array;
}

/** Without a type, 1, 2, 4 or 8 bytes are an unsigned number, and any other size stays bytes. */
export function codecOf(type: BtfType | null, size: number, what: string): Codec {
  if (type?.size === size) {
    return { decode: repeatedDecoder(type), encode: (value) => encodeValue(type, value, what) };
  }
  const isNumber = [1, 2, 4, 8].includes(size);
  return {
    decode(bytes) {
      if (!isNumber) return bytes.slice();
      const number = bytes.reduceRight((high, byte) => high << 8n | BigInt(byte), 0n);
      return size === 8 ? number : Number(number);
    },
    encode(value) {
      if (value instanceof Uint8Array && value.length === size) return value;
      const written = typeof value === "string" && bytesOfText(value, isNumber);
      if (written && written.length === size) return written;
      const number = isNumber ? integerOf(value) : undefined;
      const bits = size * 8;
      if (
        number === undefined ||
        (number !== BigInt.asUintN(bits, number) && number !== BigInt.asIntN(bits, number))
      ) {
        const expected = `${isNumber ? "an integer or " : ""}a Uint8Array of ${size} bytes`;
        throw new ObjscopeError(
          "usage",
          `Cannot encode ${what}, which has no BTF type: expected ${expected}`,
        );
      }
      return new Uint8Array(new BigUint64Array([number]).buffer, 0, size);
    },
  };
}

function bytesOfText(text: string, mayBeNumber: boolean): Uint8Array | undefined {
  return !mayBeNumber && /^([\da-f]{2})+$/i.test(text) ? Uint8Array.fromHex(text) : parseNetworkAddress(text);
}

function integerOf(value: BtfValue): bigint | undefined {
  if (typeof value === "string") return /^(-?\d+|0x[\da-f]+)$/i.test(value) ? BigInt(value) : undefined;
  const isExact = typeof value === "bigint" || typeof value === "boolean" || Number.isSafeInteger(value);
  return isExact ? BigInt(value as number) : undefined;
}
