import type { Btf } from "../btf/btf.ts";
import type { ByteOrder } from "../bytes/cursor.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { decodeText, stringAt } from "../bytes/text.ts";
import type { Elf } from "../elf/elf.ts";
import { cursorOver } from "../elf/internals.ts";
import { ObjectContents } from "./contents.ts";
import { notesOf, registerObject } from "./internals.ts";
import { readCode } from "./read/code_sections.ts";
import type { BpfExtern } from "./read/externs.ts";
import { splitFunctions } from "./read/functions.ts";
import { type BpfDataSection, type BpfGlobal, readGlobals } from "./read/globals.ts";
import type { BpfMap } from "./read/map_records.ts";
import { type BpfNeeds, needsOf } from "./needs/needs.ts";
import { ObjectFile } from "./read/object_file.ts";
import { BpfProgram } from "./program.ts";
import { type BpfStructOps, readStructOps } from "./read/struct_ops.ts";

/** One edge of the call graph. */
export interface BpfCall {
  readonly caller: string;
  readonly callee: string;
  /** `subprogram` for a call, `callback` where the function's address is taken. */
  readonly kind: "subprogram" | "callback";
  /** The index of the instruction in the caller. */
  readonly instruction: number;
}

/**
 * A compiled BPF object file: its programs, maps, variables and externs. Nothing is loaded into a kernel.
 *
 * @example
 * openBpf("trace.bpf.o").maps().filter((map) => map.type === "ringbuf")
 */
export class BpfObject {
  readonly path: string;
  readonly byteOrder: ByteOrder;
  readonly elf: Elf;
  /**
   * Problems found so far that did not stop the reading: damaged parts, and things that a loader would
   * refuse.
   */
  readonly warnings: string[];
  readonly #file: ObjectFile;
  readonly #contents: ObjectContents;
  readonly #programs: readonly BpfProgram[];
  #structOps?: readonly BpfStructOps[];
  #globals?: readonly BpfGlobal[];

  /** @internal */
  constructor(elf: Elf) {
    this.#file = new ObjectFile(elf);
    this.elf = elf;
    this.path = elf.path;
    this.byteOrder = elf.byteOrder;
    this.warnings = this.#file.warnings;
    const code = readCode(this.#file);
    this.#programs = splitFunctions(this.#file, code).map((range) => new BpfProgram(this, range));
    this.#contents = new ObjectContents(this.#file, code, this.#programs);
    registerObject(this, this.#contents);
  }

  /** The `license` section, such as `GPL`, or null. */
  get license(): string | null {
    const bytes = this.#file.content("license");
    return bytes ? stringAt(bytes, 0) : null;
  }

  /** The LINUX_VERSION_CODE in the `version` section, or null. Kernels before 5.0 require it for a kprobe. */
  get version(): number | null {
    const bytes = this.#file.content("version");
    return (bytes && this.#file.tolerate(() => cursorOver(this.elf, bytes, "version").u32())) ?? null;
  }

  /** The strings of perf's `config` section, one on each line, or null if there is no such section. */
  get config(): string | null {
    const bytes = this.#file.content("config");
    return bytes ? decodeText(bytes).split("\0").filter(Boolean).join("\n") : null;
  }

  /** The object's own types, or null if it was compiled without `-g`. */
  get btf(): Btf | null {
    return this.#file.btf;
  }

  /** Every function, in file order: entry points and subprograms. */
  programs(): BpfProgram[] {
    return [...this.#programs];
  }

  /** The programs that can be loaded and attached. */
  entryPoints(): BpfProgram[] {
    return this.#programs.filter((program) => !program.isSubprogram);
  }

  /**
   * The function with this name. A section name also works, if the section holds only one function. Throws
   * `not-found` if there is none.
   *
   * @example
   * openBpf("trace.bpf.o").program("on_enter").instructions()
   */
  program(name: string): BpfProgram {
    return this.findProgram(name) ?? this.#missing("program", name, this.#programs);
  }

  /** The function with this name or section name, as `program` finds it, or undefined if there is none. */
  findProgram(name: string): BpfProgram | undefined {
    const named = this.#contents.functionNamed(name);
    const found = named ? [named] : this.#programs.filter((program) => program.section === name);
    return found.length === 1 ? found[0] : undefined;
  }

  /**
   * The maps that the object defines. For the maps that a loader creates for global variables, see
   * `dataSections`.
   */
  maps(): BpfMap[] {
    return [...this.#contents.mapsByPlace().values()];
  }

  /** The map with this name. Throws `not-found` if there is none. */
  map(name: string): BpfMap {
    return this.findMap(name) ?? this.#missing("map", name, this.maps());
  }

  /** The map with this name, or undefined if there is none. */
  findMap(name: string): BpfMap | undefined {
    return this.maps().find((map) => map.name === name);
  }

  /** The global and static variables, with their types and initial values. */
  globals(): BpfGlobal[] {
    return [...this.#globals ??= readGlobals(this.#file, this.#contents.dataSectionsByIndex())];
  }

  /** The sections that hold variables and constants, such as .data, .bss and .rodata. */
  dataSections(): BpfDataSection[] {
    return [...this.#contents.dataSectionsByIndex().values()];
  }

  /** The kconfig values, kernel symbols and kfuncs that the object declares. */
  externs(): BpfExtern[] {
    return [...this.#contents.externsByName().values()];
  }

  /** The struct_ops definitions: kernel structs whose callbacks this object implements. */
  structOps(): BpfStructOps[] {
    return [...this.#structOps ??= readStructOps(this.#file)];
  }

  /** The call graph, as one record for each call and each callback. */
  calls(): BpfCall[] {
    return this.#programs.flatMap((program) =>
      notesOf(program).relocations.flatMap(({ kind, name: callee, instruction }) =>
        kind === "subprogram" || kind === "callback"
          ? [{ caller: program.name, callee, kind, instruction }]
          : []
      )
    );
  }

  /**
   * The kernel features that the object needs, each with the first release that has it, and how much stack
   * the object uses. With `programs`, only those programs count, even if they are optional.
   *
   * @example
   * openBpf("trace.bpf.o").needs().minimumKernel
   */
  needs(options: { readonly programs?: readonly string[] } = {}): BpfNeeds {
    return needsOf(this, options.programs?.map((name) => this.program(name)));
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `BpfObject ${this.path}: ${this.entryPoints().length} programs, ${this.maps().length} maps, ${this.byteOrder}-endian`;
  }

  /** @internal */
  toJSON(): Record<string, unknown> {
    const { path, license, version, config, byteOrder } = this;
    return {
      ...{ path, license, version, config, byteOrder },
      programs: this.programs(),
      maps: this.maps(),
      globals: this.globals(),
      externs: this.externs(),
      structOps: this.structOps(),
      calls: this.calls(),
    };
  }

  #missing(what: string, name: string, known: readonly { name: string }[]): never {
    const names = known.slice(0, 10).map((each) => each.name).join(", ") + (known.length > 10 ? ", ..." : "");
    const cause = `no ${what} named ${name} (it has ${names || "none"})`;
    throw new ObjscopeError("not-found", cause, { path: this.path });
  }
}
