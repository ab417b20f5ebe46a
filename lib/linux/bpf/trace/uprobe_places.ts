import { hex } from "../../../bytes/address.ts";
import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { openDso } from "../../../dso/open_dso.ts";
import type { SearchOptions } from "../../../dso/search/request.ts";
import { baseName, hostAt } from "../../../host/host.ts";
import { processSpace } from "../../../space/process/open_process.ts";
import { findProgram } from "../../sys/child.ts";
import type { TracedProcess } from "./traced_process.ts";

/** Where a uprobe goes. */
export interface UprobePlaces {
  /** A path by which this process reaches the file. */
  readonly path: string;
  readonly places: readonly { readonly name: string; readonly fileOffset: bigint }[];
}

const TARGET = /^(?:((?:[^:]|::)*?[^:]):(?!:))?(.+?)(?:\+(0x[\da-f]+|\d+))?$/i;

/**
 * Resolves `[BINARY:]FUNCTION[+OFFSET]` or `[BINARY:]0xADDRESS`. A name may be demangled, a glob, or known only
 * to the debug file. Where several functions have it, each is probed.
 */
export function findUprobePlaces(
  target: string,
  process: TracedProcess,
  search: SearchOptions,
): UprobePlaces {
  const [, binary, name, added = "0"] = TARGET.exec(target) ?? [, undefined, target];
  const { path, shown } = findBinary(binary, process);
  const dso = openDso(path, { ...search, root: undefined });
  const fail = (cause: string) => new ObjscopeError("not-found", cause, { path: shown });
  if (/^0x[\da-f]+$/i.test(name)) {
    const fileOffset = dso.offsetOfAddress(BigInt(name) + BigInt(added));
    if (fileOffset === null) throw fail(`it has no code at ${name}`);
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
    return [fileOffset, {
      name: `${shown}:${name}${offset ? `+${hex(offset)}` : ""}`,
      fileOffset: fileOffset! + offset,
    }];
  }));
  return { path, places: [...places.values()] };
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
