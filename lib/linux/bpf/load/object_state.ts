import { type BpfDataSection, type BpfGlobal, findGlobal, globalNamed } from "../../../bpf/read/globals.ts";
import type { BpfMap } from "../../../bpf/read/map_records.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { Btf } from "../../../btf/btf.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { checkLimit } from "../../../bytes/limits.ts";
import type { Descriptor } from "../../sys/libc.ts";
import { type Codec, codecOf } from "../maps/codec.ts";
import { completed, createMap } from "../maps/create_map.ts";
import { KCONFIG, type KconfigLayout, kconfigLayout, kconfigValues } from "./kconfig.ts";
import { LoadedBpfMap } from "../maps/loaded_map.ts";
import { loadObjectBtf } from "./object_btf.ts";
import type { BpfLoadOptions } from "../options.ts";
import { printkCalls } from "../printk/call_sites.ts";
import { PrintkCapture } from "../printk/capture.ts";
import { allowLockedMemory, RunningKernel } from "./running_kernel.ts";
import {
  createArenaStore,
  createSectionStore,
  isArenaSection,
  type SectionStore,
} from "../maps/section_store.ts";

/** The first program that uses such a map decides which other programs may. */
const OWNED_MAP_TYPES = /^(prog_array|(percpu_)?cgroup_storage)$/;

/** All of an object that is in the kernel before its programs are: its types, maps and variables. */
export class ObjectState {
  readonly kernel: RunningKernel;
  readonly btf: Descriptor | undefined;
  /** The types that stand in for the kernel's in CO-RE relocations. */
  readonly coreBtf: Btf | undefined;
  readonly kconfig: KconfigLayout;
  readonly maps = new Map<string, LoadedBpfMap>();
  readonly sections = new Map<string, SectionStore>();
  /** The loader adds each program that the verifier accepts. */
  readonly programs = new Map<string, Descriptor>();
  /** Present if `bpf_printk` is captured and some program calls it. */
  readonly printk?: PrintkCapture;
  readonly warnings: string[] = [];

  /** `owner` gets each kernel object as soon as it exists, so that a failure leaves none behind. */
  constructor(readonly object: BpfObject, readonly options: BpfLoadOptions, readonly owner: DisposableStack) {
    if (object.byteOrder !== "little") {
      const cause =
        "this object is big-endian and the running kernel is little-endian (compile with -target bpfel)";
      throw new ObjscopeError("unsupported", cause, { path: object.path });
    }
    this.kconfig = kconfigLayout(object);
    const given = new Map(Object.entries(options.globals ?? {}));
    const sections = this.#initialSections(given);
    this.coreBtf = options.btf instanceof Btf ? options.btf : undefined;
    checkSizes(object, options.maxEntries, "entries", 1);
    checkSizes(object, options.keySizes, "bytes of key", 0);
    checkSizes(object, options.valueSizes, "bytes of value", 0);
    allowLockedMemory();
    this.kernel = owner.use(new RunningKernel());
    if (this.kconfig.size > 0) sections.push(this.#kconfigSection(given));
    if (options.printk && object.programs().some((program) => printkCalls(program).length > 0)) {
      this.printk = new PrintkCapture(owner);
    }
    this.btf = owner.use(loadObjectBtf(object, this.warnings, this.printk !== undefined));
    for (const map of object.maps()) this.#addMap(map, sections, owner);
    for (const section of sections.filter(({ name }) => !isArenaSection(name))) {
      const [type = null] = object.btf?.findTypes(section.name, "datasec") ?? [];
      this.sections.set(section.name, createSectionStore(section, type, this.btf, owner));
    }
    this.fillInitialEntries((map) => map.type !== "prog_array");
  }

  /** Makes anew the maps that a program would come to own, so that no other program's use of them bears on it. */
  renewOwnedMaps(program: BpfProgram, owner: DisposableStack): void {
    const used = new Set(program.linked().relocations().map(({ kind, name }) => kind === "map" && name));
    for (const map of this.object.maps()) {
      if (used.has(map.name) && OWNED_MAP_TYPES.test(map.type)) this.#addMap(map, [], owner);
    }
  }

  /** Puts the maps or programs that definitions list into their maps. A program that is not loaded is left out. */
  fillInitialEntries(isChosen: (map: BpfMap) => boolean): void {
    for (const map of this.object.maps().filter(isChosen)) {
      for (const { key, name } of map.entries) {
        if (map.type !== "prog_array" || this.programs.has(name)) this.maps.get(map.name)!.set(key, name);
      }
    }
  }

  findGlobal(name: string): BpfGlobal | undefined {
    return findGlobal(this.object.globals(), name);
  }

  global(name: string): BpfGlobal & { codec: Codec } {
    const found = globalNamed(this.object.globals(), name, this.object.path);
    return { ...found, codec: codecOf(found.type, found.size, found.name) };
  }

  storeOf(section: string): SectionStore {
    const store = this.sections.get(section);
    if (store) return store;
    throw new ObjscopeError("not-found", `${section} needs an arena, and there is none`, {
      path: this.object.path,
    });
  }

  #initialSections(given: ReadonlyMap<string, BtfValue>): BpfDataSection[] {
    const sections = new Map(this.object.dataSections().map((section) => [section.name, section]));
    for (const [name, value] of given) {
      if (this.kconfig.offsets.has(name)) continue;
      const { section: sectionName, offset, codec } = this.global(name);
      const section = sections.get(sectionName)!;
      const data = section.data?.slice() ?? this.#zeros(section);
      data.set(codec.encode(value), offset);
      sections.set(sectionName, { ...section, data });
    }
    return [...sections.values()];
  }

  #kconfigSection(given: ReadonlyMap<string, BtfValue>): BpfDataSection {
    const section = { name: KCONFIG, size: this.kconfig.size, isReadOnly: true };
    const data = this.#zeros(section);
    for (const [name, bytes] of kconfigValues(this.object, this.kernel, given)) {
      data.set(bytes, this.kconfig.offsets.get(name));
    }
    return { ...section, data };
  }

  #zeros({ name, size }: { name: string; size: number }): Uint8Array {
    checkLimit("bufferBytes", size, `the size of ${name}`, { path: this.object.path });
    return new Uint8Array(size);
  }

  #addMap(declared: BpfMap, sections: readonly BpfDataSection[], owner: DisposableStack): void {
    const map = completed(resized(declared, this.options));
    using inner = map.inner && createMap(`${map.name}.inner`, completed(map.inner), this.btf);
    const descriptor = owner.use(createMap(map.name, map, this.btf, inner ?? undefined));
    const descriptorOf = (name: string) => {
      const [kind, found] = map.type === "prog_array"
        ? ["program", this.programs.get(name)]
        : ["map", this.maps.get(name)];
      if (found) return found.fd;
      throw new ObjscopeError("not-found", `no ${kind} named ${name} is loaded`, { path: this.object.path });
    };
    this.maps.set(map.name, new LoadedBpfMap(map.name, map, descriptor, descriptorOf));
    if (map.type !== "arena") return;
    const section = sections.find(({ name }) => isArenaSection(name));
    const store = createArenaStore(map.name, map, descriptor, section, this.owner);
    if (section) this.sections.set(section.name, store);
  }
}

function checkSizes(
  object: BpfObject,
  sizes: BpfLoadOptions["maxEntries"],
  unit: string,
  least: number,
): void {
  for (const [given, count] of Object.entries(sizes ?? {})) {
    const { name } = object.map(given);
    if (Number.isInteger(count) && count >= least && count < 2 ** 32) continue;
    throw new ObjscopeError(
      "usage",
      `Cannot give map ${name} ${count} ${unit}: expected a positive 32-bit integer`,
    );
  }
}

/** A key or value of another size no longer has its declared type. */
function resized(map: BpfMap, { maxEntries, keySizes, valueSizes }: BpfLoadOptions): BpfMap {
  const given = (sizes: Readonly<Record<string, number>> = {}) =>
    Object.hasOwn(sizes, map.name) ? sizes[map.name] : undefined;
  const [keySize, valueSize] = [given(keySizes) ?? map.keySize, given(valueSizes) ?? map.valueSize];
  return {
    ...{ ...map, keySize, valueSize, maxEntries: given(maxEntries) ?? map.maxEntries },
    keyType: keySize === map.keySize ? map.keyType : null,
    valueType: valueSize === map.valueSize ? map.valueType : null,
  };
}
