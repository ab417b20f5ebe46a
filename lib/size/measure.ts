import type { Archive } from "../archive/archive.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { type Dso, openDso } from "../dso/mod.ts";
import { FileMap } from "./file_map.ts";
import { Labels } from "./labels.ts";
import type { SizeKey, SizeOptions, SizeReport } from "./report.ts";
import { Tally } from "./tally.ts";

const KEYS: readonly SizeKey[] = ["section", "symbol", "unit", "template", "member"];

/** What `measure` reads: a file, and its members if it is an archive. */
export interface Measured {
  readonly file: string | Uint8Array;
  readonly path: string;
  /** The bytes that the file takes where it is stored. */
  readonly size: number;
  readonly archive?: Archive;
}

export function measure({ file, path, size, archive }: Measured, options: SizeOptions): SizeReport {
  const by = [options.by ?? "section"].flat();
  if (by.length === 0 || by.length > KEYS.length || by.some((key) => !KEYS.includes(key))) {
    throw new ObjscopeError("usage", `Cannot group sizes by "${by}": expected ${KEYS.join(", ")}`);
  }
  const tally = new Tally();
  const warnings: string[] = [];
  const addWhole = (name: string, size: number, member = name) =>
    tally.add(by.map((key) => ({ name: key === "member" ? member : name })), size, 0);
  const addElf = (dso: Dso, member: string) => {
    // For a debug file, the search may also find its binary, which is not the file that was asked about.
    const elf = dso.debugElf?.path === dso.path ? dso.debugElf : dso.elf ?? dso.debugElf;
    if (!elf) throw new ObjscopeError("malformed", "not an ELF file or an archive", { path });
    const map = new FileMap(elf);
    const labels = new Labels(map, dso);
    tally.addFile(map, by, (key) => {
      if (key === "member") return [{ start: 0, end: map.end, name: member }];
      return key === "symbol"
        ? labels.symbols(options.demangle ?? true)
        : key === "unit"
        ? labels.units()
        : labels.templates();
    });
    return [...labels.warnings, ...dso.warnings];
  };
  // An index has neither the file's sections nor its variables.
  const search = { ...options, index: false };
  if (!archive) {
    warnings.push(...addElf(openDso(file, search), path.slice(path.lastIndexOf("/") + 1)));
    if (tally.size !== size) {
      warnings.push(`it is compressed to ${size} bytes, and these are its sizes unpacked`);
    }
  } else {
    const said = archive.members().flatMap((member) => {
      if (member.isElf) {
        return addElf(openDso(member.bytes(), search), member.name).map((text) => ({ text, member }));
      }
      addWhole("[members that are not ELF]", member.size, member.name);
      return [];
    });
    for (const [text, all] of Map.groupBy(said, ({ text }) => text)) {
      const others = all.length > 1 ? ` and ${all.length - 1} more` : "";
      warnings.push(`${all[0].member.name}${others}: ${text}`);
    }
    const stored = archive.members().filter(({ fileOffset }) => fileOffset !== null);
    addWhole("[archive headers and index]", size - stored.reduce((sum, member) => sum + member.size, 0));
    if (tally.size !== size) {
      warnings.push("it is a thin archive, and the sizes include the files that it names");
    }
    warnings.push(...archive.warnings);
  }
  return { path, by, total: tally.size, memoryTotal: tally.memorySize, rows: tally.rows(), warnings };
}
