import { baseName } from "../../lib/host/host.ts";
import type {
  BpfObject,
  Btf,
  Dso,
  Elf,
  LoadedBpf,
  Profile,
  Space,
  Type,
  Types,
  Value,
} from "../../lib/mod.ts";

type Lister = (handle: never, prefix: string) => string[];

const named = (records: readonly { name: string }[]) => records.map(({ name }) => name);
const startingWith = (prefix: string) => new RegExp(`^${RegExp.escape(prefix)}`);

/** `struct x` once that much is typed, and otherwise the bare names. */
function typeNames(btf: Btf, prefix: string): string[] {
  const kind = /^(struct|union|enum) /.exec(prefix)?.[1];
  if (!kind) return ["struct ", "union ", "enum ", ...named(btf.types())];
  return btf.types().filter((type) => type.name && type.kind.startsWith(kind)).map(({ name }) =>
    `${kind} ${name}`
  );
}

/** The members of the type that the typed path leads to. Those of an unnamed member count as its parent's. */
function memberPaths(type: Type, prefix: string): string[] {
  const path = prefix.slice(0, prefix.lastIndexOf(".") + 1);
  const namesIn = (each: Type, depth: number): string[] =>
    each.resolved.members().flatMap(({ name, type }) =>
      name ? [path + name] : depth < 8 ? namesIn(type, depth + 1) : []
    );
  return namesIn(path ? type.member(path.slice(0, -1)).type : type, 0);
}

const imageNames = (space: Space) => space.mappings().map(({ path }) => baseName(path));

/** `name` or `image!name`. With nothing typed, reading every library's symbols would take seconds. */
function symbolNames(space: Space, prefix: string): string[] {
  if (prefix === "") return imageNames(space).filter(Boolean).map((name) => `${name}!`);
  const [, image = "", dso, start] = /^((.+?)!)?(.*)$/s.exec(prefix)!;
  const symbols = space.findSymbols(startingWith(start), { dso }).map(({ name }) => image + name);
  return image ? symbols : [...symbols, ...symbolNames(space, "")];
}

/** The fields of the value that the typed path leads to, each after that path. */
function fieldPaths(prefix: string, follow: (path: string) => Value): string[] {
  const [, path = "", separator = ""] = /^(.*)(\.|->)\w*$/s.exec(prefix) ?? [];
  return follow(path).fields().map((name) => path + separator + name);
}

/** With nothing typed, there would be every variable of every library to list. */
function variablePaths(target: Dso | Space, prefix: string): string[] {
  if (/(\.|->)\w*$/.test(prefix)) return fieldPaths(prefix, (path) => target.evaluate(path));
  const [, marks, start] = /^([*&]*)(.*)$/s.exec(prefix)!;
  return start === ""
    ? []
    : endings(target.variableNames(startingAnyPart(start)), start).map((name) => marks + name);
}

function dataTypeNames(types: Types, prefix: string): string[] {
  const [, keyword = "", start] = /^((?:struct|class|union|enum) )?(.*)$/s.exec(prefix)!;
  const found = start === "" ? [] : types.findTypes(startingAnyPart(start));
  const fitting = found.filter((type) => !keyword || `${type.keyword} ` === keyword);
  return endings(named(fitting), start).map((name) => keyword + name);
}

const startingAnyPart = (start: string) => new RegExp(`^(?:[\\w ()]+::)*${RegExp.escape(start)}`);

/** Each name from the part that was typed on, since its outer namespaces may be left out. */
function endings(names: string[], start: string): string[] {
  return names.map((name) => name.startsWith(start) ? name : name.slice(name.indexOf(`::${start}`) + 2));
}

const DATA_LISTERS = {
  "variable findVariable evaluate": variablePaths,
  "type findType": (target: Dso | Space, prefix: string) => dataTypeNames(target.types, prefix),
};
const SPACE_LISTERS = { "findSymbol findSymbols": symbolNames, "dsos {dso}": imageNames, ...DATA_LISTERS };

/** For each handle, the methods whose first argument is a name. `{x}` is the option `x` of any of them. */
const LISTERS: Readonly<Record<string, Readonly<Record<string, Lister>>>> = {
  Elf: {
    "section sectionData relocations": (elf: Elf) => named(elf.sections()),
  },
  Dso: {
    "findSymbol findSymbols": (dso: Dso, prefix) => named(dso.findSymbols(startingWith(prefix))),
    ...DATA_LISTERS,
    "addressInSection": (dso: Dso) => named(dso.elf?.sections() ?? []),
  },
  BpfObject: {
    "program": (bpf: BpfObject) => named(bpf.programs()),
    "map": (bpf: BpfObject) => named(bpf.maps()),
  },
  LoadedBpf: {
    "map": (loaded: LoadedBpf) => named(loaded.maps()),
    "global setGlobal": (loaded: LoadedBpf) => named(loaded.object.globals()),
    "run": (loaded: LoadedBpf) => loaded.programs.map(({ program }) => program),
  },
  Btf: { "type": typeNames, "findTypes": (btf: Btf) => named(btf.types()) },
  BtfType: { "member findMember": memberPaths },
  Type: { "member findMember": memberPaths },
  Types: { "type findType findTypes": dataTypeNames },
  Value: { "get findMember list": (value: Value, prefix) => fieldPaths(prefix, (path) => value.get(path)) },
  Space: SPACE_LISTERS,
  Core: SPACE_LISTERS,
  Profile: {
    "{event}": (profile: Profile) => [...profile.events],
    "{callers} {callees}": (profile: Profile) => profile.report().rows.map(({ symbol }) => symbol ?? ""),
  },
};

/** The names that a handle's method takes; undefined if it takes none. They need not all start with `prefix`. */
export function namesFor(
  type: string,
  method: string,
  handle: unknown,
  prefix: string,
): string[] | undefined {
  const entry = Object.entries(LISTERS[type] ?? {}).find(([methods]) => methods.split(" ").includes(method));
  return entry?.[1](handle as never, prefix);
}

/** Whether the method only looks a name up, so that completing what follows it may call it. */
export function isLookup(type: string, method: string): boolean {
  return Object.hasOwn(LISTERS, type) &&
    /^(section|findSymbols?|program|map|type|member|dsos|findType|variable|evaluate|get)$/.test(method);
}
