import { compareBigints } from "../bytes/address.ts";
import type { LineCode } from "./lookup.ts";

/** A path's folders and name, with `.` and `..` resolved. */
export function partsOfPath(path: string): string[] {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts;
}

/** Whether a source file is one that the user means: a relative path has to match only its end. */
export function isPathMeant(file: string, path: string): boolean {
  const [parts, wanted] = [partsOfPath(file), partsOfPath(path)];
  return (path.startsWith("/") ? parts : parts.slice(-wanted.length)).join("/") === wanted.join("/");
}

/** Answers `LineLookup.findLine` for a format whose rows can simply be walked. */
export class LineFinder {
  readonly #isMeant = new Map<string, boolean>();
  readonly #ranges: { file: string; address: bigint; end: bigint }[] = [];
  #nextLine = Infinity;

  constructor(readonly path: string, readonly line: number) {}

  wants(file: string): boolean {
    return this.#isMeant.getOrInsertComputed(file, () => isPathMeant(file, this.path));
  }

  /** Offers a row of the line table. */
  add(file: string, line: number, address: bigint, end: bigint): void {
    if (address >= end || !this.wants(file)) return;
    if (line === this.line) this.#ranges.push({ file, address, end });
    else if (line > this.line) this.#nextLine = Math.min(this.#nextLine, line);
  }

  result(): LineCode {
    const ranges: { file: string; address: bigint; end: bigint }[] = [];
    for (const range of this.#ranges.sort((a, b) => compareBigints(a.address, b.address))) {
      const last = ranges.at(-1);
      if (last?.end === range.address && last.file === range.file) last.end = range.end;
      else ranges.push({ ...range });
    }
    const files = [...this.#isMeant].filter(([, isMeant]) => isMeant).map(([file]) => file);
    return { ranges, files, nextLine: this.#nextLine === Infinity ? null : this.#nextLine };
  }
}
