import type { BpfCode } from "../../../bpf/code/code.ts";
import { OPCODE, type Slots, WIDE } from "../../../bpf/isa/slots.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import type { BpfSourceLine } from "../../../bpf/read/notes.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { KCONFIG, kconfigLayout } from "../load/kconfig.ts";
import { Relocator, setWide, Unloadable } from "../load/relocate.ts";
import { RunningKernel } from "../load/running_kernel.ts";

/** Which program of an object file a loaded program is. */
export interface BpfProgramMatch {
  /** The object file's path, and the name of the program in it. */
  readonly object: string;
  readonly program: string;
  /**
   * `identical`: relocated for this kernel, its instructions hash to the loaded program's tag. `same-source`: they
   * do not, but the name and each source line agree, as when the compiler or the loader differs. `name-only`:
   * another version of the program.
   */
  readonly match: "identical" | "same-source" | "name-only";
}

interface Loaded {
  readonly name: string;
  readonly tag: string;
  readonly lines: () => readonly BpfSourceLine[];
}

const NAME_CHARACTERS = 15;
const tagsByObject = new WeakMap<BpfObject, Map<string, string[]>>();

export function matchProgram(loaded: Loaded, object: BpfObject): BpfProgramMatch | null {
  const tags = tagsByObject.get(object) ?? tagsByObject.set(object, tagsOf(object)).get(object)!;
  const isNamed = (name: string) => name === loaded.name || name.slice(0, NAME_CHARACTERS) === loaded.name;
  const identical = [...tags.keys()].filter((name) => tags.get(name)!.includes(loaded.tag));
  const named = [...tags.keys()].find(isNamed);
  const result = (program: string, match: BpfProgramMatch["match"]) => ({
    object: object.path,
    program,
    match,
  });
  if (identical.length > 0) return result(identical.find(isNamed) ?? identical[0], "identical");
  if (!named) return null;
  // The verifier drops the lines of dead code, so the loaded program may have fewer.
  const keyOf = ({ line, text }: BpfSourceLine) => `${line} ${text}`;
  const known = new Set(object.program(named).linked().lines().map(keyOf));
  const lines = loaded.lines().filter(({ text }) => text !== "");
  return result(
    named,
    lines.length > 0 && lines.every((line) => known.has(keyOf(line))) ? "same-source" : "name-only",
  );
}

/** The tags that each program would get here. Nothing is loaded: a tag leaves the maps' descriptors out. */
function tagsOf(object: BpfObject): Map<string, string[]> {
  using kernel = new RunningKernel();
  const sections = [KCONFIG, ...object.dataSections().map(({ name }) => name)];
  const relocator = new Relocator({
    ...{ object, kernel, coreBtf: undefined, kconfig: kconfigLayout(object) },
    maps: new Map(object.maps().map(({ name }) => [name, { fd: 0 }])),
    sections: new Map(sections.map((name) => [name, { descriptor: { fd: 0 } }])),
  });
  const tagsOfCode = (code: BpfCode) => {
    try {
      const { bytes } = withoutMaps(relocator.relocate(code).slots);
      // A tag is the start of the SHA-1 of the instructions or, from Linux 6.18, of their SHA-256.
      return ["sha1", "sha256"].map((hash) =>
        process.getBuiltinModule("node:crypto").hash(hash, bytes).slice(0, 16)
      );
    } catch (error) {
      if (error instanceof Unloadable || error instanceof ObjscopeError) return [];
      throw error;
    }
  };
  return new Map(object.entryPoints().map((program) => [program.name, tagsOfCode(program.linked())]));
}

function withoutMaps(slots: Slots): Slots {
  for (const index of slots.withOpcode(OPCODE.LOAD_WIDE)) {
    const source = slots.source(index);
    if (slots.isWide(index) && (source === WIDE.MAP || source === WIDE.MAP_VALUE)) {
      setWide(slots, index, source, 0, 0);
    }
  }
  return slots;
}
