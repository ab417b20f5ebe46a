import assert from "node:assert/strict";
import { ROOT } from "./support/run.ts";
import { sourcesUnder } from "./support/sources.ts";

// The table of docs/architecture.md. Every folder may also import bytes and arch.
const FORMATS = {
  bytes: "",
  arch: "",
  archive: "elf",
  go: "elf symbol",
  gsym: "symbol",
  elf: "",
  ctype: "symbol",
  value: "symbol ctype",
  dwarf: "symbol ctype",
  btf: "symbol ctype",
  bpf: "elf btf ctype",
  symbol: "demangle",
  index: "symbol",
  demangle: "",
  recording: "btf symbol",
  unwind: "dwarf recording",
};
const MAY_IMPORT = {
  ...FORMATS,
  host: "archive recording",
  disasm: "host",
  dso: "index disasm host go gsym elf dwarf symbol demangle ctype btf value",
  space: "archive recording disasm host elf dwarf symbol demangle dso unwind ctype value",
  profile: "disasm host archive elf symbol demangle recording dso unwind space",
  linux: "disasm host elf symbol bpf btf dso space recording ctype unwind value",
  size: "archive elf dwarf demangle dso",
  abi: "elf dwarf ctype demangle symbol dso",
  open:
    "size gsym host index archive elf symbol demangle bpf btf dso space recording profile linux render viewer ctype",
  viewer: "",
  render: "viewer",
  commands: "render",
};
/** What commands may use besides public names: reading their input and writing their output. */
const COMMAND_PLUMBING = [
  "lib/host/file.ts",
  "lib/host/folder.ts",
  "lib/host/output/atomic_file.ts",
  "lib/host/caller.ts",
  "lib/host/output/inputs.ts",
  "lib/host/output/target.ts",
  "lib/host/slow_lookups.ts",
  "lib/host/terminal.ts",
];
/** What printers may load besides types: the columns of a batch, and the demangler. Neither reads a file. */
const RENDER_HELPERS = [
  "lib/dso/locations.ts",
  "lib/demangle/mod.ts",
  "lib/demangle/short_names.ts",
  "lib/demangle/stable_name.ts",
  "lib/disasm/text.ts",
  "lib/ctype/network.ts",
];

const textOf = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const codeOf = (path) => textOf(path).replace(/\/\*[^]*?\*\/|^\s*\/\/.*/gm, "");
const folderOf = (path) => path.startsWith("lib/") ? path.split("/")[1] : path;

function importsOf(path) {
  const pattern =
    /^(?:import|export) (type )?(\{[^}]*\}|\* as \w+|\w+) from "(\.[^"]+)"|\bimport\("(\.[^"]+)"\)/gm;
  return [...codeOf(path).matchAll(pattern)].map(([, onlyTypes, clause = "*", fixed, lazy]) => {
    const names = clause.replace(/[{}]/g, "").split(",").map((name) => name.trim()).filter(Boolean);
    return {
      target: new URL(fixed ?? lazy, `file:///${path}`).pathname.slice(1),
      names: names.map((name) => name.replace(/^type | as \w+$/g, "")),
      isTypeOnly: Boolean(onlyTypes) || names.every((name) => name.startsWith("type ")),
      isLazy: Boolean(lazy),
    };
  });
}

const SOURCES = [...sourcesUnder("lib")].filter((path) => path !== "lib/mod.ts");
const PUBLIC_NAMES = new Set(importsOf("lib/mod.ts").flatMap(({ names }) => names));

function isAllowed(from, { target, names, isTypeOnly, isLazy }) {
  const folder = folderOf(target);
  if ([from, "bytes", "arch", ...MAY_IMPORT[from].split(" ")].includes(folder)) return true;
  if (from === "render") return isTypeOnly || RENDER_HELPERS.includes(target);
  if (from !== "commands") return false;
  const isEntry = folder === "open" || target.endsWith("/mod.ts");
  return COMMAND_PLUMBING.includes(target) ||
    (isEntry && (isLazy || names.every((name) => PUBLIC_NAMES.has(name))));
}

Deno.test("each folder imports only what the architecture allows, and commands only public names", () => {
  assert.deepEqual(new Set(SOURCES.map(folderOf)), new Set(Object.keys(MAY_IMPORT)));
  const imports = SOURCES.flatMap((path) => importsOf(path).map((each) => ({ path, ...each })));
  assert.ok(imports.length > SOURCES.length);
  const refused = imports.filter((each) => !isAllowed(folderOf(each.path), each));
  assert.deepEqual(refused.map(({ path, target, names }) => `${path} -> ${target}: ${names}`), []);
});

Deno.test("formats and renderers touch no file, network, clock or environment", () => {
  const pure = SOURCES.filter((path) => folderOf(path) in FORMATS || folderOf(path) === "render");
  const outside =
    /\bDeno\.(?!inspect|customInspect)|\bfetch\(|\bDate\.now|\bperformance\.now|\bconsole\.|\bprocess\.env|node:(fs|net|os|child)/;
  assert.deepEqual(pure.filter((path) => outside.test(codeOf(path))), []);
});

Deno.test("lib/mod.ts holds named re-exports only", () => {
  assert.equal(codeOf("lib/mod.ts").replace(/export (type )?\{[^}]*\} from "[^"]+";/g, "").trim(), "");
});

/** The folders that some chain of imports leads back to. Types and `import()` load nothing at start. */
function circles(placeOf) {
  const leadsTo = new Map();
  for (const path of SOURCES) {
    const from = placeOf(path);
    for (const { target, isTypeOnly, isLazy } of importsOf(path)) {
      if (isTypeOnly || isLazy || !from || !placeOf(target) || placeOf(target) === from) continue;
      leadsTo.set(from, (leadsTo.get(from) ?? new Map()).set(placeOf(target), `${path} -> ${target}`));
    }
  }
  const found = [];
  const finished = new Set();
  const visit = (folder, trail) => {
    const start = trail.findIndex((step) => step.folder === folder);
    if (start >= 0) return found.push(trail.slice(start).map(({ example }) => example));
    if (finished.has(folder)) return;
    for (const [next, example] of leadsTo.get(folder) ?? []) visit(next, [...trail, { folder, example }]);
    finished.add(folder);
  };
  for (const folder of leadsTo.keys()) visit(folder, []);
  return found;
}

const parentOf = (path) => path.slice(0, path.lastIndexOf("/"));

Deno.test("no folders or subfolders import each other in a circle at run time", () => {
  assert.deepEqual(circles(folderOf), []);
  // A folder's top level is both the facade of its parts and what they share, so only parts are compared.
  const parents = new Set(SOURCES.map((path) => parentOf(parentOf(path))));
  assert.deepEqual(circles((path) => parents.has(parentOf(path)) ? null : parentOf(path)), []);
});

Deno.test("no folder is crowded, and each has a mod.ts that opens with its overview", () => {
  const folders = Object.entries(Object.groupBy([...SOURCES, ...sourcesUnder("repl")], parentOf));
  assert.deepEqual(folders.filter(([, files]) => files.length > 22).map(([folder]) => folder), []);
  const lacksOverview = (folder) => !/^(\/\/ .*\n){2}/.test(textOf(`lib/${folder}/mod.ts`));
  assert.deepEqual(Object.keys(MAY_IMPORT).filter(lacksOverview), []);
});
