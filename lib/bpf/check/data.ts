import { tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { readBits } from "../../ctype/scalar.ts";
import { contentsOf } from "../internals.ts";
import { constant, type ConstantData, pointer, RUN_TIME, settable, type Value } from "./values.ts";
import type { BpfObject } from "../object.ts";
import type { BpfRelocation } from "../read/relocations.ts";

/** The addresses of an object's data, as values through which constants can be read. */
export class DataAddresses {
  readonly #readers = new Map<number | string, ConstantData>();

  constructor(readonly object: BpfObject) {}

  /** Only frozen data is constant to the verifier: .rodata and the kernel's configuration. */
  of({ kind, name, sectionIndex, offset }: BpfRelocation): Value {
    if (kind === "kconfig") return pointer(this.#reader(name, () => settable(name)), 0);
    const section = contentsOf(this.object).dataSectionAt(sectionIndex ?? -1);
    if (!section?.isReadOnly) return RUN_TIME;
    return pointer(this.#reader(sectionIndex!, (at, bytes) => this.#read(sectionIndex!, at, bytes)), offset!);
  }

  #reader(key: number | string, reader: ConstantData): ConstantData {
    if (!this.#readers.has(key)) this.#readers.set(key, reader);
    return this.#readers.get(key)!;
  }

  #read(sectionIndex: number, offset: number, bytes: number): Value {
    const { byteOrder } = this.object;
    const contents = contentsOf(this.object);
    const { file } = contents;
    const { data } = contents.dataSectionAt(sectionIndex)!;
    if (!data || !(offset >= 0 && offset + bytes <= data.length)) return RUN_TIME;
    const symbol = file.symbolCovering(sectionIndex, offset);
    if (symbol && !symbol.name.startsWith(".L")) {
      // A skeleton lets the application set any global constant, and `const volatile` says that it will.
      const type = file.variableType(symbol);
      if (symbol.binding !== "LOCAL" || !type || isVolatile(type)) return settable(symbol.name);
    }
    return constant(readBits({ bytes: data, byteOrder, start: offset * 8, width: bytes * 8 }));
  }
}

function isVolatile(type: BtfType, depth = 0): boolean {
  tableOf(type.btf).checkDepth(depth, type.id);
  return type.kind === "volatile" ||
    (type.kind !== "ptr" && type.target !== null && isVolatile(type.target, depth + 1));
}
