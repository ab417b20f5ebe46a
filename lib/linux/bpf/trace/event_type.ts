import { cString } from "../../../bytes/text.ts";
import { Btf } from "../../../btf/btf.ts";
import { ARRAY, ENUM, FLOAT, INT, PTR, STRUCT, TYPEDEF, UNION, VOID } from "../../../btf/table/kinds.ts";
import { BtfType } from "../../../btf/type.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { checkDepth } from "../../../ctype/parts.ts";
import type { Type } from "../../../ctype/type.ts";
import { bytesOfWords } from "../../sys/bpf_call.ts";

const MAGIC_AND_VERSION = 0x0001eb9f;
const HEADER_BYTES = 24;
const INT_SIGNED = 1;
const INT_BOOL = 4;
/** In a struct it says that offsets hold bit sizes too, and in an enum that the values are signed. */
const KIND_FLAG = 1 << 31;

/**
 * What `BpfEvent.type` shows for a type of the DWARF. That field is promised to be a `BtfType`, with an id and
 * a `Btf` around it. Events are decoded by the type itself, never by this copy, in which pointers lose their
 * targets.
 */
export function asBtfType(type: Type): BtfType {
  if (type instanceof BtfType) return type;
  const writer = new BtfWriter();
  const id = writer.idOf(type, 0);
  return new Btf(writer.bytes(), { path: type.origin.path, pointerSize: 8 }).type(id);
}

class BtfWriter {
  readonly #ids = new Map<Type, number>();
  readonly #types: number[][] = [];
  readonly #strings = [cString("")];
  #stringBytes = 1;

  idOf(type: Type, depth: number): number {
    checkDepth(depth, type);
    const id = this.#ids.get(type) ?? this.#types.push(this.#wordsOf(type, depth + 1));
    this.#ids.set(type, id);
    return id;
  }

  bytes(): Uint8Array {
    const types = bytesOfWords(this.#types.flat());
    const header = [MAGIC_AND_VERSION, HEADER_BYTES, 0, types.length, types.length, this.#stringBytes];
    return concatBytes([bytesOfWords(header), types, ...this.#strings]);
  }

  #wordsOf(type: Type, depth: number): number[] {
    const head = (
      kind: number,
      sizeOrType: number,
      info = 0,
    ) => [this.#name(type.name), kind << 24 | info, sizeOrType];
    const size = type.size ?? 0;
    const integer = () => {
      const encoding = type.encoding === "bool" ? INT_BOOL : type.isSigned ? INT_SIGNED : 0;
      return [...head(INT, size), encoding << 24 | 8 * size];
    };
    switch (type.kind) {
      case "int":
        return integer();
      case "float":
        return head(FLOAT, size);
      case "typedef":
        return head(TYPEDEF, this.idOf(type.target!, depth));
      case "const":
      case "volatile":
      case "restrict":
      case "atomic":
        checkDepth(depth, type);
        return this.#wordsOf(type.target!, depth + 1);
      case "array":
        return [...head(ARRAY, 0), this.idOf(type.target!, depth), VOID, type.length!];
      case "enum": {
        if (size > 4) return integer();
        const values = type.enumerators().flatMap(({ name, value }) => [this.#name(name), Number(value)]);
        return [...head(ENUM, size, (type.isSigned ? KIND_FLAG : 0) | values.length / 2), ...values];
      }
      case "struct":
      case "union": {
        const members = type.members().flatMap((
          { name, type, bitOffset, bitSize },
        ) => [this.#name(name), this.idOf(type, depth), (bitSize ?? 0) << 24 | bitOffset]);
        return [
          ...head(type.kind === "struct" ? STRUCT : UNION, size, KIND_FLAG | members.length / 3),
          ...members,
        ];
      }
      default:
        return head(PTR, VOID);
    }
  }

  #name(text: string): number {
    if (text === "") return 0;
    const offset = this.#stringBytes;
    this.#strings.push(cString(text));
    this.#stringBytes += this.#strings.at(-1)!.length;
    return offset;
  }
}
