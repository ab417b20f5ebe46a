import { hex } from "../bytes/address.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { checkDepth, isComposite, isEnum, isReference } from "../ctype/parts.ts";
import type { BaseClass, Member } from "../ctype/records.ts";
import { readBits, widthOf } from "../ctype/scalar.ts";
import type { Type } from "../ctype/type.ts";
import type { Gap, Storage, ValueScope } from "./scope.ts";

/** A read of something that is not known. Printers catch it, and show its reason in the value's place. */
export class Unavailable extends ObjscopeError {
  constructor(readonly reason: string, type: Type, path: string) {
    super("not-found", `cannot read a value of type ${type}: ${reason}`, { path });
  }
}

const LAST_ADDRESS = 2n ** 64n - 1n;
/** Where the bytes of a wide integer are put to be read in one step. */
const word = new DataView(new ArrayBuffer(8));
const wordBytes = new Uint8Array(word.buffer);

/** Members by name, for each struct that has been asked. */
const directMembers = new WeakMap<Type, Map<string, Member>>();

/**
 * A type and the place of its bits: what a `Value` is inside. It follows the language's own rules only, and
 * knows nothing of containers or of printing.
 */
export class Cell {
  constructor(
    readonly scope: ValueScope,
    readonly type: Type,
    /** Null unless the value is in memory. */
    readonly address: bigint | null,
    /** For a value that is not in memory: the bytes of the whole that it is part of, or why there are none. */
    readonly held?: Exclude<Storage, { address: bigint }>,
    /** From `address`, or from the start of the held bytes. */
    readonly bitOffset = 0,
    readonly bitSize: number | null = null,
  ) {}

  static of(type: Type, storage: Storage, scope: ValueScope): Cell {
    if (!("address" in storage)) return new Cell(scope, type, null, storage);
    return new Cell(scope, type, BigInt.asUintN(64, storage.address));
  }

  /** A value that is no part of the program, such as a literal or the result of `&`. */
  static ofInteger(type: Type, value: bigint, scope: ValueScope): Cell {
    const bytes = Uint8Array.from(
      { length: Math.min(type.size ?? 0, 16) },
      (_, index) => Number(value >> BigInt(8 * index) & 0xffn),
    );
    return new Cell(scope, type, null, { bytes: type.origin.byteOrder === "big" ? bytes.reverse() : bytes });
  }

  get isPointer(): boolean {
    const { resolved } = this.type;
    return resolved.kind === "ptr" || isReference(resolved);
  }

  get isInteger(): boolean {
    const { resolved } = this.type;
    return resolved.kind === "int" || isEnum(resolved);
  }

  /** Why none of the value can be read; undefined if some of it can. */
  get absence(): string | undefined {
    const { held, address, bitOffset } = this;
    if (held && "reason" in held) return held.reason;
    const size = this.type.size;
    if (size === null) return whyNoSize(this.type);
    if (size === 0) return undefined;
    if (held) {
      const end = bitOffset + (this.bitSize ?? 8 * size);
      const isScalar = !isComposite(this.type.resolved) && this.type.resolved.kind !== "array";
      const gap = isScalar
        ? this.gap
        : held.gaps?.find((each) =>
          !each.target && each.bitOffset <= bitOffset && each.bitOffset + each.bitSize >= end
        );
      return gap?.reason ?? (isScalar && end > 8 * held.bytes.length ? "optimized out" : undefined);
    }
    const isWhole = isComposite(this.type.resolved) || this.type.resolved.kind === "array";
    const first = this.scope.memory.read(address!, isWhole ? 1 : Math.min(this.#byteCount(), 32));
    if (typeof first !== "string") return undefined;
    const isEndThere = isWhole && typeof this.scope.memory.read(address! + BigInt(size - 1), 1) !== "string";
    return isEndThere ? undefined : first;
  }

  /** The first unknown part of a value that is not in memory. */
  get gap(): Gap | undefined {
    const { held, bitOffset } = this;
    if (!held || !("gaps" in held)) return undefined;
    const end = bitOffset + (this.bitSize ?? 8 * (this.type.size ?? 0));
    return held.gaps?.find((gap) => gap.bitOffset < end && gap.bitOffset + gap.bitSize > bitOffset);
  }

  /** The value's bytes, which the caller must not change. For a bitfield, those that hold its bits. */
  bytes(): Uint8Array {
    const { held } = this;
    if (held && "reason" in held) this.unavailable(held.reason);
    const length = this.#byteCount();
    if (!held) {
      if (length > 4096) checkLimit("valueBytes", length, "the size of a value to read");
      const bytes = this.scope.memory.read(this.address!, length);
      return typeof bytes === "string" ? this.unavailable(bytes) : bytes;
    }
    const start = Math.floor(this.bitOffset / 8);
    const reason = this.gap?.reason ?? (start + length > held.bytes.length ? "optimized out" : undefined);
    return reason ? this.unavailable(reason) : held.bytes.subarray(start, start + length);
  }

  /** An integer, enum or pointer. */
  integer(): bigint {
    const type = this.type.resolved;
    const bytes = this.bytes();
    const { byteOrder } = type.origin;
    if (this.bitSize === null && (bytes.length === 8 || bytes.length === 4) && this.bitOffset % 8 === 0) {
      for (let index = 0; index < bytes.length; index++) wordBytes[index] = bytes[index];
      const isLittle = byteOrder === "little";
      if (bytes.length === 8) {
        return type.isSigned ? word.getBigInt64(0, isLittle) : word.getBigUint64(0, isLittle);
      }
      return BigInt(type.isSigned ? word.getInt32(0, isLittle) : word.getUint32(0, isLittle));
    }
    const width = widthOf(type, this.bitSize);
    const bits = readBits({ bytes, byteOrder, start: this.bitOffset % 8, width });
    return type.isSigned ? BigInt.asIntN(width, bits) : bits;
  }

  /** The part that starts some bits into this value. */
  part(type: Type, bitOffset: number, bitSize: number | null = null): Cell {
    const start = this.bitOffset + bitOffset;
    if (this.address === null) return new Cell(this.scope, type, null, this.held, start, bitSize);
    const address = start < 8 ? this.address : this.address + BigInt(Math.floor(start / 8)) & LAST_ADDRESS;
    return new Cell(this.scope, type, address, undefined, start % 8, bitSize);
  }

  /** Another value of the same program. */
  at(type: Type, address: bigint): Cell {
    return new Cell(this.scope, type, address & LAST_ADDRESS);
  }

  absent(type: Type, reason: string): Cell {
    return new Cell(this.scope, type, null, { reason });
  }

  /** What a pointer or reference refers to. If the pointer is not known, the result is absent for that reason. */
  target(): Cell {
    const type = this.type.resolved.target!;
    const implicit = this.gap?.target;
    if (implicit) return cellsOfValues.get(implicit());
    try {
      const address = this.integer();
      return new Cell(address === 0n ? behindNull(this.scope) : this.scope, type, address);
    } catch (error) {
      if (error instanceof Unavailable) return this.absent(type, error.reason);
      throw error;
    }
  }

  /** An element of an array, or the value some places after the one that a pointer points to. */
  element(index: number): Cell {
    const first = this.isPointer ? this.target() : this.part(this.type.resolved.target!, 0);
    if (index === 0) return first;
    const stride = first.type.size ?? this.unavailable(whyNoSize(first.type));
    if (first.address !== null) return this.at(first.type, first.address + BigInt(index) * BigInt(stride));
    return index < 0 ? this.absent(first.type, "optimized out") : first.part(first.type, 8 * index * stride);
  }

  base({ type, offset, vtableOffset }: BaseClass): Cell {
    if (offset !== null) return this.part(type, 8 * offset);
    if (vtableOffset === null) return this.absent(type, "the place of this virtual base is not described");
    const slot = this.part(type.pointer().pointer(), 0).target();
    const entry = slot.address === null ? slot : this.at(slot.type, slot.address + BigInt(vtableOffset));
    const reason = entry.absence;
    if (reason) return this.absent(type, `its vtable is not known: ${reason}`);
    const distance = BigInt.asIntN(8 * type.origin.pointerSize, entry.integer());
    return this.address === null
      ? this.part(type, 8 * Number(distance))
      : this.at(type, this.address + distance);
  }

  /** The member of this name, also within anonymous members and bases. */
  member(name: string): Cell | undefined {
    const type = this.type.resolved;
    let members = directMembers.get(type);
    if (!members) directMembers.set(type, members = new Map(type.members().map((each) => [each.name, each])));
    const own = name === "" ? undefined : members.get(name);
    return own ? this.part(own.type, own.bitOffset, own.bitSize) : this.#inherited(name, new Set(), 0);
  }

  /** The member at the end of a chain of names. */
  path(...names: string[]): Cell | undefined {
    return names.reduce<Cell | undefined>((cell, name) => cell?.member(name), this);
  }

  unavailable(reason: string): never {
    throw new Unavailable(reason, this.type, this.scope.path);
  }

  #inherited(name: string, seen: Set<Type>, depth: number): Cell | undefined {
    const type = this.type.resolved;
    if (seen.size === seen.add(type).size) return undefined;
    checkDepth(depth, type);
    for (const { name: own, type: inner, bitOffset, bitSize } of type.members()) {
      if (own !== name && own !== "") continue;
      const part = this.part(inner, bitOffset, bitSize);
      const found = own === "" ? part.#inherited(name, seen, depth + 1) : part;
      if (found) return found;
    }
    for (const base of type.bases()) {
      const found = this.base(base).#inherited(name, seen, depth + 1);
      if (found) return found;
    }
    return undefined;
  }

  #byteCount(): number {
    if (this.bitSize !== null) return Math.ceil((this.bitOffset % 8 + this.bitSize) / 8);
    return this.type.size ?? this.unavailable(whyNoSize(this.type));
  }
}

/** What NULL leads to has addresses, as `offsetof` needs, but no contents: a file has its headers at 0. */
function behindNull(scope: ValueScope): ValueScope {
  return {
    ...scope,
    memory: { read: (address) => address === 0n ? "unreadable: NULL" : `unreadable: NULL + ${address}` },
  };
}

/** Set by `Value`, which alone can see a value's cell. */
export const cellsOfValues = { get: (_value: object): Cell => undefined as never };

function whyNoSize(type: Type): string {
  const { kind } = type.resolved;
  if (kind === "fwd") return `no debug information defines ${type.resolved}`;
  return kind === "void" ? "void has no value" : `${type} has no size`;
}

/** The message for an address that holds nothing. */
export function unmappedReason(address: bigint): string {
  if (address < 4096n) return address === 0n ? "unreadable: NULL" : `unreadable: NULL + ${address}`;
  return `unreadable: nothing is mapped at ${hex(address)}`;
}

export function isUnmappedReason(reason: string | undefined): boolean {
  return /^unreadable: (NULL|nothing is mapped)/.test(reason ?? "");
}
