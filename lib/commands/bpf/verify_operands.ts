// How the operands and flags of `bpf verify` are shared out among many objects.
import type { BpfObject } from "../../bpf/mod.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { filesUnder, isFolder } from "../../host/folder.ts";
import type { BpfLoadOptions } from "../../open/bpf/live.ts";
import { openElf } from "../../open/elf.ts";
import { chosenPrograms } from "./operand.ts";

const OBJECT_FILE = /\.(o|elf)$/;

/**
 * After the first operand, an object is told from a program's or a section's name by its extension, or by being a
 * path that exists. A bare word is a program, since the application's executable often has the same name.
 */
export function splitOperands(operands: readonly string[]) {
  const isObject = (word: string, index: number) =>
    index === 0 || /\.(o|elf|c)$/.test(word) || (/[./]/.test(word) && exists(word));
  const given = operands.filter(isObject);
  const paths = given.flatMap((path) => {
    const found = exists(path) && isFolder(path) ? filesUnder(path, OBJECT_FILE).filter(isForBpf) : [path];
    if (found.length > 0) return found;
    throw new ObjscopeError("not-found", "has no BPF object whose name ends in .o or .elf", { path });
  });
  const names = operands.filter((word, index) => !isObject(word, index));
  return { paths, names, isMany: given.length > 1 || paths[0] !== given[0] };
}

/** A build folder also has the application's own objects. */
function isForBpf(path: string): boolean {
  return openElf(path).machine === "EM_BPF";
}

function exists(path: string): boolean {
  try {
    return Boolean(Deno.statSync(path));
  } catch {
    return false;
  }
}

/** For each object, the programs to load, or undefined for all. A name that no object has is an error. */
export function programsIn(
  objects: readonly BpfObject[],
  names: readonly string[],
): (string[] | undefined)[] {
  const has = (object: BpfObject, name: string) =>
    object.programs().some((program) => program.name === name || program.section === name);
  return objects.map((object) => {
    const own = names.filter((name) => isFor(object, objects, (each) => has(each, name)));
    return names.length > 0 ? chosenPrograms(object, own, []).map(({ name }) => name) : undefined;
  });
}

/** For each object, the options that name its own globals, maps and programs. */
export function optionsFor(objects: readonly BpfObject[], options: BpfLoadOptions): BpfLoadOptions[] {
  const hasMap = (object: BpfObject, name: string) => object.findMap(name) !== undefined;
  const hasGlobal = (object: BpfObject, name: string) =>
    [...object.globals(), ...object.externs()].some((each) => `.${each.name}`.endsWith(`.${name}`));
  return objects.map((object) => {
    const own = <T>(values: Readonly<Record<string, T>> = {}, has: typeof hasMap) =>
      Object.fromEntries(
        Object.entries(values).filter(([name]) => isFor(object, objects, (each) => has(each, name))),
      );
    return {
      ...options,
      globals: own(options.globals, hasGlobal),
      maxEntries: own(options.maxEntries, hasMap),
      keySizes: own(options.keySizes, hasMap),
      valueSizes: own(options.valueSizes, hasMap),
      sections: own(options.sections, (each, name) => each.findProgram(name) !== undefined),
    };
  });
}

/** What no object has is left to the first, which then reports it. */
function isFor(object: BpfObject, all: readonly BpfObject[], has: (each: BpfObject) => boolean): boolean {
  return has(object) || (object === all[0] && !all.some(has));
}
