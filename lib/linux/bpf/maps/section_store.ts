import type { BpfDataSection } from "../../../bpf/read/globals.ts";
import type { BpfMapDefinition } from "../../../bpf/read/map_records.ts";
import type { BtfType } from "../../../btf/type.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { checked, Descriptor, memoryAt, pageSize, SharedMemory, syscall } from "../../sys/libc.ts";
import { bpf } from "../../sys/bpf_call.ts";
import { reachesWholeArena } from "./arena.ts";
import { createMap, MAP_FLAG, plainDefinition, tryCreateMap } from "./create_map.ts";
import { LoadedBpfMap, rawValueOf } from "./loaded_map.ts";

/** Where the kernel keeps the variables of one data section. */
export interface SectionStore {
  readonly descriptor: Descriptor;
  /** Where in the map's value the section starts, if not at 0. */
  readonly start?: number;
  /** A copy of a variable's bytes or, in a per-CPU section, one for each CPU. */
  read(offset: number, size: number): Uint8Array | Uint8Array[];
  write(offset: number, bytes: Uint8Array): void;
}

const ONLY_KEY = new Uint8Array(4);

export function isArenaSection(name: string): boolean {
  return /^\.(addr_space|arena)(\.|$)/.test(name);
}

/** Makes the one-entry array that holds a section, whose `data` has its initial content. */
export function createSectionStore(
  { name, size, isReadOnly, data }: BpfDataSection,
  type: BtfType | null,
  btf: Descriptor | undefined,
  owner: DisposableStack,
): SectionStore {
  const isPerCpu = name.startsWith(".percpu");
  const flags = isReadOnly ? MAP_FLAG.READ_ONLY_TO_PROGRAMS : 0;
  const plain = plainDefinition(isPerCpu ? "percpu_array" : "array", {
    valueSize: size,
    flags,
    valueType: type,
  });
  // Through a mapping, one variable can be written while programs change the others.
  const mapped = isReadOnly || isPerCpu || holdsKernelObjects(type)
    ? -1
    : tryCreateMap(name, { ...plain, flags: MAP_FLAG.MAPPABLE }, btf);
  const descriptor = owner.use(mapped >= 0 ? new Descriptor(mapped) : createMap(name, plain, btf));
  const store = mapped >= 0
    ? mappedStore(descriptor, owner.use(new SharedMemory(mapped, size, "write")).bytes)
    : copiedStore(new LoadedBpfMap(name, { ...plain, valueType: null }, descriptor, () => -1), descriptor);
  if (data) store.write(0, data);
  // The verifier takes the content of a frozen map for constants, and leaves out the code that they rule out.
  if (isReadOnly) checked(bpf("freeze", { map: descriptor.fd }).result, `cannot freeze ${name}`);
  return store;
}

/** Maps an arena, as the verifier demands before a program may use it. Its variables go where libbpf puts them. */
export function createArenaStore(
  name: string,
  { maxEntries, extra }: BpfMapDefinition,
  descriptor: Descriptor,
  section: BpfDataSection | undefined,
  owner: DisposableStack,
): SectionStore {
  const [READ_AND_WRITE, MAP_SHARED] = [3, 1];
  const size = maxEntries * pageSize();
  if (section && section.size > size) {
    throw new ObjscopeError(
      "limit",
      `arena ${name} has ${size} bytes, but its variables take ${section.size}`,
    );
  }
  // The address is only a hint, so no mapping of ours can be replaced: the kernel refuses any other.
  const address = checked(
    syscall("mmap", extra, size, READ_AND_WRITE, MAP_SHARED, descriptor.fd, 0),
    `cannot map arena ${name}`,
  );
  owner.defer(() => void syscall("munmap", address, size));
  const start = section && reachesWholeArena() ? size - Math.ceil(section.size / pageSize()) * pageSize() : 0;
  const store = {
    ...mappedStore(descriptor, memoryAt(BigInt(address) + BigInt(start), section?.size ?? 1)),
    start,
  };
  if (section) store.write(0, section.data ?? new Uint8Array(section.size));
  return store;
}

function mappedStore(descriptor: Descriptor, memory: Uint8Array): SectionStore {
  // The memory is unmapped along with the descriptor, whose getter then throws.
  const whileMapped = () => (descriptor.fd, memory);
  return {
    descriptor,
    read: (offset, size) => whileMapped().slice(offset, offset + size),
    write: (offset, bytes) => whileMapped().set(bytes, offset),
  };
}

function copiedStore(map: LoadedBpfMap, descriptor: Descriptor): SectionStore {
  const stride = Math.ceil(map.definition.valueSize / 8) * 8;
  const copiesIn = (all: Uint8Array) =>
    Array.from({ length: Math.ceil(all.length / stride) }, (_, cpu) => all.subarray(cpu * stride));
  return {
    descriptor,
    read(offset, size) {
      const copies = copiesIn(rawValueOf(map, ONLY_KEY)!).map((copy) => copy.slice(offset, offset + size));
      return map.isPerCpu ? copies : copies[0];
    },
    write(offset, bytes) {
      const value = rawValueOf(map, ONLY_KEY)!;
      for (const copy of copiesIn(value)) copy.set(bytes, offset);
      checked(bpf("update", { map: map.fd, key: ONLY_KEY, value }).result, `cannot write to ${map.name}`);
    },
  };
}

/** Locks, timers, lists and kernel pointers must not be within the reach of user space. */
function holdsKernelObjects(section: BtfType | null): boolean {
  const pending = section?.variables().map(({ type }) => type.target!) ?? [];
  const seen = new Set<BtfType>();
  for (let type; (type = pending.pop()?.resolved);) {
    if (seen.size === seen.add(type).size) continue;
    if (/^bpf_(\w*spin_lock|timer|wq|task_work|list_head|rb_root|refcount)$/.test(type.name)) return true;
    if (type.kind === "ptr" && type.target!.kind === "type_tag" && type.target!.name.includes("kptr")) {
      return true;
    }
    if (type.kind === "array") pending.push(type.target!);
    for (const member of type.members()) pending.push(member.type);
  }
  return false;
}
