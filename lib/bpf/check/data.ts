import type { BtfValue } from "../../ctype/decode.ts";
import { tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { readBits } from "../../ctype/scalar.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { encodeKconfig } from "../abi/kconfig_values.ts";
import { globalNamed } from "../read/globals.ts";
import { contentsOf } from "../internals.ts";
import { constant, type ConstantData, pointer, RUN_TIME, settable, type Value } from "./values.ts";
import type { BpfObject } from "../object.ts";
import type { BpfRelocation } from "../read/relocations.ts";

/** The addresses of an object's data, as values through which constants can be read. */
export class DataAddresses {
  readonly #readers = new Map<number | string, ConstantData>();
  /** By name, the bytes of the globals and kconfig externs that were given a value. */
  readonly #given = new Map<string, Uint8Array>();

  constructor(readonly object: BpfObject, values: Readonly<Record<string, BtfValue>> = {}) {
    for (const [given, value] of Object.entries(values)) {
      const extern = contentsOf(object).externNamed(given);
      const isKconfig = extern?.kind === "kconfig";
      const { name, type } = isKconfig ? extern : globalNamed(object.globals(), given, object.path);
      if (!type) throw new ObjscopeError("usage", `Cannot set ${name}: it has no type (compile with -g)`);
      this.#given.set(name, isKconfig ? encodeKconfig(value, type) : type.encode(value));
    }
  }

  isGiven(name: string): boolean {
    return this.#given.has(name);
  }

  /** Only frozen data is constant to the verifier: .rodata and the kernel's configuration. */
  of({ kind, name, sectionIndex, offset, addend }: BpfRelocation): Value {
    if (kind === "kconfig") {
      return pointer(this.#reader(name, (at, bytes) => this.#setting(name, at, bytes)), addend);
    }
    const section = contentsOf(this.object).dataSectionAt(sectionIndex ?? -1);
    if (!section?.isReadOnly) return RUN_TIME;
    return pointer(this.#reader(sectionIndex!, (at, bytes) => this.#read(sectionIndex!, at, bytes)), offset!);
  }

  #reader(key: number | string, reader: ConstantData): ConstantData {
    if (!this.#readers.has(key)) this.#readers.set(key, reader);
    return this.#readers.get(key)!;
  }

  #setting(name: string, offset: number, bytes: number): Value {
    const given = this.#given.get(name);
    if (!given || offset < 0 || offset + bytes > given.length) return settable(name);
    const { byteOrder } = this.object;
    return constant(readBits({ bytes: given, byteOrder, start: offset * 8, width: bytes * 8 }));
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
      if (symbol.binding !== "LOCAL" || !type || isVolatile(type) || this.isGiven(symbol.name)) {
        return this.#setting(symbol.name, offset - file.offsetOf(symbol), bytes);
      }
    }
    return constant(readBits({ bytes: data, byteOrder, start: offset * 8, width: bytes * 8 }));
  }
}

function isVolatile(type: BtfType, depth = 0): boolean {
  tableOf(type.btf).checkDepth(depth, type.id);
  return type.kind === "volatile" ||
    (type.kind !== "ptr" && type.target !== null && isVolatile(type.target, depth + 1));
}
