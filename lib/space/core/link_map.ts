import { addWarning, tolerate, unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { stringAt } from "../../bytes/text.ts";
import { Elf } from "../../elf/elf.ts";
import { cursorOver, wordBytesOf } from "../../elf/internals.ts";
import type { Host } from "../../host/host.ts";
import type { CoreMemory } from "./memory.ts";
import { AT_ENTRY, AT_EXECFN, AT_PHDR, type CoreNotes, type MappedFile } from "./notes.ts";
import { headerAt } from "../loaded_image.ts";

const PAGE_MASK = 0xfffn;
const PATH_BYTES = 4096;
const DT_DEBUG = 21n;

/**
 * The mapped files of a core that does not list them, as those of qemu-user and of Linux before 3.7 do not:
 * the program by the auxiliary vector, and its libraries by the list that the loader keeps for debuggers.
 */
export function filesByLinkMap(
  core: Elf,
  memory: CoreMemory,
  { auxiliary }: CoreNotes,
  { host, executable, warnings }: { host: Host; executable: string | undefined; warnings: string[] },
): MappedFile[] {
  const size = wordBytesOf(core);
  const wordAt = (address: bigint, index: number) =>
    cursorOver(core, memory.readSome(address + BigInt(index * size), size), "the loader's list").address(
      size,
    );
  const textAt = (address: bigint) => stringAt(memory.readSome(address, PATH_BYTES), 0);
  const open = (path: string, header: bigint) => {
    const elf = headerAt(memory, header) ?? unlessUnreachable(() => new Elf(host.open(path)));
    if (!elf) {
      addWarning(warnings, `${host.display(path)} was not found, and the core does not say where it was`);
    }
    return elf;
  };
  const [entry, headers] = [auxiliary.get(AT_ENTRY), auxiliary.get(AT_PHDR)];
  if (entry === undefined || headers === undefined) return [];
  const path = executable ?? textAt(auxiliary.get(AT_EXECFN) ?? 0n);
  const program = path ? open(path, headers & ~PAGE_MASK) : undefined;
  if (!program) {
    addWarning(warnings, `${core.path} does not list its files: name the program with -e`);
    return [];
  }
  const bias = entry - program.header.entry;
  const files = segmentsAsFiles(program, bias, path);
  const dynamic = program.segments().find(({ type }) => type === "DYNAMIC");
  tolerate(warnings, () => {
    let debug = 0n;
    for (let index = 0; dynamic && debug === 0n && index * size < dynamic.fileSize; index += 2) {
      const tag = wordAt(dynamic.address + bias, index);
      if (tag === 0n) break;
      if (tag === DT_DEBUG) debug = wordAt(dynamic.address + bias, index + 1);
    }
    // Each library has a segment of its own, which bounds a list that damage has made endless.
    let left = memory.segments.length;
    // struct link_map: l_addr, l_name, l_ld, l_next.
    for (let link = debug && wordAt(debug, 1); link !== 0n && left-- > 0; link = wordAt(link, 3)) {
      const [base, name] = [wordAt(link, 0), textAt(wordAt(link, 1))];
      // The loader's own name lies in the program's text, which a core may lack.
      const library = name || base === bias
        ? name
        : unlessUnreachable(() => new Elf(host.open(path)).interpreter);
      const elf = library?.includes("/") ? open(library, base) : undefined;
      if (elf) files.push(...segmentsAsFiles(elf, base, library!));
    }
  });
  return files;
}

function segmentsAsFiles(elf: Elf, bias: bigint, path: string): MappedFile[] {
  return elf.segments().filter(({ type }) => type === "LOAD").slice(0, LIMITS.loadSegments).map((segment) => {
    const address = BigInt.asUintN(64, segment.address + bias);
    const end = address + BigInt(segment.fileSize) + PAGE_MASK & ~PAGE_MASK;
    return { start: address & ~PAGE_MASK, end, fileOffset: segment.fileOffset & ~PAGE_MASK, path };
  });
}
