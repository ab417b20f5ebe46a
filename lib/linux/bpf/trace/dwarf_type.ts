import type { BpfObject } from "../../../bpf/object.ts";
import { Btf } from "../../../btf/btf.ts";
import { ARRAY, ENUM, FLOAT, INT, PTR, STRUCT, TYPEDEF, UNION, VOID } from "../../../btf/table/kinds.ts";
import type { BtfType } from "../../../btf/type.ts";
import { concatBytes } from "../../../bytes/source.ts";
import { type DataType, dataTypeIn } from "../../../dso/tables/data_types.ts";
import { bytesOfWords, cString } from "../../sys/bpf_call.ts";

const MAGIC_AND_VERSION = 0x0001eb9f;
const HEADER_BYTES = 24;
const INT_ENCODING = { unsigned: 0, signed: 1, bool: 4 } as const;
/** In a struct it says that offsets hold bit sizes too, and in an enum that the values are signed. */
const KIND_FLAG = 1 << 31;

/**
 * A type of the object's DWARF, as BTF. clang leaves out of BTF the types that only local variables have, and
 * that of an event is usually one of them.
 */
export function typeFromDwarf(object: BpfObject, name: string): BtfType | undefined {
  const type = dataTypeIn(object.elf, name, []);
  if (!type) return undefined;
  const writer = new BtfWriter();
  const id = writer.idOf(type);
  return new Btf(writer.bytes(), { path: object.path, pointerSize: 8 }).type(id);
}

class BtfWriter {
  readonly #ids = new Map<DataType, number>();
  readonly #types: number[][] = [];
  readonly #strings = [cString("")];
  #stringBytes = 1;

  idOf(type: DataType): number {
    const id = this.#ids.get(type) ?? this.#types.push(this.#wordsOf(type));
    this.#ids.set(type, id);
    return id;
  }

  bytes(): Uint8Array {
    const types = bytesOfWords(this.#types.flat());
    const header = [MAGIC_AND_VERSION, HEADER_BYTES, 0, types.length, types.length, this.#stringBytes];
    return concatBytes([bytesOfWords(header), types, ...this.#strings]);
  }

  #wordsOf(type: DataType): number[] {
    const head = (
      kind: number,
      sizeOrType: number,
      info = 0,
    ) => [this.#name(type.name), kind << 24 | info, sizeOrType];
    switch (type.kind) {
      case "signed":
      case "unsigned":
      case "bool":
        return [...head(INT, type.size), INT_ENCODING[type.kind] << 24 | 8 * type.size];
      case "float":
        return head(FLOAT, type.size);
      case "pointer":
        return head(PTR, VOID);
      case "typedef":
        return head(TYPEDEF, this.idOf(type.target));
      case "array":
        return [...head(ARRAY, 0), this.idOf(type.element), VOID, type.length];
      case "enum": {
        // Wider values are not read exactly, so such an enum is shown as a number.
        if (type.size > 4) return this.#wordsOf({ ...type, kind: "unsigned" });
        const flag = type.values.some(([, value]) => value < 0) ? KIND_FLAG : 0;
        const values = type.values.flatMap(([name, value]) => [this.#name(name), value]);
        return [...head(ENUM, type.size, flag | type.values.length), ...values];
      }
      case "struct":
      case "union": {
        const members = type.members.flatMap((
          { name, type, bitOffset, bitSize },
        ) => [this.#name(name), this.idOf(type), bitSize << 24 | bitOffset]);
        return [
          ...head(type.kind === "struct" ? STRUCT : UNION, type.size, KIND_FLAG | type.members.length),
          ...members,
        ];
      }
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
