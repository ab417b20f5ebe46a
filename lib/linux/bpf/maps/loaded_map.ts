import type { BpfMapDefinition } from "../../../bpf/read/map_records.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { checkInterrupt } from "../../../bytes/interrupt.ts";
import { printsAsSummary } from "../../../bytes/summary.ts";
import { bytesToHex } from "../../../bytes/text.ts";
import { type Descriptor, ERRNO, SystemError } from "../../sys/libc.ts";
import { cpuList } from "../../sys/proc.ts";
import { bpf, bytesOfWords } from "../../sys/bpf_call.ts";
import { type Codec, codecOf } from "./codec.ts";

/** A key of a map, with its value. */
export interface BpfEntry {
  readonly key: BtfValue;
  readonly value: BtfValue;
}

type RawEntry = [key: Uint8Array, value: Uint8Array];

const BATCH_BYTES = 1 << 18;
/** A batch must have room for a whole bucket of a hash map. */
const BUCKET_ENTRIES = 32;

/** The kernel's own spelling of "not supported", for which libc has no words. */
export const ENOTSUPP = 524;

/** The maps whose values are descriptors when written, and ids when read. */
const HOLDS_OBJECTS = ["prog_array", "array_of_maps", "hash_of_maps"];

/** The undecoded value of a key, with every CPU's copy. The class sets this function, which users cannot reach. */
export let rawValueOf: (map: LoadedBpfMap, key: Uint8Array) => Uint8Array | undefined;

/**
 * A BPF map in the kernel. Keys and values are plain JavaScript data, converted with the map's BTF types; a
 * Uint8Array is also accepted. In a per-CPU map, each value is a list with one item for each possible CPU.
 *
 * @example
 * using loaded = loadBpf("filter.bpf.o"); loaded.map("ports").set(443, { action: "DROP" })
 */
export class LoadedBpfMap {
  readonly name: string;
  /** The definition that the map was created with, including any sizes that the loader chose. */
  readonly definition: BpfMapDefinition;
  /** Whether each CPU has a value of its own. */
  readonly isPerCpu: boolean;
  readonly #descriptor: Descriptor;
  readonly #descriptorOf: (name: string) => number;
  readonly #key: Codec;
  readonly #value: Codec;
  readonly #copies: number;
  /** Bytes from one CPU's value to the next. */
  readonly #stride: number;

  /** @internal `descriptorOf` finds the program or map that a value names. */
  constructor(
    name: string,
    definition: BpfMapDefinition,
    descriptor: Descriptor,
    descriptorOf: (name: string) => number,
  ) {
    const { type, keyType, keySize, valueType, valueSize } = definition;
    this.name = name;
    this.definition = definition;
    this.isPerCpu = type.includes("percpu");
    this.#descriptor = descriptor;
    this.#descriptorOf = descriptorOf;
    this.#key = codecOf(keyType, keySize, `a key of ${name}`);
    this.#value = codecOf(valueType, valueSize, `a value of ${name}`);
    this.#copies = this.isPerCpu ? cpuList("possible").length : 1;
    this.#stride = this.isPerCpu ? Math.ceil(valueSize / 8) * 8 : valueSize;
  }

  /** The map's file descriptor in this process. */
  get fd(): number {
    return this.#descriptor.fd;
  }

  /** The value of a key, or undefined. */
  get(key: BtfValue): BtfValue | undefined {
    return this.#decode(this.#read("lookup", this.#key.encode(key)));
  }

  /**
   * Adds or replaces an entry. In a per-CPU map, a single value is stored for every CPU. In a program array
   * or a map of maps, the value is the name of a program or map of the same object.
   */
  set(key: BtfValue, value: BtfValue): void {
    this.#write(this.#key.encode(key), value);
  }

  /** Removes an entry, and tells whether there was one. */
  delete(key: BtfValue): boolean {
    return this.#succeeded(bpf("delete", { map: this.fd, key: this.#key.encode(key) }).result, "delete from");
  }

  /** Every entry, in the kernel's order. */
  entries(): BpfEntry[] {
    return [...this.eachEntry()];
  }

  /** Yields the entries as they are read, for a map that is too large to hold in memory as objects. */
  *eachEntry(): Generator<BpfEntry, void> {
    for (const [key, value] of this.#entriesInBatches()) {
      yield { key: this.#key.decode(key), value: this.#decode(value)! };
    }
  }

  /** Adds a value to a queue, a stack or a Bloom filter. */
  push(value: BtfValue): void {
    this.#write(undefined, value);
  }

  /** Takes the next value off a queue or a stack; undefined when it is empty. */
  pop(): BtfValue | undefined {
    return this.#decode(this.#read("take", undefined));
  }

  static {
    printsAsSummary(this);
    rawValueOf = (map, key) => map.#read("lookup", key);
  }

  /** A one-line summary. */
  toString(): string {
    const { type, keyType, keySize, valueType, valueSize, maxEntries } = this.definition;
    const shape = `${keyType ?? `${keySize} bytes`} to ${valueType ?? `${valueSize} bytes`}`;
    return `LoadedBpfMap ${this.name}: ${type}, ${shape}, max_entries ${maxEntries}`;
  }

  /** Thousands to a system call, where the kernel can do that for this type of map. */
  *#entriesInBatches(): Generator<RawEntry> {
    const { keySize, maxEntries } = this.definition;
    const valueSize = this.#stride * this.#copies;
    const count = Math.min(maxEntries, Math.ceil(BATCH_BYTES / (keySize + valueSize)) + BUCKET_ENTRIES);
    let position: Uint8Array | undefined;
    while (true) {
      checkInterrupt();
      const [keys, values] = [new Uint8Array(count * keySize), new Uint8Array(count * valueSize)];
      const nextPosition = new Uint8Array(Math.max(keySize, 8));
      const reply = bpf("lookupBatch", { map: this.fd, position, nextPosition, keys, values, count });
      const isLast = reply.result === -ERRNO.ENOENT;
      if (!position && !isLast && (reply.result < 0 || count === 0)) return yield* this.#entriesOneByOne();
      if (!isLast) this.#succeeded(reply.result, "list");
      for (let index = 0, read = reply.output("count"); index < read; index++) {
        yield [
          keys.subarray(index * keySize, (index + 1) * keySize),
          values.subarray(index * valueSize, (index + 1) * valueSize),
        ];
      }
      if (isLast) return;
      position = nextPosition;
    }
  }

  *#entriesOneByOne(): Generator<RawEntry> {
    const { type, keySize, maxEntries } = this.definition;
    // When a program deletes the current key of a hash map, the kernel starts over.
    const seen = type.includes("hash") ? new Set<string>() : undefined;
    for (let key: Uint8Array | undefined, steps = 0; steps < 4 * maxEntries || maxEntries === 0; steps++) {
      checkInterrupt();
      const next = new Uint8Array(keySize);
      if (!this.#succeeded(bpf("nextKey", { map: this.fd, key, next }).result, "list")) return;
      key = next;
      if (seen && seen.size === seen.add(bytesToHex(key)).size) continue;
      const value = this.#read("lookup", key);
      if (value) yield [key, value];
    }
  }

  #read(command: "lookup" | "take", key: Uint8Array | undefined): Uint8Array | undefined {
    const value = new Uint8Array(this.#stride * this.#copies);
    return this.#succeeded(bpf(command, { map: this.fd, key, value }).result, "read") ? value : undefined;
  }

  #write(key: Uint8Array | undefined, value: BtfValue): void {
    const { result } = bpf("update", { map: this.fd, key, value: this.#encode(value) });
    if (result === -ERRNO.E2BIG) {
      const cause = `it has room for ${this.definition.maxEntries} entries`;
      throw new ObjscopeError("limit", `cannot write to map ${this.name}: ${cause}`);
    }
    if (
      result === -ERRNO.EINVAL && typeof value === "string" && HOLDS_OBJECTS.includes(this.definition.type)
    ) {
      const cause = this.definition.type === "prog_array"
        ? "its program type differs from that of the array's other programs"
        : "its type, sizes or flags do not match those of the inner map";
      throw new ObjscopeError("unsupported", `cannot put ${value} into map ${this.name}: ${cause}`);
    }
    if (!this.#succeeded(result, "write to")) {
      throw new SystemError(-result, `cannot write to map ${this.name}`);
    }
  }

  #decode(bytes: Uint8Array | undefined): BtfValue | undefined {
    if (!bytes || !this.isPerCpu) return bytes && this.#value.decode(bytes);
    const copy = (_: unknown, cpu: number) =>
      this.#value.decode(bytes.subarray(cpu * this.#stride, cpu * this.#stride + this.definition.valueSize));
    return Array.from({ length: this.#copies }, copy);
  }

  #encode(value: BtfValue): Uint8Array {
    if (typeof value === "string" && HOLDS_OBJECTS.includes(this.definition.type)) {
      return bytesOfWords([this.#descriptorOf(value)]);
    }
    if (!this.isPerCpu) return this.#value.encode(value);
    const copies: readonly BtfValue[] = Array.isArray(value) ? value : Array(this.#copies).fill(value);
    if (copies.length !== this.#copies) {
      const expected = `expected one for each of ${this.#copies} CPUs`;
      throw new ObjscopeError(
        "usage",
        `Cannot write ${copies.length} values to map ${this.name}: ${expected}`,
      );
    }
    const bytes = new Uint8Array(this.#stride * this.#copies);
    copies.forEach((copy, cpu) => bytes.set(this.#value.encode(copy), cpu * this.#stride));
    return bytes;
  }

  /** False when there is no such entry. */
  #succeeded(result: number, verb: string): boolean {
    if (result >= 0 || result === -ERRNO.ENOENT) return result >= 0;
    const action = `cannot ${verb} map ${this.name}`;
    if (result === -ERRNO.EPERM) {
      throw new ObjscopeError("denied", `${action}: it is frozen, or was opened without the option write`);
    }
    if (![ENOTSUPP, ERRNO.EOPNOTSUPP, ERRNO.EINVAL].includes(-result)) throw new SystemError(-result, action);
    throw new ObjscopeError(
      "unsupported",
      `${action}: the kernel's ${this.definition.type} maps do not allow it`,
    );
  }
}
