// Changes the real API's description in one way at a time, and asks whether the promised lines still hold.
import assert from "node:assert/strict";
import { extractApi } from "../../repl/api/extract.ts";
import { ROOT } from "../support/run.ts";
import { brokenFacts } from "./api_facts.ts";
import { readList } from "./surface.ts";

const API = extractApi(ROOT);
const PROMISED = readList("promised.txt").filter((line) => line.startsWith("api "));

const find = (api, path) => {
  const [owner, member] = path.split(".");
  const declaration = api.find(({ name }) => name === owner);
  return member ? declaration.members.find(({ name }) => name === member) : declaration;
};
const edit = (path, from, to) => (api) => {
  const target = find(api, path);
  target.signature = target.signature.replace(from, to);
  target.type = target.type.replace(from, to);
};
const add = (owner, signature) => (api) => {
  find(api, owner).members.push({ name: signature.match(/\w+/)[0], signature });
};
const remove = (owner, member) => (api) => {
  find(api, owner).members = find(api, owner).members.filter(({ name }) => name !== member);
};
/** The type of ObjscopeError's third argument, which has no public name. */
const placeType = (api) => find(api, find(api, "ObjscopeError.constructor").signature.match(/(\w+)\)$/)[1]);
const subtypeOfOptions = (signature) => (api) => {
  const members = [{ name: "extra", signature }];
  api.push({ name: "WiderOptions", isExported: true, members, bases: ["BtfOptions"] });
  edit("openBtf", "BtfOptions", "WiderOptions")(api);
};

function brokenBy(change) {
  const api = structuredClone(API);
  change(api);
  assert.notDeepEqual(api, API, "the change did not apply");
  return brokenFacts(api, PROMISED);
}

const ADDITIONS = {
  "an optional parameter": edit("hex", "): ", ", width?: number): "),
  "a parameter that becomes optional": edit("Dso.findLine", "line: ", "line?: "),
  "a renamed parameter": edit("Dso.findLine", "path: ", "file: "),
  "a parameter that accepts more": edit("Elf.section", "name: string", "name: string | RegExp"),
  "an option": add("SearchOptions", "extra?: boolean"),
  "options that extend the promised ones": subtypeOfOptions("extra?: boolean"),
  "a method": add("Dso", "extra(name: string): number"),
  "a field of a record": add("Section", "extra: number"),
  "an overload": (api) =>
    api.push({ ...find(api, "hex"), signature: "function hex(all: bigint[]): string[]" }),
  "an overload of a method": add("Elf", "section(index: number, strict: true): Section"),
  "a union value": edit("MissReason", '"unmapped"', '"unmapped" | "extra"'),
  "a name for a union": edit("BpfProblem.verdict", '"unknown" | "fails"', "BpfCheckVerdict"),
  "a private type that is exported": (api) => placeType(api).isExported = true,
  "a private type that is renamed": (api) => {
    const renamed = JSON.stringify(api).replaceAll(
      new RegExp(`\\b${placeType(api).name}\\b`, "g"),
      "Renamed",
    );
    api.splice(0, api.length, ...JSON.parse(renamed));
  },
};

/** Each change, and a line that it must contradict. */
const BREAKS = {
  "a dropped reason": [edit("MissReason", ' | "binary-changed"', ""), 'MissReason may be "binary-changed"'],
  "a dropped value of an option": [
    edit("RecordOptions.callGraph", '"fp" | ', ""),
    'RecordOptions.callGraph may be "fp"',
  ],
  "a changed return type": [edit("hex", /string$/, "number"), "hex() gives only string"],
  "a result that may now be null": [edit("Btf.type", /$/, " | null"), "Btf.type() gives only BtfType"],
  "null in place of undefined": [
    edit("Elf.section", "undefined", "null"),
    "Elf.section() gives only Section | undefined",
  ],
  "a changed element type": [edit("Elf.notes", "Note[]", "Probe[]"), "Elf.notes()[] gives only Note"],
  "a field that becomes optional": [
    edit("Section.name", "name:", "name?:"),
    "Section.name gives only string",
  ],
  "a new required option": [add("SearchOptions", "extra: boolean"), "DsoOptions needs only nothing"],
  "an option that becomes required": [
    edit("FetchOptions.artifact", "?", ""),
    "FetchOptions needs only nothing",
  ],
  "wider options with a required one": [subtypeOfOptions("extra: boolean"), "openBtf(1) may be BtfOptions"],
  "a new required parameter": [edit("hex", "): ", ", width: number): "), "hex takes 1"],
  "a parameter that accepts less": [edit("hex", " | number", ""), "hex(0) may be number"],
  "a changed argument of a callback": [
    edit("ProfileOptions.onProgress", "number", "string"),
    "ProfileOptions.onProgress(0) gives only number",
  ],
  "a removed member": [remove("Dso", "findLine"), "Dso.findLine"],
  "a removed option": [remove("SymbolizeOptions", "symbolsOnly"), "SymbolizeOptions.symbolsOnly"],
  "a removed member of a private type": [
    (api) => remove(placeType(api).name, "path")(api),
    "ObjscopeError.constructor(2).path may be string",
  ],
  "a class that becomes a type": [
    (api) => find(api, "ObjscopeError").isValue = false,
    "ObjscopeError is a value",
  ],
};

for (const [name, change] of Object.entries(ADDITIONS)) {
  Deno.test(`the promises allow ${name}`, () => assert.deepEqual(brokenBy(change), []));
}

for (const [name, [change, line]] of Object.entries(BREAKS)) {
  Deno.test(`the promises catch ${name}`, () => {
    const broken = brokenBy(change);
    assert(broken.includes(`api ${line}`), `only these broke: ${broken.join(", ")}`);
  });
}
