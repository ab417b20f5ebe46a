import { hex } from "../../../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import type { Dso } from "../../../dso/dso.ts";
import { openDso } from "../../../dso/open_dso.ts";
import type { SearchOptions } from "../../../dso/search/request.ts";
import { baseName, hostAt } from "../../../host/host.ts";
import { processSpace } from "../../../space/process/open_process.ts";
import { findProgram } from "../../sys/child.ts";
import type { MappedFile, TracedProcess } from "./traced_process.ts";

export interface UprobePlace {
  readonly name: string;
  readonly fileOffset: bigint;
  /** For a USDT probe: the file offset of the counter that enables it, and the id of its arguments' description. */
  readonly semaphoreOffset?: bigint;
  readonly cookie?: number;
}

/** Where a uprobe goes. */
export interface UprobePlaces {
  /** A path by which this process reaches the file. */
  readonly path: string;
  readonly places: readonly UprobePlace[];
}

const SOURCE_LINE = /^(?:([^:]+):)?([^:]+):([1-9]\d{0,8})$/;
const TARGET = /^(?:((?:[^:]|::)*?[^:]):(?!:))?(.+?)(?:\+(0x[\da-f]+|\d+))?$/i;

/**
 * Resolves `[BINARY:]FUNCTION[+OFFSET]`, `[BINARY:]0xADDRESS` or `[BINARY:]FILE:LINE`.
 * A name may be demangled, a glob, or known only
 * to the debug file. Where several functions have it, each is probed.
 */
export function findUprobePlaces(
  target: string,
  process: TracedProcess,
  search: SearchOptions,
  isReturn: boolean,
): UprobePlaces {
  const [, owner, file, line] = SOURCE_LINE.exec(target) ?? [];
  if (line) return placesOfLine(openBinary(owner, process, search), file, Number(line), isReturn);
  const [, binary, name, added = "0"] = TARGET.exec(target) ?? [, undefined, target];
  const opened = openBinary(binary, process, search);
  const { path, shown, dso } = opened;
  const fail = (cause: string) => new ObjscopeError("not-found", cause, { path: shown });
  if (/^0x[\da-f]+$/i.test(name)) {
    const fileOffset = dso.offsetOfAddress(BigInt(name) + BigInt(added));
    if (fileOffset === null) throw fail(`it has no code at ${name}`);
    checkPlace(opened, BigInt(name) + BigInt(added), isReturn);
    return { path, places: [{ name: `${shown}:${name}`, fileOffset }] };
  }
  const symbols = dso.findSymbols(name).filter(({ fileOffset }) => fileOffset !== null);
  const isGlob = /[*?]/.test(name) && !name.includes("(");
  // A .cold part is jumped to, not called, so a return probe there would overwrite the function's data.
  const functions = symbols.filter(({ type, rawName }) =>
    type === "function" && !(isGlob && /\.cold(\.\d+)?$/.test(rawName))
  );
  if (!isGlob && symbols.some(({ type }) => type === "ifunc")) {
    // An IFUNC's own code only chooses among implementations, once, as the process starts.
    const chosen = process.running && processSpace(process.pid).findSymbols(name, { dso: shown })
      .find(({ implementation }) => implementation?.dso === shown)?.implementation;
    if (!chosen) {
      throw fail(
        `${name} is an IFUNC, and the code that it chooses is known only in a running process that uses it`,
      );
    }
    functions.push(chosen);
  }
  if (functions.length === 0) {
    const isImported = dso.elf?.dynamicSymbols().some((each) => each.section === "UND" && each.name === name);
    const why = isImported
      ? `it only calls it: name the library, as in libc.so.6:${name}`
      : dso.debugSearch().explanation;
    throw fail(`no function named ${name}${why ? ` (${why})` : ""}`);
  }
  const offset = BigInt(added);
  const places = new Map(functions.map(({ name, size, fileOffset }) => {
    if (offset > 0n && offset >= size) throw fail(`${hex(offset)} is past the end of ${name}`);
    if (offset > 0n) checkPlace(opened, dso.addressOfOffset(fileOffset! + offset)!, isReturn);
    return [fileOffset, {
      name: `${shown}:${name}${offset ? `+${hex(offset)}` : ""}`,
      fileOffset: fileOffset! + offset,
    }];
  }));
  return { path, places: [...places.values()] };
}

interface Binary extends MappedFile {
  readonly dso: Dso;
}

/** Without a name, the traced executable. */
export function openBinary(name: string | undefined, process: TracedProcess, search: SearchOptions): Binary {
  const file = findBinary(name, process);
  return { ...file, dso: openDso(file.path, { ...search, root: undefined }) };
}

/** The kernel takes any offset, and a probe in the wrong place corrupts the process's code or stack. */
function checkPlace({ dso, shown }: Binary, address: bigint, isReturn: boolean): void {
  const { symbol, bounds } = dso.symbolize(address, { symbolsOnly: true });
  const start = (symbol ?? bounds)?.address;
  if (start === undefined || start === address) return;
  const nameOf = (at: bigint) => symbol ? `${symbol.name}+${hex(at - start)}` : hex(at);
  const refuse = (cause: string) =>
    new ObjscopeError("usage", `${nameOf(address)} ${cause}`, { path: shown });
  if (isReturn) throw refuse("is not the start of a function, where a return probe must be");
  const holder = dso.disassemble(address).find((each) =>
    each.address < address && address < each.address + BigInt(each.size)
  );
  if (!holder) return;
  const next = nameOf(holder.address + BigInt(holder.size));
  throw refuse(
    `is inside the ${holder.mnemonic} instruction at ${nameOf(holder.address)}; the next starts at ${next}`,
  );
}

/** As with a debugger's breakpoint, each copy of the line, inlined or not, is probed at its first instruction. */
function placesOfLine(
  { path, shown, dso }: Binary,
  file: string,
  line: number,
  isReturn: boolean,
): UprobePlaces {
  if (isReturn) throw new ObjscopeError("usage", "a return probe needs a function, not a source line");
  const { matches, hasLineInfo, files, nextLine } = dso.lineSearch(file, line);
  const copies = Map.groupBy(matches.filter(({ fileOffset }) => fileOffset !== null), ({ address }) => {
    const { symbol, frames } = dso.symbolize(address);
    const calls = frames.slice(frames.findIndex((frame) => frame.line === line) + 1);
    return [symbol?.address, ...calls.map((frame) => `${frame.file}:${frame.line}:${frame.column}`)].join();
  });
  if (copies.size === 0) {
    const why = !hasLineInfo
      ? "it has no line information"
      : files.length === 0
      ? "no such source file went into it"
      : nextLine
      ? `the next line with code is ${nextLine}`
      : "no later line has any either";
    throw new ObjscopeError("not-found", `no code for ${file}:${line} (${why})`, { path: shown });
  }
  const places = [...copies.values()].map((ranges) => {
    const first = ranges.reduce((a, b) => a.address <= b.address ? a : b);
    return {
      name: `${shown}:${file}:${line}${first.name ? ` in ${first.name}` : ""}`,
      fileOffset: first.fileOffset!,
    };
  });
  return { path, places };
}

function findBinary(name: string | undefined, process: TracedProcess): { path: string; shown: string } {
  // To a libbpf application this is the program that loads the object: here, the one that is traced.
  if (name === undefined || name === "/proc/self/exe") return process.executable();
  const isNamed = (path: string) =>
    name.includes("/")
      ? path === name
      : [name, `lib${name}`].some((each) => isSpellingOf(each, baseName(path)));
  const own = process.executable();
  const mapped = [own, ...process.mappedFiles()].find(({ shown }) => isNamed(shown));
  if (mapped) return mapped;
  if (name.includes("/")) return { path: name.startsWith("/") ? process.root + name : name, shown: name };
  const library =
    libraryDirectories().values().flatMap((directory) =>
      (unlessUnreachable(() => hostAt().list(process.root + directory)) ?? []).map((entry) =>
        `${directory}/${entry.name}`
      )
        // `libc.so` itself is a linker script.
        .filter((path) => isNamed(path) && /\.so\b/.test(path)).sort().reverse()
    ).next().value;
  const program = name.includes(".so") ? undefined : unlessUnreachable(() => findProgram(name));
  const shown = program ?? library;
  if (shown) return { path: process.root + shown, shown };
  throw new ObjscopeError("not-found", `no program or library named ${name} was found: give its path`);
}

/** `libc` and `libc.so` both stand for `libc.so.6`. */
function isSpellingOf(name: string, file: string): boolean {
  return file === name || file.startsWith(name.includes(".so") ? `${name}.` : `${name}.so`);
}

function libraryDirectories(): string[] {
  const multiarch = `${Deno.build.arch}-linux-gnu`;
  const standard = [
    "/usr/local/lib",
    `/usr/lib/${multiarch}`,
    `/lib/${multiarch}`,
    "/usr/lib64",
    "/lib64",
    "/usr/lib",
    "/lib",
  ];
  return [...Deno.env.get("LD_LIBRARY_PATH")?.split(":").filter(Boolean) ?? [], ...standard];
}
