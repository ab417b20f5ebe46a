import { hex } from "../../bytes/address.ts";
import { uncompressed } from "../../bytes/compress/compressed_file.ts";
import { zlib } from "../../bytes/compress/decompress.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { Elf } from "../../elf/elf.ts";
import { elfSource } from "../../elf/internals.ts";
import type { GoTable } from "../../go/table.ts";
import type { GsymFile } from "../../gsym/file.ts";
import type { OpenIndex } from "../../index/file.ts";
import { blocksOf } from "../../host/content_id.ts";
import type { SymbolList } from "../../symbol/symbol_list.ts";
import type { DsoType } from "./patterns.ts";
import type { Candidate } from "./scope.ts";

/** The verdict on one path. */
export type AttemptOutcome =
  | "found"
  | "missing"
  | "wrong-build-id"
  | "wrong-crc"
  | "wrong-layout"
  | "wrong-release"
  | "changed"
  | "no-debug-info"
  | "restricted"
  | "denied"
  | "unreadable";

/** One path that a search tried. */
export interface Attempt {
  readonly rule: DsoType;
  readonly path: string;
  readonly outcome: AttemptOutcome;
  /** For a refused file: the build id or CRC that was wanted, and the one that it has. */
  readonly expected?: string;
  readonly actual?: string | null;
  /** Why it could not be read, or was not used. */
  readonly detail?: string;
}

export type Verdict = Omit<Attempt, "rule" | "path">;

/** A file that was accepted. */
export interface Found {
  readonly rule: DsoType;
  readonly path: string;
  /** Absent for a text table. */
  readonly elf?: Elf;
  /** Where it is, for finding the files that it refers to. Absent when it is no file of its own. */
  readonly candidate?: Candidate;
  /** Its identity was checked against that of the code in question. */
  readonly isVerified: boolean;
}

/** Whether two build ids agree, given that perf cuts one to 20 bytes and pads it there with zeros. */
export function isSameBuildId(a: string, b: string): boolean {
  return a.length > 40 && b.length > 40
    ? a === b
    : a.slice(0, 40).padEnd(40, "0") === b.slice(0, 40).padEnd(40, "0");
}

export function hasSymtab(elf: Elf): boolean {
  return elf.sections().some(({ type }) => type === "SYMTAB");
}

export function hasDwarf(elf: Elf): boolean {
  return [".debug_info", ".debug_line"].some((name) => (elf.section(name)?.type ?? "NOBITS") !== "NOBITS");
}

/** A separate debug file keeps the section headers of the code, but not its bytes. */
export function hasCode(elf: Elf): boolean {
  const loaded = elf.sections().filter(({ flags, type, size }) =>
    flags.includes("A") && type !== "NOTE" && size > 0
  );
  const code = loaded.filter(({ flags }) => flags.includes("X"));
  return loaded.length === 0 || (code.length > 0 ? code : loaded).some(({ type }) => type !== "NOBITS");
}

/** One search: the paths that were tried, and the files that give the code, the symbols and the DWARF. */
export class Search {
  readonly attempts: Attempt[] = [];
  readonly warnings: string[] = [];
  /** The code itself, with the segments that were mapped. */
  runtime?: Found;
  symbols?: Found;
  dwarf?: Found;
  /** The file that gives source lines in another format than DWARF. */
  lines?: Found;
  /** A Go program's own table, if the program lacks a symbol table or DWARF. */
  go?: GoTable;
  /** The index that answers in place of the symbol table and the DWARF. */
  index?: Found & { readonly source: ByteSource; readonly open: OpenIndex };
  gsym?: GsymFile;
  /** Symbols that came from text or from the request. */
  list?: SymbolList;
  /** The code of listed symbols: the kcore that came with kallsyms, or what a recording has of a BPF program. */
  memory?: Elf;
  /** The identity that candidates must have. */
  buildId?: string;
  crc?: number;
  /** The build id is known to be that of the code in question, not just of a file at its path. */
  isIdentityKnown: boolean;
  /** The binary at hand is known not to be the code in question. */
  isMismatch = false;
  readonly #tried = new Set<string>();

  constructor(buildId: string | undefined) {
    this.buildId = buildId;
    this.isIdentityKnown = buildId !== undefined;
  }

  get hasDebugInfo(): boolean {
    return this.dwarf !== undefined && this.symbols !== undefined && this.symbols.rule !== "gnu-debugdata";
  }

  /** Keeps a path from being tried. */
  exclude(path: string): void {
    this.#tried.add(path);
  }

  /** Records the verdict of `judge` on a path, unless that path has had one. Failing to read is a verdict too. */
  attempt(rule: DsoType, path: string, judge: () => Verdict): boolean {
    if (this.#tried.has(path)) return false;
    this.#tried.add(path);
    const verdict = verdictOf(judge);
    this.attempts.push({ rule, path, ...verdict });
    return verdict.outcome === "found";
  }

  /** Tries an ELF file. `objection` may refuse one whose identity passed or could not be checked. */
  tryFile(candidate: Candidate, objection?: (elf: Elf) => Verdict | undefined): boolean {
    const { rule, host, path } = candidate;
    return this.attempt(rule, host.display(path), () => {
      const source = host.open(path);
      if (source.size === 0 && rule === "debuginfod-cache") {
        return { outcome: "missing", detail: "elfutils noted here that no server had it" };
      }
      const content = uncompressed(source);
      const elf = new Elf(content);
      const { isVerified, refusal } = this.check(elf);
      const found = {
        rule: content === source ? rule : compressedRule(rule),
        path: elf.path,
        elf,
        candidate,
        isVerified,
      };
      return refusal ?? objection?.(elf) ?? this.accept(found);
    });
  }

  /** By build id, else by the debuglink's CRC, else by whatever can still be compared. */
  check(elf: Elf): { isVerified: boolean; refusal?: Verdict } {
    const refuse = (refusal: Verdict) => ({ isVerified: false, refusal });
    const actual = elf.buildId;
    if (this.buildId && (actual || this.crc === undefined)) {
      if (actual && isSameBuildId(actual, this.buildId)) return { isVerified: this.isIdentityKnown };
      return refuse({ outcome: "wrong-build-id", expected: this.buildId, actual });
    }
    if (this.crc !== undefined) {
      const crc = crc32Of(elfSource(elf));
      if (crc === this.crc) return { isVerified: this.isIdentityKnown };
      return refuse({ outcome: "wrong-crc", expected: hex(this.crc), actual: hex(crc) });
    }
    const [expected, found] = [this.runtime?.elf, elf].map((each) => each && layoutOf(each));
    if (expected && expected !== found) return refuse({ outcome: "wrong-layout", expected, actual: found });
    return { isVerified: false };
  }

  /** Uses a file for whichever of the code, the symbols and the DWARF it has and are still missing. */
  accept(found: Found & { elf: Elf }): Verdict {
    const { elf } = found;
    if (hasCode(elf)) this.runtime ??= found;
    if (hasDwarf(elf)) this.dwarf ??= found;
    // A full table replaces the few symbols of .gnu_debugdata, and one that comes with DWARF replaces any.
    if (hasSymtab(elf) && (!this.symbols || this.symbols.rule === "gnu-debugdata" || this.dwarf === found)) {
      this.symbols = found;
    }
    this.buildId ??= elf.buildId ?? undefined;
    if (hasSymtab(elf) || hasDwarf(elf)) return { outcome: "found" };
    return { outcome: "no-debug-info", detail: "it has neither .symtab nor DWARF" };
  }
}

export function compressedRule(rule: DsoType): DsoType {
  return rule === "system-path-kmodule" || rule === "guest-kmodule" ? `${rule}-comp` : rule;
}

export function verdictOf(judge: () => Verdict): Verdict {
  try {
    return judge();
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    if (error.code === "not-found") return { outcome: "missing" };
    return { outcome: error.code === "denied" ? "denied" : "unreadable", detail: error.message };
  }
}

function layoutOf(elf: Elf): string {
  return `${elf.machine}, ${elf.section(".text")?.size ?? 0} bytes of .text`;
}

function crc32Of(source: ByteSource): number {
  return blocksOf(source).reduce((crc, block) => zlib().crc32(block, crc), 0);
}
