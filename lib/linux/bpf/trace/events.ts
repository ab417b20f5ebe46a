import type { BpfObject } from "../../../bpf/object.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import type { BtfType } from "../../../btf/type.ts";
import { addWarning, ObjscopeError } from "../../../bytes/error.ts";
import { encodeText } from "../../../bytes/text.ts";
import type { Type } from "../../../ctype/type.ts";
import { ownTypesOf } from "../../../dso/data/data.ts";
import { asBtfType } from "./event_type.ts";
import type { ObjectState } from "../load/object_state.ts";
import type { BpfLoadOptions } from "../options.ts";
import { PerfBuffer } from "../maps/perf_buffer.ts";
import { RingBuffer } from "../maps/ring_buffer.ts";

/** One record that a program wrote to a ring buffer or a perf buffer. */
export interface BpfEvent {
  readonly map: string;
  /** Null for a ring buffer, which all CPUs share. */
  readonly cpu: number | null;
  /** A perf buffer pads it with up to 7 bytes. */
  readonly data: Uint8Array;
  readonly type: BtfType | null;
  /** Null when the buffer has no type, or the record is too short for it. */
  readonly value: BtfValue | null;
  /** The bytes after `value`, such as a packet that `bpf_perf_event_output` appended. Null if there are none. */
  readonly rest: Uint8Array | null;
  /** Whether this is a message of `bpf_printk`. Its `map` is then `bpf_printk`, and its `value` is the text. */
  readonly isPrintk: boolean;
}

const READERS = { ringbuf: RingBuffer, perf_event_array: PerfBuffer };

function isBuffer(type: string): type is keyof typeof READERS {
  return Object.hasOwn(READERS, type);
}

/** The type of each buffer's events: the one in the options, or a struct that the map gives as its `value`. */
export function eventTypesOf(object: BpfObject, { eventTypes = {} }: BpfLoadOptions): Map<string, Type> {
  const buffers = object.maps().filter(({ type }) => isBuffer(type));
  const fail = (cause: string) => new ObjscopeError("not-found", cause, { path: object.path });
  if (typeof eventTypes === "string" && buffers.length === 0) {
    throw fail("it has no ring or perf buffer to give a type");
  }
  const types = new Map<string, Type>(
    buffers.flatMap(({ name, valueType }) => valueType?.members().length ? [[name, valueType]] : []),
  );
  const named = typeof eventTypes === "string"
    ? buffers.map(({ name }) => [name, eventTypes])
    : Object.entries(eventTypes);
  for (const [map, name] of named) {
    if (!isBuffer(object.map(map).type)) throw fail(`map ${map} is no ring or perf buffer`);
    // clang leaves out of BTF the types that only local variables have, and an event's is usually one of them.
    const type = object.btf?.findTypes(name).find(({ size }) => size !== null) ??
      ownTypesOf(object.elf).findType(name);
    if (!type || type.size === null) throw fail(whyNoType(object, name));
    types.set(map, type);
  }
  return types;
}

function whyNoType({ elf, btf }: BpfObject, name: string): string {
  if (elf.section(".debug_info")) return `neither its BTF nor its DWARF has a type ${name}`;
  if (!btf) return `it has no types to decode ${name} by (compile with -g)`;
  const declared = name.includes(" ") ? name : `struct ${name}`;
  return `its BTF has no type ${name}, and its DWARF was stripped (to keep a type in BTF, add "${declared} *unused;")`;
}

/** Such an array is decoded with all the bytes that are left. */
function endsInFlexibleArray(type: Type): boolean {
  const last = type.resolved.members().at(-1)?.type.resolved;
  return last?.kind === "array" && !last.length;
}

/** Reads all the buffers of an object. */
export class EventReader {
  readonly #buffers: (RingBuffer | PerfBuffer)[];
  readonly #shownTypes: ReadonlyMap<string, BtfType>;

  constructor(readonly state: ObjectState, readonly types: ReadonlyMap<string, Type>) {
    this.#shownTypes = new Map([...types].map(([map, type]) => [map, asBtfType(type)]));
    this.#buffers = [...state.maps.values()].flatMap((map) => {
      const { type } = map.definition;
      return isBuffer(type) ? [new READERS[type](map, state.owner)] : [];
    });
  }

  get fds(): number[] {
    return [...this.#buffers.flatMap(({ fds }) => fds), ...this.state.printk?.fds ?? []];
  }

  get lost(): number {
    return this.#buffers.reduce((sum, { lost }) => sum + lost, 0);
  }

  take(): BpfEvent[] {
    const messages = this.state.printk?.take().map((value): BpfEvent => (
      { map: "bpf_printk", cpu: null, data: encodeText(value), type: null, value, rest: null, isPrintk: true }
    ));
    return messages?.length ? messages.concat(this.#takeRecords()) : this.#takeRecords();
  }

  #takeRecords(): BpfEvent[] {
    return this.#buffers.flatMap((buffer) => {
      const map = buffer.map.name;
      const type = this.types.get(map) ?? null;
      const size = type?.size ?? 0;
      // A perf record and its 4-byte length are padded to a multiple of 8.
      const padded = buffer instanceof PerfBuffer ? Math.ceil((size + 4) / 8) * 8 - 4 : size;
      const mayHaveRest = type !== null && !endsInFlexibleArray(type);
      return buffer.take().map(({ cpu, data }) => {
        const isShort = data.length < size;
        if (isShort) {
          addWarning(
            this.state.warnings,
            `some events of ${map} are shorter than the ${size} bytes of ${type}`,
          );
        }
        const value = type && !isShort ? type.decode(data) : null;
        const rest = mayHaveRest && data.length > padded ? data.subarray(size) : null;
        return { map, cpu, data, type: this.#shownTypes.get(map) ?? null, value, rest, isPrintk: false };
      });
    });
  }
}
