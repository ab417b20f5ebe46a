// Whatever users can reach on a handle, some script will come to rely on. So a handle has only documented members.
import assert from "node:assert/strict";
import * as library from "../../lib/mod.ts";
import { loadApi } from "../../repl/api/load.ts";
import { membersOf } from "../../repl/api/model.ts";
import { live, tracingTest } from "../linux/bpf/support.ts";
import { startChild } from "../space/support.ts";
import { testWith } from "../support/needs.ts";
import { fixture, ROOT } from "../support/run.ts";
import { sourcesUnder } from "../support/sources.ts";

const api = loadApi();
const LIVE_HANDLES = [
  "BpfTrace",
  "KernelBpfMap",
  "KernelBpfProgram",
  "LoadedBpf",
  "LoadedBpfMap",
  "ProcessThread",
  "Thread",
];
/** The language and the runtime call these themselves. */
const HOOKS = ["constructor", "toJSON", "[Deno.customInspect]"];

const nameOf = (key) => typeof key === "symbol" ? `[${key.description}]` : key;

/** The members of a handle, of its classes and of their prototypes that `help()` does not list. */
function undocumented(type, handle) {
  const documented = [...HOOKS, ...membersOf(api, type).map(({ name }) => name)];
  const keys = Reflect.ownKeys(handle);
  for (let level = handle; (level = Object.getPrototypeOf(level)) !== Object.prototype;) {
    const owner = Object.hasOwn(level, "constructor") ? level.constructor : class {};
    const statics = Reflect.ownKeys(owner).filter((key) => !Object.hasOwn(class {}, key));
    keys.push(...Reflect.ownKeys(level), ...statics);
  }
  return keys.map(nameOf).filter((name) => !documented.includes(name)).map((name) => `${type}.${name}`);
}

function assertDocumented(handles) {
  assert.deepEqual(Object.entries(handles).flatMap(([type, handle]) => undocumented(type, handle)), []);
}

function fileHandles() {
  const binary = fixture("examples/bin/weak");
  const dso = library.openDso(binary);
  const object = library.openBpf(fixture("bpf/trace.bpf.o"));
  const core = library.openCore(fixture("space/crash-x86_64.threads.core.gz"));
  const archive = library.openArchive(fixture("archive/gnu.a"));
  return {
    Archive: archive,
    ArchiveMember: archive.members()[0],
    BpfCode: object.program("on_enter").linked(),
    BpfObject: object,
    BpfProgram: object.program("on_enter"),
    Btf: object.btf,
    BtfType: object.btf.type(1),
    Core: core,
    CoreThread: core.threads()[0],
    Decoder: library.openDecoder({ target: dso }),
    Dso: dso,
    Elf: library.openElf(binary),
    Locations: dso.symbolizeMany([0x1000n]),
    Profile: library.openProfile(fixture("record/first-release.data")),
    SourceFiles: library.openSources(),
    Process: library.openProcess(Deno.pid),
    Space: library.openProfile(fixture("profile/frames.data")).kernel(),
    SymbolListing: library.listSymbols(binary),
    Types: dso.types,
    Value: library.openDso(fixture("values/bin/plain")).variable("g_first"),
  };
}

Deno.test("no handle has an undocumented member", () => {
  assertDocumented(fileHandles());
});

tracingTest("no handle of a loaded BPF object has an undocumented member", async (workload) => {
  using loaded = library.loadBpf(live("count.bpf.o"), { programs: ["on_call"] });
  await using trace = await loaded.trace({ command: [workload, "calls=1"] });
  assertDocumented({ BpfTrace: trace, LoadedBpf: loaded, LoadedBpfMap: loaded.map("counts") });
  const { id, mapIds } = library.listBpfPrograms({ pid: Deno.pid }).find(({ name }) => name === "on_call");
  using program = library.openBpfProgram(id), map = library.openBpfMap(mapIds[0]);
  assertDocumented({ KernelBpfMap: map, KernelBpfProgram: program });
});

testWith(["sh"], "no thread of a process has an undocumented member", async () => {
  await using child = await startChild(["sh", "-c", "echo ready; read line"]);
  assertDocumented({ ProcessThread: library.openProcess(child.pid).threads()[0] });
});

Deno.test("these tests cover every class of the API, and notice each kind of member", () => {
  const classes = [...sourcesUnder("lib")].flatMap((path) =>
    Deno.readTextFileSync(`${ROOT}/${path}`).match(/(?<=^export class )\w+/gm) ?? []
  );
  const offered = classes.filter((each) => api.some(({ name, isExported }) => name === each && isExported));
  const covered = new Set([...Object.keys(fileHandles()), ...LIVE_HANDLES, "ObjscopeError"]);
  assert.deepEqual(offered.filter((name) => !covered.has(name)), []);

  class Base {
    static open() {}
    clear() {}
  }
  class Leaky extends Base {
    path = "";
    source = "";
    [Symbol.for("hidden")]() {}
  }
  assert.deepEqual(undocumented("Elf", new Leaky()), ["Elf.source", "Elf.[hidden]", "Elf.clear", "Elf.open"]);
});
