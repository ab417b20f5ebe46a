import type { BpfDataSection, BpfGlobal } from "../../../bpf/read/globals.ts";
import type { BpfMap } from "../../../bpf/read/map_records.ts";
import type { BpfObject } from "../../../bpf/object.ts";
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
import { allowLockedMemory, RunningKernel } from "./running_kernel.ts";
import {
  createArenaStore,
  createSectionStore,
  isArenaSection,
  type SectionStore,
} from "../maps/section_store.ts";

/** All of an object that is in the kernel before its programs are: its types, maps and variables. */
export class ObjectState {
  readonly kernel: RunningKernel;
  readonly btf: Descriptor | undefined;
  readonly kconfig: KconfigLayout;
  readonly maps = new Map<string, LoadedBpfMap>();
  readonly sections = new Map<string, SectionStore>();
  /** The loader adds each program that the verifier accepts. */
  readonly programs = new Map<string, Descriptor>();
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
    const maxEntries = new Map(Object.entries(options.maxEntries ?? {}));
    for (const [name, count] of maxEntries) checkMaxEntries(object.map(name), count);
    allowLockedMemory();
    this.kernel = owner.use(new RunningKernel());
    if (this.kconfig.size > 0) sections.push(this.#kconfigSection(given));
    this.btf = owner.use(loadObjectBtf(object, this.warnings));
    for (const map of object.maps()) {
      this.#addMap({ ...map, maxEntries: maxEntries.get(map.name) ?? map.maxEntries }, sections);
    }
    for (const section of sections.filter(({ name }) => !isArenaSection(name))) {
      const [type = null] = object.btf?.findTypes(section.name, "datasec") ?? [];
      this.sections.set(section.name, createSectionStore(section, type, this.btf, owner));
    }
    this.fillInitialEntries((map) => map.type !== "prog_array");
  }

  /** Puts the maps or programs that definitions list into their maps. A program that is not loaded is left out. */
  fillInitialEntries(isChosen: (map: BpfMap) => boolean): void {
    for (const map of this.object.maps().filter(isChosen)) {
      for (const { key, name } of map.entries) {
        if (map.type !== "prog_array" || this.programs.has(name)) this.maps.get(map.name)!.set(key, name);
      }
    }
  }

  /** A function's static variable may be named without the function, if that is unambiguous. */
  findGlobal(name: string): BpfGlobal | undefined {
    const all = this.object.globals();
    const statics = all.filter((each) => each.name.endsWith(`.${name}`));
    return all.find((each) => each.name === name) ?? (statics.length === 1 ? statics[0] : undefined);
  }

  global(name: string): BpfGlobal & { codec: Codec } {
    const found = this.findGlobal(name);
    if (found) return { ...found, codec: codecOf(found.type, found.size, found.name) };
    const names = this.object.globals().filter(({ name }) => !name.includes(".")).slice(0, 20).map((
      { name },
    ) => name);
    const cause = `no global named ${name} (it has ${names.join(", ") || "none"})`;
    throw new ObjscopeError("not-found", cause, { path: this.object.path });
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

  #addMap(declared: BpfMap, sections: readonly BpfDataSection[]): void {
    const map = completed(declared);
    using inner = map.inner && createMap(`${map.name}.inner`, completed(map.inner), this.btf);
    const descriptor = this.owner.use(createMap(map.name, map, this.btf, inner ?? undefined));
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

function checkMaxEntries({ name }: BpfMap, count: number): void {
  if (Number.isInteger(count) && count > 0 && count < 2 ** 32) return;
  throw new ObjscopeError(
    "usage",
    `Cannot give map ${name} ${count} entries: expected a positive 32-bit integer`,
  );
}
