// Whether a kernel has the place that a program's section names, and how many arguments it passes there.
import type { BtfType } from "../../btf/type.ts";
import { HOOK_TYPES } from "../abi/hook_types.ts";
import { PROGRAM_FLAG } from "../abi/section_names.ts";
import { essentialName } from "../co_re/types.ts";
import { objectOf } from "../internals.ts";
import type { BpfProgram } from "../program.ts";
import { fails, type Fault, mayFail } from "./fault.ts";
import type { TargetKernel } from "./kernel.ts";

export const ARGUMENT_BYTES = 8;
const MOST_STRUCT_ARGUMENT_BYTES = 16;
const SYSCALL_PREFIXES = ["__x64_sys_", "__arm64_sys_", "__s390x_sys_", "__riscv_sys_", "__se_sys_", "sys_"];
/** These tracepoints' functions have other names than their events. */
const SYSCALL_EVENT = /^syscalls\/sys_(?:enter|exit)_(\w+)$/;
/** The hooks whose programs get the function's result after its arguments. */
const SEES_RESULT = ["fexit", "fmod_ret", "fsession", "lsm", "lsm_cgroup"];

export function targetFault(program: BpfProgram, kernel: TargetKernel): Fault | undefined {
  const { type, attachKind, attachTarget, flags } = program;
  if (type === "ext") {
    return mayFail("attach-target", "an freplace program is checked against the program that it replaces");
  }
  const hook = HOOK_TYPES[attachKind!];
  if (!hook) return attachTarget === null ? undefined : probeFault(attachKind!, attachTarget, kernel);
  if (attachTarget === null) {
    return mayFail("attach-target", `its section names no ${hook.what}, so the application must set one`);
  }
  const name = withoutModule(attachTarget);
  const found = kernel.find(hook.prefix + name, hook.kind);
  if (!found) return fails("attach-target", `the kernel has no ${hook.what} ${name}`);
  if (hook.what !== "function") return undefined;
  const sizes = found.parameters().map(({ type }) => type.size);
  if (sizes.some((size) => size === null || size > MOST_STRUCT_ARGUMENT_BYTES)) {
    return fails("attach-target", `${attachKind} programs cannot take the arguments of ${found}`);
  }
  const count = slotCount(found);
  const tooMany = count > 6 && kernel.featureFault([`over 6 arguments, as ${name} has,`, "6.6"]);
  if (tooMany) return tooMany;
  const isSleepable = flags & PROGRAM_FLAG.SLEEPABLE;
  if (isSleepable || (attachKind === "fmod_ret" && !name.startsWith("security_"))) {
    const who = isSleepable ? "a sleepable program" : "fmod_ret";
    return mayFail("attach-target", `${who} needs ${name} to allow error injection, which BTF does not show`);
  }
}

function withoutModule(target: string): string {
  return target.slice(target.indexOf(":") + 1);
}

/** These programs load whatever their target, and an application may attach them elsewhere or not at all. */
function probeFault(kind: string, target: string, kernel: TargetKernel): Fault | undefined {
  const missing = (what: string, why: string) =>
    mayFail(
      "attach-target",
      `the kernel's BTF has no ${what}, so it loads but cannot be attached, unless ${why}`,
    );
  const hasSyscall = (name: string) => SYSCALL_PREFIXES.some((prefix) => kernel.find(prefix + name, "func"));
  const syscall = /^k(ret)?syscall$/.test(kind) ? target : SYSCALL_EVENT.exec(target)?.[1];
  if (syscall) {
    // pahole leaves out aliases, and with them some or all of the system calls' entry functions.
    const isListed = hasSyscall(syscall) || kernel.find(`__do_sys_${syscall}`, "func") || !hasSyscall("read");
    return isListed ? undefined : missing(`system call ${syscall}`, "BTF has left it out");
  }
  if (/^(k(ret)?probe|f(entry|exit|session)\.multi)/.test(kind)) {
    // A probe may name a copy that the compiler made, such as `f.isra.0`, or an offset, as in `f+8`.
    const pattern = withoutModule(target).replace(/[.+].*/, "");
    if (/^0x/.test(pattern) || kernel.hasFunctionLike(pattern)) return undefined;
    return missing(`function ${pattern}`, "a module has it or BTF has left it out");
  }
  if (!/^(raw_)?(tp|tracepoint)/.test(kind) || target.startsWith("ftrace/")) return undefined;
  const name = target.slice(target.indexOf("/") + 1);
  // Before Linux 5.5, BTF has no type for any tracepoint.
  if (kernel.find(`btf_trace_${name}`, "typedef") || !kernel.find("btf_trace_sched_switch", "typedef")) {
    return undefined;
  }
  return missing(`tracepoint ${name}`, "a module has it");
}

/** What a program's context holds, if it is an array of arguments. */
export interface HookArguments {
  /** The number of 8-byte slots. */
  readonly count: number;
  readonly description: string;
}

export function hookArguments(program: BpfProgram, kernel: TargetKernel): HookArguments | undefined {
  const { type, attachKind, attachTarget } = program;
  const described = (what: string, count: number, hasResult = false) => ({
    count: count + Number(hasResult),
    description: `${what} has ${count} argument${count === 1 ? "" : "s"}${hasResult ? " and a result" : ""}`,
  });
  if (type === "struct_ops") {
    for (const ops of objectOf(program).structOps()) {
      const member = ops.callbacks.find((callback) => callback.program === program.name)?.member;
      const struct = member && kernel.find(essentialName(ops.type?.resolved.name ?? ""), "struct");
      const prototype = struct && struct.findMember(member)?.type.resolved.target?.resolved;
      if (prototype) return described(`callback ${member}`, slotCount(prototype));
    }
  }
  const hook = HOOK_TYPES[type?.startsWith("raw_tracepoint") ? "tp_btf" : attachKind!];
  if (!hook || hook.what === "iterator" || attachTarget === null) return undefined;
  const name = withoutModule(attachTarget);
  const found = kernel.find(hook.prefix + name, hook.kind);
  const prototype = hook.kind === "typedef" ? found?.resolved.target?.resolved : found?.target;
  if (!prototype) return undefined;
  // A tracepoint's first parameter is for the kernel's own use.
  if (hook.kind === "typedef") return described(`tracepoint ${name}`, prototype.parameters().length - 1);
  const hasResult = SEES_RESULT.includes(attachKind!) && prototype.target?.resolved.kind !== "void";
  return described(`${hook.what} ${name}`, slotCount(prototype), hasResult);
}

function slotCount(prototype: BtfType): number {
  return prototype.parameters().reduce(
    (sum, { type }) => sum + Math.ceil((type.size || 1) / ARGUMENT_BYTES),
    0,
  );
}
