import type { BtfType, BtfValue } from "../../btf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import type { BpfEntry, BpfEvent, BpfTrace, LoadedBpf, LoadedBpfMap } from "../../open/bpf/live.ts";
import type { MapContent, ObjectContent, Stacks } from "../../render/bpf/content.ts";
import { formatHistogram, type HistogramScale } from "../../render/bpf/histogram.ts";
import { isZero } from "../../render/bpf/values.ts";
import { tell } from "../cli/output.ts";

/**
 * The map types whose entries are printed. Other types hold stacks, events or kernel objects, or cannot be
 * listed.
 */
const HOLDS_DATA = /^((lru_)?(percpu_)?r?hash|(percpu_)?array|lpm_trie|queue|stack)$/;

/** Finds the stacks that `--stack MEMBER[=MAP]` names in events and map entries. */
export class StackFinder {
  /** The members that no record has had so far. */
  readonly unseen: Set<string>;
  readonly #maps: Map<string, string | undefined>;

  constructor(readonly trace: BpfTrace, words: readonly string[]) {
    this.#maps = new Map(words.map((word) => word.split("=", 2) as [string, string | undefined]));
    this.unseen = new Set(this.#maps.keys());
  }

  get hasFoundAll(): boolean {
    return this.#maps.size > 0 && this.unseen.size === 0;
  }

  stacksIn(...records: (BtfValue | null)[]): Stacks | undefined {
    const found = records.flatMap((record) =>
      [...this.#maps].flatMap(([name, map]) => {
        if (typeof record !== "object" || !record || !Object.hasOwn(record, name)) return [];
        this.unseen.delete(name);
        return [[name, this.trace.stack((record as Record<string, BtfValue>)[name], map)] as const];
      })
    );
    return found.length > 0 ? Object.fromEntries(found) : undefined;
  }
}

export function eventRecord({ map, cpu, data, value, rest }: BpfEvent, stacks?: Stacks): unknown {
  return { map, cpu, value, data: value === null ? data : undefined, rest: rest ?? undefined, stacks };
}

export function tellLosses({ lostEvents, lostMessages }: LoadedBpf): void {
  if (lostEvents > 0) tell(`warning: ${lostEvents} events were lost, as a perf buffer was full`);
  if (lostMessages > 0) {
    tell(`warning: ${lostMessages} messages of bpf_printk were lost, as their buffer was full`);
  }
}

/** Reads the maps and the writable globals. It empties queues and stacks, which cannot be read otherwise. */
export function readContent(loaded: LoadedBpf, finder?: StackFinder): ObjectContent {
  const read = (types: RegExp) =>
    loaded.maps().filter(({ name, definition }) =>
      types.test(definition.type) && !name.startsWith("__bpf_usdt_")
    ).map((map) => readMap(map, finder));
  const maps = read(HOLDS_DATA);
  // Stacks are shown once: with the records that refer to them, if those were found.
  const stacks = finder && !finder.hasFoundAll ? read(/^stack_trace$/) : [];
  return { maps: [...maps, ...stacks], globals: readGlobals(loaded) };
}

/** Null pointers are skipped: such a global is usually declared only to keep its type in the BTF. */
function readGlobals(loaded: LoadedBpf): ObjectContent["globals"] {
  return loaded.object.globals().filter(({ isReadOnly, size }) => !isReadOnly && size > 0)
    .map(({ name, type }) => ({ name, type, value: loaded.global(name) }))
    .filter(({ type, value }) => value !== 0n || type?.resolved.kind !== "ptr");
}

function readMap(map: LoadedBpfMap, finder: StackFinder | undefined): MapContent {
  const { name, isPerCpu, definition: { type, keyType, valueType } } = map;
  const entries = entriesOf(map).map(({ key, value }) => {
    if (type !== "stack_trace") {
      const wholes = { [`${name}.key`]: key, [`${name}.value`]: value };
      return { key, value, stacks: finder?.stacksIn(key, value, wholes) };
    }
    const frames = finder!.trace.stack(key, name);
    return { key, value: frames.map(({ address }) => address), stacks: { [name]: frames } };
  });
  return { name, type, keyType, valueType, isPerCpu, entries };
}

/** Whether an entry of an array is all zeros, on every CPU. */
export function isUnused({ isPerCpu, definition: { valueType } }: LoadedBpfMap, value: BtfValue): boolean {
  return isPerCpu ? (value as BtfValue[]).every((copy) => isZero(copy, valueType)) : isZero(value, valueType);
}

function entriesOf(map: LoadedBpfMap): BpfEntry[] {
  const { type } = map.definition;
  if (type.endsWith("array")) return map.entries().filter(({ value }) => !isUnused(map, value));
  if (type !== "queue" && type !== "stack") {
    // A hash map has no order of its own, so the largest counts go first.
    const weight = ({ value }: BpfEntry) =>
      [value].flat().reduce<number>((sum, each) => sum + amountOf(each), 0);
    return map.entries().sort((a, b) =>
      weight(b) - weight(a) || amountOf(a.key) - amountOf(b.key) || String(a.key).localeCompare(String(b.key))
    );
  }
  const entries: BpfEntry[] = [];
  for (let value; (value = map.pop()) !== undefined;) entries.push({ key: entries.length, value });
  return entries;
}

function amountOf(value: BtfValue): number {
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : 0;
}

/** Reads `--hist NAME[:linear]`. A name or a shape that cannot be shown fails now, not after the trace. */
export function chosenHistograms(loaded: LoadedBpf, words: readonly string[]): Map<string, HistogramScale> {
  return new Map(words.map((word) => {
    const [, name, scale = "log2"] = /^(.*?)(?::(log2|linear))?$/s.exec(word)!;
    const global = loaded.object.globals().find((each) => each.name === name);
    const map = global ? undefined : loaded.map(name);
    const { keyType = null, valueType = global?.type ?? null, type = "array" } = map?.definition ?? {};
    const zero = (type: BtfType | null) => type?.decode(new Uint8Array(type.size!)) ?? 0;
    if (!HOLDS_DATA.test(type) || (global && typeof zero(valueType) !== "object")) {
      throw new ObjscopeError("usage", `--hist ${name}: expected a hash or array map, or a global array`);
    }
    const entries = [{ key: zero(keyType), value: zero(valueType) }];
    formatHistogram({ name, type, keyType, valueType, isPerCpu: false, entries }, "log2");
    return [name, scale as HistogramScale];
  }));
}
