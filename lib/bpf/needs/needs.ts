import { type BpfStackUse, stackUse } from "../code/call_chains.ts";
import { adjacency, basicBlocks } from "../code/flow.ts";
import { contentsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { groupOf, type InstructionGroup } from "../isa/groups.ts";
import { helperName } from "../abi/kernel_names.ts";
import {
  attachTypeVersion,
  compareVersions,
  helperVersion,
  kfuncVersion,
  MAP_FLAGS,
  mapTypeVersion,
  programTypeVersion,
} from "../abi/kernel_versions.ts";
import { isGplCompatible, isGplOnly } from "../abi/license.ts";
import { linkOrder } from "../code/link.ts";
import { findLoops } from "../code/loops.ts";
import type { BpfMapDefinition } from "../read/map_records.ts";
import type { BpfObject } from "../object.ts";
import type { BpfProgram } from "../program.ts";
import { PROGRAM_FLAG } from "../abi/section_names.ts";
import { OPCODE, PSEUDO } from "../isa/slots.ts";

/** One thing that a kernel must have. */
export interface BpfRequirement {
  readonly kind: typeof KINDS[number];
  readonly name: string;
  /** The first mainline Linux release that has it, such as `5.8`; null if objscope does not know. */
  readonly since: string | null;
  /** True for a weak extern, and for what only programs in `?` sections use. These raise no minimum. */
  readonly isOptional: boolean;
  readonly isGplOnly: boolean;
  /** The functions or maps that use it. */
  readonly usedBy: readonly string[];
}

/** What an object asks of a kernel. */
export interface BpfNeeds {
  /** The latest `since` among the requirements that are not optional; null if there is none. */
  readonly minimumKernel: string | null;
  /** The `-mcpu` level of the newest instruction used. */
  readonly instructionSet: InstructionGroup["level"];
  readonly license: string | null;
  readonly isGplCompatible: boolean;
  /** The GPL-only requirements that the license does not allow. */
  readonly licenseConflicts: readonly string[];
  readonly requirements: readonly BpfRequirement[];
  readonly stack: BpfStackUse;
}

const KINDS = [
  "program-type",
  "attach-type",
  "map-type",
  "map-flag",
  "helper",
  "kfunc",
  "instructions",
  "feature",
] as const;
/** libbpf passes these, but kernels from before they had a name load the program all the same. */
const IMPLIED_ATTACH_TYPES = ["xdp", "sk_reuseport_select"];
/** BPF_MAXINSNS, which bound every program until Linux 5.2. */
const OLD_MOST_INSTRUCTIONS = 4096;
const TAIL_CALL_HELPER = 12;

type Need = (kind: BpfRequirement["kind"], name: string, since: string | null, isWeak?: boolean) => void;

export function needsOf(object: BpfObject): BpfNeeds {
  const found = new Map<
    string,
    Omit<BpfRequirement, "usedBy"> & { isOptional: boolean; users: Set<string> }
  >();
  const needOf = (user: string, isUserOptional = false): Need => (kind, name, since, isWeak = false) => {
    const key = `${kind} ${name}`;
    const entry = found.get(key) ??
      { kind, name, since, isOptional: true, isGplOnly: isGplOnly(kind, name), users: new Set<string>() };
    found.set(key, { ...entry, isOptional: entry.isOptional && (isWeak || isUserOptional) });
    entry.users.add(user);
  };
  const entries = object.entryPoints();
  const functions = linkOrder(entries);
  const loaded = new Set(linkOrder(entries.filter(({ autoload }) => autoload)));
  const levels = new Set<InstructionGroup["level"]>(["v1"]);
  for (const entry of entries) addProgramNeeds(entry, needOf(entry.name, !entry.autoload));
  for (const each of functions) addCodeNeeds(each, needOf(each.name, !loaded.has(each)), levels);
  for (const map of object.maps()) {
    for (const definition of map.inner ? [map, map.inner] : [map]) addMapNeeds(definition, needOf(map.name));
  }
  for (const { name, section } of object.structOps()) {
    const need = needOf(name, section.startsWith("?"));
    need("map-type", "struct_ops", mapTypeVersion("struct_ops"));
    if (section.endsWith(".link")) need("map-flag", "BPF_F_LINK", "6.4");
  }
  const requirements = [...found.values()].map(({ users, ...rest }) => ({ ...rest, usedBy: [...users] }))
    .sort((a, b) =>
      KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareVersions(b.since ?? "99.0", a.since ?? "99.0")
    );
  const versions = requirements.flatMap(({ since, isOptional }) => since && !isOptional ? [since] : []);
  const { license } = object;
  return {
    minimumKernel: versions.sort(compareVersions).at(-1) ?? null,
    instructionSet: [...levels].sort().at(-1)!,
    license,
    isGplCompatible: isGplCompatible(license),
    licenseConflicts: isGplCompatible(license)
      ? []
      : requirements.filter((each) => each.isGplOnly).map(({ name }) => name),
    requirements,
    stack: stackUse(entries, functions),
  };
}

function addProgramNeeds(program: BpfProgram, need: Need): void {
  const { type, attachType, flags } = program;
  need("program-type", type ?? `the type of section ${program.section}`, type && programTypeVersion(type));
  if (attachType && !IMPLIED_ATTACH_TYPES.includes(attachType)) {
    need("attach-type", attachType, attachTypeVersion(attachType));
  }
  if (flags & PROGRAM_FLAG.SLEEPABLE) need("feature", "sleepable programs", "5.10");
  if (flags & PROGRAM_FLAG.XDP_HAS_FRAGS) need("feature", "XDP fragments", "5.18");
  if (hasMoreInstructions(program, OLD_MOST_INSTRUCTIONS)) need("feature", "over 4096 instructions", "5.2");
}

/** Stops at the bound, so that many programs over one large library cost little each. */
function hasMoreInstructions(program: BpfProgram, bound: number): boolean {
  const reached = new Set([program]);
  let count = 0;
  for (const each of reached) {
    if ((count += each.instructionCount) > bound) return true;
    for (const callee of each.callees()) reached.add(callee);
  }
  return false;
}

function addMapNeeds({ type, flags }: BpfMapDefinition, need: Need): void {
  need("map-type", type, mapTypeVersion(type));
  for (const [bit, [name, since]] of Object.entries(MAP_FLAGS)) {
    if (flags & 1 << Number(bit)) need("map-flag", name, since);
  }
}

function addCodeNeeds(code: BpfProgram, need: Need, levels: Set<InstructionGroup["level"]>): void {
  const slots = slotsOf(code);
  const contents = contentsOf(objectOf(code));
  const relocated = new Set(notesOf(code).relocations.map(({ instruction }) => instruction));
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const group = groupOf(slots, index);
    if (group) need("instructions", group.name, group.since);
    if (group) levels.add(group.level);
    if (
      slots.opcode(index) !== OPCODE.CALL || slots.source(index) !== PSEUDO.HELPER || relocated.has(index)
    ) continue;
    const id = slots.immediate(index);
    need("helper", helperName(id) ?? `unknown#${id}`, helperVersion(id));
    if (id === TAIL_CALL_HELPER && (code.isSubprogram || code.callees().length > 0)) {
      need("feature", "tail calls together with subprograms", "5.10");
    }
  }
  for (const { kind, name } of notesOf(code).relocations) {
    const extern = contents.externNamed(name);
    // libbpf looks a kfunc up without its ___flavour.
    if (kind === "kfunc") {
      need("kfunc", name, kfuncVersion(name.replace(/(?<=[^_])___[^_].*/, "")), extern?.isWeak);
    }
    if (kind === "kfunc") need("feature", "kfunc calls", "5.13", extern?.isWeak);
    if (
      kind === "ksym" && extern?.type && contents.file.tolerate(() => extern.type!.resolved.kind) !== "void"
    ) {
      need("feature", "typed ksyms", "5.10", extern.isWeak);
    }
    if (kind === "global" || kind === "string" || kind === "kconfig") need("feature", "global data", "5.2");
    if (kind === "subprogram") need("feature", "calls between BPF functions", "4.16");
    if (kind === "callback") need("feature", "callbacks", "5.13");
  }
  // A loader can also be handed the kernel's BTF as a file.
  if (notesOf(code).coreRelocations.length > 0) need("feature", "kernel BTF in /sys, for CO-RE", "5.4", true);
  const { successors, predecessors } = adjacency(basicBlocks(code));
  if (findLoops(successors, predecessors).length > 0) need("feature", "bounded loops", "5.3");
}
