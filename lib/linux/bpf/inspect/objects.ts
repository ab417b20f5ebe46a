// Finds the kernel's BPF objects: by id, by pin, or by the descriptors of a process.
import { cString } from "../../../bytes/text.ts";
import { Btf } from "../../../btf/btf.ts";
import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { onFile } from "../../../host/file.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { bpf } from "../../sys/bpf_call.ts";
import { readBtf } from "../../sys/bpf_info.ts";
import { Descriptor, ERRNO, SystemError } from "../../sys/libc.ts";
import { refusal } from "../refusal.ts";

export type ObjectKind = "program" | "map" | "link";
/** The lines of a descriptor's file in /proc/PID/fdinfo. */
export type DescriptorFacts = Readonly<Record<string, string>>;

const COMMANDS = {
  program: { open: "openProgram", next: "nextProgram" },
  map: { open: "openMap", next: "nextMap" },
  link: { open: "openLink", next: "nextLink" },
} as const;
const READ_ONLY = 1 << 3;

function failure(errno: number, action: string): ObjscopeError {
  if (errno !== ERRNO.EPERM) return refusal(errno, action);
  return new ObjscopeError("denied", `${action}: this needs root, or CAP_SYS_ADMIN`);
}

/** Every id on the machine. */
export function allIds(kind: ObjectKind): number[] {
  const ids: number[] = [];
  while (true) {
    const reply = bpf(COMMANDS[kind].next, { id: ids.at(-1) ?? 0 });
    if (reply.result === -ERRNO.ENOENT) return ids;
    if (reply.result < 0) throw failure(-reply.result, `cannot list BPF ${kind}s`);
    ids.push(reply.output("next"));
  }
}

/** Undefined if the object is gone, or is a link that is still being made. */
export function findById(kind: ObjectKind, id: number, isWritable = false): Descriptor | undefined {
  const { result } = kind === "map"
    ? bpf("openMap", { id, flags: isWritable ? 0 : READ_ONLY })
    : bpf(COMMANDS[kind].open, { id });
  if (result >= 0) return new Descriptor(result);
  if (result !== -ERRNO.ENOENT && result !== -ERRNO.EAGAIN) {
    throw failure(-result, `cannot open BPF ${kind} ${id}`);
  }
}

/** Opens by an id, which may be text, or by the path of a pin. A pinned link stands for its program. */
export function openObject(kind: "program" | "map", what: number | string, isWritable = false): Descriptor {
  if (typeof what === "string" && !/^\d+$/.test(what)) return openPin(kind, what, isWritable);
  const id = Number(what);
  if (!Number.isInteger(id) || id < 0 || id >= 2 ** 32) {
    throw new ObjscopeError("usage", `Cannot open BPF ${kind} ${what}: expected an id or the path of a pin`);
  }
  const descriptor = findById(kind, id, isWritable);
  if (descriptor) return descriptor;
  throw new ObjscopeError("not-found", `no BPF ${kind} has the id ${id}`);
}

function openPin(kind: "program" | "map", path: string, isWritable: boolean): Descriptor {
  if (onFile(path, () => Deno.statSync(path)).isDirectory) {
    throw new ObjscopeError("unsupported", "is a directory: name one of the pins in it", { path });
  }
  const open = (flags: number) => bpf("openPin", { path: cString(path), flags }).result;
  let result = open(isWritable ? 0 : READ_ONLY);
  // A link opens only for reading and writing.
  if (result === -ERRNO.EINVAL) result = open(0);
  if (result === -ERRNO.EACCES && Deno.uid() === 0) {
    const cause = "this is no pinned BPF object (objscope bpf list reads object files)";
    throw new ObjscopeError("unsupported", cause, { path });
  }
  if (result < 0) throw new SystemError(-result, `cannot open the pin ${path}`);
  const descriptor = new Descriptor(result);
  const facts = factsOf(descriptor.fd);
  const found = facts.link_id ? "link" : facts.prog_id ? "program" : "map";
  if (found === kind) return descriptor;
  descriptor[Symbol.dispose]();
  if (found === "link" && kind === "program" && facts.prog_id) return openObject(kind, facts.prog_id);
  throw new ObjscopeError("unsupported", `this is a pinned ${found}, not a ${kind}`, { path });
}

export function factsOf(fd: number | string, pid: number | "self" = "self"): DescriptorFacts {
  const lines = (textOf(hostAt(), `/proc/${pid}/fdinfo/${fd}`) ?? "").matchAll(/^(\w+):[ \t]*(.*)$/gm);
  return Object.fromEntries(lines.map(([, name, value]) => [name, value.trim()]));
}

/** The ids of what a process has open. A program counts if a link or a perf event of the process holds it. */
export function heldBy(pid: number): Record<ObjectKind, Set<number>> {
  if (!Number.isInteger(pid) || pid <= 0) {
    throw new ObjscopeError("usage", `Cannot use ${pid} as a process id: expected a positive integer`);
  }
  const folder = `/proc/${pid}/fd`;
  if (!textOf(hostAt(), `/proc/${pid}/stat`)) {
    throw new ObjscopeError("not-found", `there is no process ${pid}`);
  }
  const held = { program: new Set<number>(), map: new Set<number>(), link: new Set<number>() };
  for (const { name } of onFile(folder, () => [...Deno.readDirSync(folder)])) {
    const path = `${folder}/${name}`;
    const target = unlessUnreachable(() => onFile(path, () => Deno.readLinkSync(path))) ?? "";
    if (target === "anon_inode:[perf_event]") {
      const reply = bpf("queryPerfEvent", { pid, fd: Number(name) });
      if (reply.result === 0) held.program.add(reply.output("program"));
    } else if (/^anon_inode:bpf[-_]/.test(target)) {
      const facts = factsOf(name, pid);
      for (
        const [kind, id] of [["program", facts.prog_id], ["map", facts.map_id], [
          "link",
          facts.link_id,
        ]] as const
      ) {
        if (id) held[kind].add(Number(id));
      }
    }
  }
  return held;
}

/** The types that came with a program or a map. */
export function btfById(id: number): Btf | undefined {
  const bytes = id > 0 ? readBtf(id) : undefined;
  return bytes && new Btf(bytes, { path: `BTF ${id}`, pointerSize: 8 });
}
