import { type AddressRange, parseHex } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import { type Host, textOf } from "../../host/host.ts";

/** Consecutive symbols of kallsyms with one owner: a module, `bpf` or, for the kernel's own, none. */
export interface SymbolRun extends AddressRange {
  end: bigint;
  readonly owner: string | undefined;
  /** A BPF program's name. */
  readonly program?: string;
}

/** /proc/modules. Under kptr_restrict its addresses are zero, and it gives nothing. */
export function parseModules(text: string): Map<string, AddressRange> {
  const modules = new Map<string, AddressRange>();
  for (const line of text.split("\n")) {
    const [name, size, , , , address = ""] = line.trim().split(/\s+/);
    const start = parseHex(address);
    if (start && /^\d{1,12}$/.test(size)) modules.set(name, { start, end: start + BigInt(size) });
  }
  return modules;
}

/** Only root may read these. */
export function moduleSections(host: Host, name: string): Map<string, bigint> {
  const directory = `/sys/module/${name}/sections`;
  const entries = (unlessUnreachable(() => host.list(directory)) ?? []).flatMap(({ name: section }) => {
    const address = parseHex(textOf(host, `${directory}/${section}`) ?? "");
    return address ? [[section, address] as const] : [];
  });
  return new Map(entries);
}

export function symbolRuns(kallsyms: Dso): SymbolRun[] {
  const list = internalsOf(kallsyms).symbolList!;
  const { symbols } = internalsOf(kallsyms);
  const rows = Array.from({ length: list.count }, (_, row) => row).filter((row) => list.name(row).module);
  const extents = [...new Set(rows.map((row) => symbols.extentOf(list.address(row))))].sort((a, b) => a - b);
  const runs: SymbolRun[] = [];
  extents.forEach((extent, position) => {
    if (extent < 0) return;
    const { address, end, module, name } = symbols.symbol(extent);
    const last = runs.at(-1);
    const owner = module ?? undefined;
    const continues = last && last.owner === owner && extents[position - 1] === extent - 1 &&
      last.end === address;
    if (continues && owner !== "bpf") last.end = end;
    else runs.push({ start: address, end, owner, program: owner === "bpf" ? name : undefined });
  });
  return runs;
}

/** The addresses of the kernel's own image, by its symbols or segments. Per-CPU offsets are not among them. */
export function imageRange(kernel: Dso): AddressRange | undefined {
  const { spans, symbolList: list, symbols } = internalsOf(kernel);
  const ranges: AddressRange[] = list
    ? []
    : spans.map(({ address, memorySize }) => ({ start: address, end: address + BigInt(memorySize) }));
  if (list) {
    let [lowest, highest] = [1n << 64n, -1n];
    for (let row = 0; row < list.count; row++) {
      if (list.name(row).module) continue;
      const address = list.address(row);
      if (address < lowest && address >= PER_CPU_BYTES) lowest = address;
      if (address > highest) highest = address;
    }
    ranges.push({ start: lowest, end: symbols.symbolAt(highest)?.end ?? highest });
  }
  const loaded = ranges.filter(({ start, end }) => start > 0n && start < end);
  return loaded.length === 0 ? undefined : loaded.reduce((whole, { start, end }) => ({
    start: start < whole.start ? start : whole.start,
    end: end > whole.end ? end : whole.end,
  }));
}

/** x86 links its per-CPU variables at 0. */
const PER_CPU_BYTES = 1n << 20n;
