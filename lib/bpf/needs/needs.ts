import { type BpfStackUse, stackUse } from "../code/call_chains.ts";
import { essentialName } from "../co_re/types.ts";
import { kfuncVersionIn } from "../abi/kfuncs_by_type.ts";
import { helperVersionIn } from "../abi/helpers_by_type.ts";
import { contentsOf, helperCallsOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import { groupOf, type InstructionGroup } from "../isa/groups.ts";
import { helperName } from "../abi/kernel_names.ts";
import {
  attachTypeVersion,
  compareVersions,
  helperVersion,
  kfuncVersion,
  MAP_FLAGS,
  mapTypeVersion,
  newestOf,
  programTypeVersion,
  structOpsVersion,
} from "../abi/kernel_versions.ts";
import { isGplCompatible, isGplOnly } from "../abi/license.ts";
import { linkOrder } from "../code/link.ts";
import type { BpfMapDefinition } from "../read/map_records.ts";
import type { BpfObject } from "../object.ts";
import type { BpfProgram } from "../program.ts";
import { IMPLIED_ATTACH_TYPES } from "../abi/section_names.ts";
import { codeFeatures, programFeatures, prototypeFeatures } from "../code/features.ts";
import { unguardedUses } from "./unguarded.ts";

/** One thing that a kernel must have. */
export interface BpfRequirement {
  readonly kind: typeof KINDS[number];
  readonly name: string;
  /** The first mainline Linux release that has it, such as `5.8`; null if objscope does not know. */
  readonly since: string | null;
  /**
   * True for a weak extern whose uses are guarded, and for what only programs in `?` sections use. These raise no
   * minimum.
   */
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
const OLD_MOST_FRAMES = 8;

type Need = (kind: BpfRequirement["kind"], name: string, since: string | null, isWeak?: boolean) => void;

/** With `chosen`, the needs of a loader that loads only those programs. */
export function needsOf(object: BpfObject, chosen?: readonly BpfProgram[]): BpfNeeds {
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
  const entries = chosen ?? object.entryPoints();
  const functions = linkOrder(entries);
  const required = chosen ?? entries.filter(({ autoload }) => autoload);
  const loaded = new Set(linkOrder(required));
  const levels = new Set<InstructionGroup["level"]>(["v1"]);
  const unguarded = new Set<string>();
  for (const entry of required) {
    const { weakKfuncs, contextFields } = unguardedUses(entry);
    for (const name of weakKfuncs) unguarded.add(name);
    for (const field of contextFields) needOf(entry.name)("feature", ...field);
  }
  const isGuarded = (kfunc: string) => contentsOf(object).externNamed(kfunc)!.isWeak && !unguarded.has(kfunc);
  for (const entry of entries) addProgramNeeds(entry, needOf(entry.name, !loaded.has(entry)));
  for (const each of functions) addCodeNeeds(each, needOf(each.name, !loaded.has(each)), levels, isGuarded);
  for (const [type, ofType] of Map.groupBy(entries, ({ type }) => type)) {
    const loadedOfType = new Set(linkOrder(ofType.filter((entry) => loaded.has(entry))));
    for (const each of linkOrder(type ? ofType : [])) {
      addNeedsOfType(each, type!, needOf(each.name, !loadedOfType.has(each)), isGuarded);
    }
  }
  const stack = stackUse(entries, functions);
  addStackNeeds(stack, (name) => needOf(name, !loaded.has(contentsOf(object).functionNamed(name)!)));
  for (const map of object.maps()) {
    for (const definition of map.inner ? [map, map.inner] : [map]) addMapNeeds(definition, needOf(map.name));
  }
  for (const { name, section, type } of object.structOps()) {
    const need = needOf(name, section.startsWith("?"));
    need("map-type", "struct_ops", mapTypeVersion("struct_ops"));
    const struct = essentialName(contentsOf(object).file.tolerate(() => type?.resolved.name) ?? "");
    if (struct) need("feature", `struct ${struct}`, structOpsVersion(struct));
    if (section.endsWith(".link")) need("map-flag", "BPF_F_LINK", "6.4");
  }
  const requirements = [...found.values()].map(({ users, ...rest }) => ({ ...rest, usedBy: [...users] }))
    .sort((a, b) =>
      KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || compareVersions(b.since ?? "99.0", a.since ?? "99.0")
    );
  const { license } = object;
  return {
    minimumKernel: newestOf(requirements.map(({ since, isOptional }) => isOptional ? null : since)),
    instructionSet: [...levels].sort().at(-1)!,
    license,
    isGplCompatible: isGplCompatible(license),
    licenseConflicts: isGplCompatible(license)
      ? []
      : requirements.filter((each) => each.isGplOnly).map(({ name }) => name),
    requirements,
    stack,
  };
}

function addProgramNeeds(program: BpfProgram, need: Need): void {
  const { type, attachType } = program;
  need("program-type", type ?? `the type of section ${program.section}`, type && programTypeVersion(type));
  if (attachType && !IMPLIED_ATTACH_TYPES.includes(attachType)) {
    need("attach-type", attachType, attachTypeVersion(attachType));
  }
  for (const feature of programFeatures(program)) need("feature", ...feature);
}

/** A helper or kfunc often came to one type of program later than to the kernel. */
function addNeedsOfType(
  code: BpfProgram,
  type: string,
  need: Need,
  isGuarded: (kfunc: string) => boolean,
): void {
  for (const { name: flavoured } of notesOf(code).relocations.filter(({ kind }) => kind === "kfunc")) {
    const name = essentialName(flavoured);
    const since = kfuncVersionIn(type, name);
    if (since !== kfuncVersion(name)) {
      need("feature", `${name} in ${type} programs`, since, isGuarded(flavoured));
    }
  }
  for (const id of new Set(helperCallsOf(code).map(({ id }) => id))) {
    const since = helperVersionIn(type, id);
    if (since !== helperVersion(id)) need("feature", `${helperName(id)} in ${type} programs`, since);
  }
}

function addStackNeeds(stack: BpfStackUse, needOf: (user: string) => Need): void {
  const limited = [[stack.chains, stack.limit], [stack.tailCallChains, stack.tailCallLimit - 1]] as const;
  for (const [chains, most] of limited) {
    for (const { functions, bytes, bytesOnOlderKernels } of chains) {
      const need = needOf(functions[0]);
      if (bytes <= most && bytesOnOlderKernels > most) need("feature", "frames rounded to 16 bytes", "6.9");
      if (functions.length > OLD_MOST_FRAMES) need("feature", "chains of over 8 frames", "7.2");
    }
  }
}

function addMapNeeds({ type, flags }: BpfMapDefinition, need: Need): void {
  need("map-type", type, mapTypeVersion(type));
  for (const [bit, [name, since]] of Object.entries(MAP_FLAGS)) {
    if (flags & 1 << Number(bit)) need("map-flag", name, since);
  }
}

function addCodeNeeds(
  code: BpfProgram,
  need: Need,
  levels: Set<InstructionGroup["level"]>,
  isGuarded: (kfunc: string) => boolean,
): void {
  const slots = slotsOf(code);
  const contents = contentsOf(objectOf(code));
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const group = groupOf(slots, index);
    if (group) need("instructions", group.name, group.since);
    if (group) levels.add(group.level);
  }
  for (const { id } of helperCallsOf(code)) {
    need("helper", helperName(id) ?? `unknown#${id}`, helperVersion(id));
  }
  for (const { kind, name } of notesOf(code).relocations) {
    const extern = contents.externNamed(name);
    if (kind === "kfunc") {
      const isOptional = isGuarded(name);
      // libbpf looks a kfunc up without its ___flavour.
      need("kfunc", name, kfuncVersion(essentialName(name)), isOptional);
      need("feature", "kfunc calls", "5.13", isOptional);
    }
    if (
      kind === "ksym" && extern?.type && contents.file.tolerate(() => extern.type!.resolved.kind) !== "void"
    ) {
      need("feature", "typed ksyms", "5.10", extern.isWeak);
    }
  }
  // A loader can also be handed the kernel's BTF as a file.
  if (notesOf(code).coreRelocations.length > 0) need("feature", "kernel BTF in /sys, for CO-RE", "5.4", true);
  for (const feature of [...codeFeatures(code), ...prototypeFeatures(code)]) need("feature", ...feature);
}
