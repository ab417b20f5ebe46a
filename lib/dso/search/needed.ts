// Finds the libraries that a file needs, by the dynamic loader's rules. The environment and the loader's cache are
// left out, so that a file reads the same for everyone.
import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { Elf } from "../../elf/elf.ts";
import { baseName, directoryName, type Host, normalize, textOf } from "../../host/host.ts";

const MULTIARCH: Readonly<Record<string, string | undefined>> = {
  EM_X86_64: "x86_64-linux-gnu",
  EM_386: "i386-linux-gnu",
  EM_AARCH64: "aarch64-linux-gnu",
  EM_RISCV: "riscv64-linux-gnu",
  EM_S390: "s390x-linux-gnu",
  EM_PPC64: "powerpc64le-linux-gnu",
};
const CONFIGURATION = "/etc/ld.so.conf";

/** A file whose needs are followed. `inherited` has the DT_RPATH folders of the files that loaded it. */
interface Loaded {
  readonly elf: Elf;
  readonly path: string;
  readonly inherited: readonly string[];
}

/** The paths of the libraries that a file itself names as needed. */
export function neededLibraries(elf: Elf, path: string, host: Host): string[] {
  return needsOf({ elf, path, inherited: [] }, systemFolders(elf, host), host).map((library) => library.path);
}

/**
 * The paths of all that the loader loads for a program. Each is listed under the base name by which it is needed,
 * and under that of the file to which this name links.
 */
export function loadedLibraries(program: Elf, path: string, host: Host): Map<string, string> {
  const folders = systemFolders(program, host);
  const paths = new Map<string, string>();
  const add = (each: string) => paths.set(baseName(each), each).set(baseName(realPath(host, each)), each);
  const loader = unlessUnreachable(() => program.interpreter);
  if (loader) add(loader);
  const pending: Loaded[] = [{ elf: program, path, inherited: [] }];
  for (const file of pending) {
    for (const library of needsOf(file, folders, host, (name) => !paths.has(baseName(name)))) {
      add(library.path);
      if (pending.length < LIMITS.neededLibraries) pending.push(library);
    }
  }
  return paths;
}

function needsOf(
  { elf, path, inherited }: Loaded,
  systemFolders: readonly string[],
  host: Host,
  isWanted = (_name: string) => true,
): Loaded[] {
  const entries = unlessUnreachable(() => elf.dynamic()) ?? [];
  const texts = (wanted: string) => entries.flatMap(({ tag, text }) => tag === wanted && text ? text : []);
  const origin = directoryName(realPath(host, path));
  const foldersIn = (tag: string) =>
    texts(tag).flatMap((list) => list.replace(/\$ORIGIN|\$\{ORIGIN\}/g, () => origin).split(":"))
      .filter((folder) => folder.startsWith("/"));
  // DT_RUNPATH serves only the file that has it, and overrides DT_RPATH, which serves what the file loads too.
  const handedOn = [...foldersIn("RPATH"), ...inherited].slice(0, LIMITS.neededLibraries);
  const runPath = foldersIn("RUNPATH").slice(0, LIMITS.neededLibraries);
  const folders = [...runPath.length > 0 ? runPath : handedOn, ...systemFolders];
  return texts("NEEDED").slice(0, LIMITS.neededLibraries).filter(isWanted).flatMap((name) => {
    for (
      const place of name.startsWith("/") ? [name] : folders.map((folder) => normalize(`${folder}/${name}`))
    ) {
      const library = unlessUnreachable(() => new Elf(host.open(place)));
      const fits = library?.machine === elf.machine && library.header.bits === elf.header.bits;
      if (fits) return { elf: library, path: place, inherited: handedOn };
    }
    return [];
  });
}

/** The usual folders, and then those that ldconfig is told of. Distributions include one folder's files. */
function systemFolders({ machine }: Elf, host: Host): string[] {
  const usual = ["/usr/lib", "/lib"].flatMap((
    base,
  ) => [`${base}/${MULTIARCH[machine] ?? ""}`, `${base}64`, base]);
  const included = (unlessUnreachable(() => host.list(`${CONFIGURATION}.d`)) ?? [])
    .map(({ name }) => `${CONFIGURATION}.d/${name}`).filter((path) => path.endsWith(".conf")).sort();
  const configured = [...included, CONFIGURATION].flatMap((path) =>
    textOf(host, path)?.match(/^\/[^\s#]+/gm) ?? []
  );
  return [...new Set([...usual, ...configured])];
}

function realPath(host: Host, path: string): string {
  return unlessUnreachable(() => host.realPath(path)) ?? path;
}
