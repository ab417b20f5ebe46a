import { mapType } from "../../../bpf/read/map_records.ts";
import { Cursor } from "../../../bytes/cursor.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { bpf } from "../../sys/bpf_call.ts";
import { checked, type Descriptor } from "../../sys/libc.ts";
import { LoadedBpfMap } from "../maps/loaded_map.ts";
import { btfById, factsOf, findById, openObject } from "./objects.ts";

/** What the kernel says of a map. */
export interface BpfMapInfo {
  readonly id: number;
  /** The kernel keeps the first 15 characters of a name. */
  readonly name: string;
  /** As bpftool spells it, such as `hash`. */
  readonly type: string;
  readonly keySize: number;
  readonly valueSize: number;
  readonly maxEntries: number;
  readonly flags: number;
  /** The kernel memory that is charged for it. Before Linux 6.4 this is an estimate. */
  readonly memoryBytes: number;
  /** Whether user space can no longer write to it. */
  readonly isFrozen: boolean;
  /** The id of the BTF that has its types, or null. */
  readonly btfId: number | null;
}

const INFO_BYTES = 88;

/**
 * A map that any loader made, opened with `openBpfMap`. It keeps the map in the kernel until it is disposed.
 *
 * @example
 * using deny = openBpfMap("/sys/fs/bpf/deny"); deny.entries()
 */
export class KernelBpfMap extends LoadedBpfMap implements Disposable {
  /** The map's id, sizes and memory use, as they were when it was opened. */
  readonly info: BpfMapInfo;
  readonly #descriptor: Descriptor;

  /** @internal */
  constructor(descriptor: Descriptor) {
    const { info, typeId, keyTypeId, valueTypeId, extra } = readMap(descriptor);
    const { name, type, keySize, valueSize, maxEntries, flags } = info;
    const btf = valueTypeId ? btfById(info.btfId ?? 0) : undefined;
    const [keyType, valueType] = [keyTypeId, valueTypeId].map((id) => id && btf?.findType(id) || null);
    const definition = {
      type,
      typeId,
      keySize,
      valueSize,
      maxEntries,
      flags,
      numaNode: 0,
      extra,
      keyType,
      valueType,
    };
    super(name, definition, descriptor, (given) => {
      throw new ObjscopeError("usage", `Cannot put "${given}" into map ${name}: expected a file descriptor`);
    });
    this.info = info;
    this.#descriptor = descriptor;
  }

  /** Closes the handle. The map stays for as long as anything else holds it. */
  [Symbol.dispose](): void {
    this.#descriptor[Symbol.dispose]();
  }
}

export function openKernelMap(what: number | string, isWritable: boolean): KernelBpfMap {
  using owner = new DisposableStack();
  const map = new KernelBpfMap(owner.use(openObject("map", what, isWritable)));
  owner.move();
  return map;
}

/** Undefined if the map is gone. */
export function mapInfoById(id: number): BpfMapInfo | undefined {
  using descriptor = findById("map", id);
  return descriptor && readMap(descriptor).info;
}

/** Reads struct bpf_map_info. */
function readMap({ fd }: Descriptor) {
  const bytes = new Uint8Array(INFO_BYTES);
  checked(bpf("getInfo", { fd, size: bytes.length, info: bytes }).result, "cannot read a map's facts");
  const cursor = new Cursor(bytes, "little");
  const words = (count: number) => Array.from({ length: count }, () => cursor.u32());
  const [typeId, id, keySize, valueSize, maxEntries, flags] = words(6);
  const name = cursor.paddedString(16);
  cursor.seek(64);
  const [btfId, keyTypeId, valueTypeId] = words(4);
  const { memlock = 0, frozen } = factsOf(fd);
  const info: BpfMapInfo = {
    ...{ id, name, type: mapType(typeId).type, keySize, valueSize, maxEntries, flags },
    ...{ memoryBytes: Number(memlock), isFrozen: frozen === "1", btfId: btfId || null },
  };
  return { info, typeId, keyTypeId, valueTypeId, extra: cursor.u64() };
}
