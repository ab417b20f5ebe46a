import { BpfCode } from "./code/code.ts";
import { contentsOf, exceptionCallbacksOf, notesOf, objectOf, registerProgram } from "./internals.ts";
import type { FunctionRange } from "./read/functions.ts";
import { ATTACH_TYPES, PROGRAM_TYPES } from "./abi/kernel_names.ts";
import { link } from "./code/link.ts";
import { FunctionNotes } from "./read/notes.ts";
import type { BpfObject } from "./object.ts";
import { NO_MEANING } from "./abi/section_names.ts";
import { SLOT_BYTES } from "./isa/slots.ts";

/**
 * One function of a BPF object: an entry point that the kernel runs, or a subprogram that others call.
 *
 * @example
 * openBpf("trace.bpf.o").program("on_enter").disassemble()
 */
export class BpfProgram extends BpfCode {
  /** The name of the ELF section that holds the function. */
  readonly section: string;
  readonly sectionIndex: number;
  /** Where the function starts in its section, in bytes. */
  readonly offset: number;
  /** True for a function that other functions call, and that cannot be loaded on its own. */
  readonly isSubprogram: boolean;
  /**
   * False for a static function. The kernel verifies a global subprogram on its own, and a static one as part
   * of each caller.
   */
  readonly isGlobal: boolean;
  /**
   * The program type as bpftool spells it, such as `kprobe`. It is null for a subprogram, and when the
   * section name implies no type.
   */
  readonly type: string | null;
  /** The program type as a value of enum bpf_prog_type, or 0 if `type` is null. */
  readonly typeId: number;
  /** The expected attach type that a loader passes to the kernel, such as `trace_fentry`, or null. */
  readonly attachType: string | null;
  /** The attach type as a value of enum bpf_attach_type, or 0 if `attachType` is null. */
  readonly attachTypeId: number;
  /**
   * The prefix of the section name, such as `uretprobe`, `tp` or `cgroup/connect4`. The `.s` of a sleepable
   * program is left out.
   */
  readonly attachKind: string | null;
  /**
   * Where the section name says to attach the program: a function, a `CATEGORY/NAME` tracepoint or a
   * `BINARY:FUNCTION`.
   */
  readonly attachTarget: string | null;
  /** The prog_flags to load the program with: BPF_F_SLEEPABLE and BPF_F_XDP_HAS_FRAGS. */
  readonly flags: number;
  /** Whether a loader loads the program by default. It is false if the section name starts with `?`. */
  readonly autoload: boolean;

  /** @internal */
  constructor(object: BpfObject, range: FunctionRange) {
    const { section, slots } = range.code;
    super(range.name, slots.slice(range.start, range.end), () => new FunctionNotes(object, range));
    const meaning = range.isSubprogram ? NO_MEANING : range.meaning;
    registerProgram(this, object);
    this.section = section.name;
    this.sectionIndex = section.index;
    this.offset = range.start * SLOT_BYTES;
    this.isSubprogram = range.isSubprogram;
    this.isGlobal = range.isGlobal;
    this.type = meaning.type;
    this.typeId = PROGRAM_TYPES.indexOf(meaning.type ?? PROGRAM_TYPES[0]);
    this.attachType = meaning.attachType;
    this.attachTypeId = ATTACH_TYPES.indexOf(meaning.attachType ?? ATTACH_TYPES[0]);
    this.attachKind = meaning.attachKind;
    this.attachTarget = meaning.attachTarget;
    this.flags = meaning.flags;
    this.autoload = !section.name.startsWith("?");
  }

  /** The functions that this one calls or passes as callbacks, in the order of their first use. */
  callees(): BpfProgram[] {
    const contents = contentsOf(objectOf(this));
    const used = notesOf(this).relocations.flatMap((relocation) => contents.calleeOf(relocation) ?? []);
    return [...new Set([...used, ...exceptionCallbacksOf(this)])];
  }

  /**
   * Links this function with every function that it calls. They are in libbpf's order, so instruction numbers
   * match those in a verifier log. Calls are resolved; relocations that need a kernel are left for the
   * loader.
   *
   * @example
   * console.log(openBpf("trace.bpf.o").program("on_enter").linked().disassemble())
   */
  linked(): BpfCode {
    return link(this);
  }

  /** A one-line summary. */
  override toString(): string {
    const type = this.isSubprogram ? "subprogram" : this.type ?? "unknown type";
    return `BpfProgram ${this.name}: ${type}, section ${this.section}, ${this.instructionCount} instructions`;
  }

  /** @internal */
  override toJSON(): Record<string, unknown> {
    const { name, section, sectionIndex, offset, type, attachType, attachKind, attachTarget } = this;
    const { flags, autoload, isSubprogram, isGlobal, instructionCount } = this;
    const place = { name, section, sectionIndex, offset };
    const attachment = { type, attachType, attachKind, attachTarget, flags, autoload };
    return { ...place, ...attachment, isSubprogram, isGlobal, instructionCount };
  }
}
