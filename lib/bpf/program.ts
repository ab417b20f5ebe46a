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
  readonly section: string;
  readonly sectionIndex: number;
  /** Bytes from the start of its section. */
  readonly offset: number;
  /** Whether it is only called by others, and never loaded by itself. */
  readonly isSubprogram: boolean;
  /** The kernel verifies a global subprogram by itself, and a static one within each caller. */
  readonly isGlobal: boolean;
  /** As bpftool spells it, such as `kprobe`; null if the section's name does not tell, and for a subprogram. */
  readonly type: string | null;
  /** enum bpf_prog_type; 0 with no type. */
  readonly typeId: number;
  /** The attach type that the kernel is told to expect, such as `trace_fentry`, or null. */
  readonly attachType: string | null;
  /** enum bpf_attach_type; 0 with no attach type. */
  readonly attachTypeId: number;
  /** How the section's name starts, such as `uretprobe`, `tp` or `cgroup/connect4`, without `.s`. */
  readonly attachKind: string | null;
  /** Where to attach it: a function, a `CATEGORY/NAME` tracepoint, a `BINARY:FUNCTION`. */
  readonly attachTarget: string | null;
  /** prog_flags: BPF_F_SLEEPABLE and BPF_F_XDP_HAS_FRAGS. */
  readonly flags: number;
  /** False where the section's name starts with `?`. */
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

  /** The functions that it calls or passes as callbacks, in the order of their first use. */
  callees(): BpfProgram[] {
    const contents = contentsOf(objectOf(this));
    const used = notesOf(this).relocations.flatMap((relocation) => contents.calleeOf(relocation) ?? []);
    return [...new Set([...used, ...exceptionCallbacksOf(this)])];
  }

  /**
   * This function followed by all that it calls, in libbpf's order, so that instruction numbers match a
   * verifier log. Calls point at their callees; all that needs a kernel is left for the loader.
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
