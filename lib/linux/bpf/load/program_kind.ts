import { essentialName } from "../../../bpf/co_re/types.ts";
import { HOOK_TYPES } from "../../../bpf/abi/hook_types.ts";
import { ATTACH_TYPES, PROGRAM_TYPES } from "../../../bpf/abi/kernel_names.ts";
import { objectOf } from "../../../bpf/internals.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { type SectionMeaning, sectionMeaning } from "../../../bpf/abi/section_names.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import type { Fields } from "../../sys/bpf_call.ts";
import type { BpfLoadOptions } from "../options.ts";
import { Unloadable } from "./relocate.ts";
import type { RunningKernel } from "./running_kernel.ts";

/** What the program's section says of it, or the section that the options put in its place. */
export function meaningOf(program: BpfProgram, { sections = {} }: BpfLoadOptions): SectionMeaning {
  if (!Object.hasOwn(sections, program.name)) return program;
  const meaning = sectionMeaning(sections[program.name]);
  if (meaning.type) return meaning;
  const examples = "such as xdp, tc, socket or uprobe/BINARY:FUNCTION";
  throw new ObjscopeError(
    "usage",
    `Cannot use "${sections[program.name]}" as a section: expected one ${examples}`,
  );
}

/** The fields of BPF_PROG_LOAD that say what kind of program it is, and for which hook. Throws `Unloadable`. */
export function kindFields(
  program: BpfProgram,
  meaning: SectionMeaning,
  kernel: RunningKernel,
): Fields<"loadProgram"> {
  const { type, attachType, attachKind, attachTarget, flags } = meaning;
  const advice = (example: string) => `(give one with --section ${program.name}=${example})`;
  if (!type) throw new Unloadable(`its section, ${program.section}, names no program type ${advice("NAME")}`);
  const fields = {
    type: PROGRAM_TYPES.indexOf(type),
    attachType: Math.max(0, ATTACH_TYPES.indexOf(attachType!)),
    flags,
  };
  if (type === "ext") {
    throw new Unloadable("an freplace program loads only against the running program that it replaces");
  }
  if (type === "struct_ops") return { ...fields, ...callbackFields(program, kernel) };
  const hook = HOOK_TYPES[attachKind!];
  if (!hook) return fields;
  if (!attachTarget) throw new Unloadable(`its section names no target ${advice(`${attachKind}/NAME`)}`);
  const { kind, prefix, what } = hook;
  const [name, module] = attachTarget.split(":").reverse();
  const found = kernel.findType(prefix + name, kind, module);
  if (!found) throw new Unloadable(`this kernel has no ${what} ${attachTarget}`);
  return { ...fields, attachId: found.type.id, attachBtf: found.fd };
}

/** A struct_ops program is verified as one member of the kernel's struct. */
function callbackFields(program: BpfProgram, kernel: RunningKernel): Fields<"loadProgram"> {
  for (const { type, callbacks } of objectOf(program).structOps()) {
    const member = callbacks.find((callback) => callback.program === program.name)?.member;
    if (!type || !member) continue;
    const name = essentialName(type.resolved.name);
    const found = kernel.findType(`bpf_struct_ops_${name}`, "struct") && kernel.findType(name, "struct");
    if (!found) throw new Unloadable(`this kernel has no struct_ops of type ${name}`);
    const index = found.type.members().findIndex((each) => each.name === member);
    if (index < 0) throw new Unloadable(`this kernel's struct ${name} has no member ${member}`);
    return { attachId: found.type.id, attachBtf: found.fd, attachType: index };
  }
  throw new Unloadable("no variable in .struct_ops has it as a callback");
}
