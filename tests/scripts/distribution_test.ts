// Installs and builds as users do. These need the npm registry and a minute, so they run only when CI is set.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { ENGINE_FILES, readEngine } from "../../lib/host/engines.ts";
import { has, testWith } from "../support/needs.ts";
import { fixture, output, ROOT, run, temporaryDirectory } from "../support/run.ts";

const WEAK = fixture("examples/bin/weak");
const SHELL_TOOLS =
  "sh cat chmod cksum cmp cp dirname env find grep gzip head id ln mkdir mktemp mv readlink rm " +
  "script sleep tail tar uname";

function testInCi(needs, name, body) {
  if (Deno.env.get("CI")) testWith(needs, name, body);
  else Deno.test({ name: `${name} (skipped: set CI=1 to use the npm registry)`, ignore: true }, body);
}

function pathOf(program) {
  return Deno.env.get("PATH").split(":").map((folder) => `${folder}/${program}`).find(has);
}

/** An environment whose PATH has the shell's usual tools, `programs`, and nothing else. */
function machineWith(folder, programs) {
  Deno.mkdirSync(`${folder}/path`);
  const tools = Object.fromEntries(SHELL_TOOLS.split(" ").map((name) => [name, pathOf(name)]));
  for (const [name, path] of Object.entries({ ...tools, ...programs })) {
    Deno.symlinkSync(path, `${folder}/path/${name}`);
  }
  return { PATH: `${folder}/path`, XDG_CACHE_HOME: `${folder}/cache`, OBJSCOPE_BIN: "" };
}

const nodeAndNpm = () => ({ node: pathOf("node"), npm: pathOf("npm") });

/** What a fresh clone would hold, with the changes not yet committed. */
async function copyCheckout(to) {
  const script =
    'mkdir "$0" && git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -xC "$0"';
  await output(["sh", "-c", script, to], { cwd: ROOT });
  return to;
}

async function checkInstalled(objscope, options) {
  const script = `${options.cwd}/script.ts`;
  Deno.writeTextFileSync(
    script,
    'import { openElf } from "objscope"; console.log(openElf(Deno.args[0]).machine);',
  );
  assert.equal(await output([objscope, "run", script, WEAK], options), "EM_X86_64\n");
  const input = 'dso.findSymbol("extra").size\nhelp(openElf)';
  assert.match(await output([objscope, "repl", WEAK], { ...options, input }), /^48\nfunction openElf\(/);
}

for (const [kind, programs] of [["npm", nodeAndNpm], ["Deno", () => ({ deno: Deno.execPath() })]]) {
  testInCi(["git", "npm"], `a fresh clone runs and tests with only ${kind}, even twice at once`, async () => {
    using folder = temporaryDirectory();
    const clone = await copyCheckout(`${folder.path}/a clone`);
    const options = { cwd: folder.path, env: machineWith(folder.path, programs()) };
    const start = () => output([`${clone}/bin/objscope`, "elf", "--json", WEAK], options);
    for (const text of await Promise.all([start(), start()])) assert.equal(JSON.parse(text).type, "EXEC");
    assert.deepEqual([...Deno.readDirSync(clone)].filter(({ name }) => name.startsWith(".install")), []);
    assert.equal((await run([`${clone}/bin/objscope`, "--version"], options)).stderr, "");
    // npm's layout of node_modules is the one that every other test runs on.
    if (kind === "Deno") await checkInstalled(`${clone}/bin/objscope`, options);
    assert.match(
      await output([`${clone}/bin/test`, "tests/render/show/show_test.ts"], options),
      / [1-9]\d* passed \| 0 failed/,
    );
  });
}

const PACKAGES = {
  "the packed tarball": async (clone) =>
    `${clone}/${(await output([`${clone}/bin/deno`, "task", "pack"], { cwd: clone })).trim()}`,
  "a git URL": async (clone) => {
    const script =
      "git init -q && git add -A && git -c user.name=test -c user.email=test@localhost commit -qm test";
    await output(["sh", "-c", script], { cwd: clone });
    return `git+file://${clone}`;
  },
};

for (const [kind, makePackage] of Object.entries(PACKAGES)) {
  testInCi(["git", "npm"], `npm install -g of ${kind} works without the checkout`, async () => {
    using folder = temporaryDirectory();
    const clone = await copyCheckout(`${folder.path}/clone`);
    const prefix = `${folder.path}/prefix`;
    await output(["npm", "install", "--global", "--prefix", prefix, await makePackage(clone)], {
      cwd: folder.path,
    });
    Deno.removeSync(clone, { recursive: true });
    await checkInstalled(`${prefix}/bin/objscope`, { cwd: folder.path, env: machineWith(folder.path, {}) });
  });
}

testInCi(
  ["git", "npm"],
  "Deno imports the installed package as a library, and checks its types",
  async () => {
    using folder = temporaryDirectory();
    const options = { cwd: folder.path };
    const tarball = await PACKAGES["the packed tarball"](await copyCheckout(`${folder.path}/clone`));
    Deno.writeTextFileSync(`${folder.path}/package.json`, "{}");
    await output(["npm", "install", "--ignore-scripts", "--omit=optional", tarball], options);
    Deno.removeSync(`${folder.path}/clone`, { recursive: true });
    Deno.writeTextFileSync(
      `${folder.path}/use.ts`,
      `import { type Dso, openDso } from "objscope";
    const dso: Dso = openDso(Deno.args[0]);
    // @ts-expect-error: an address is a bigint.
    const address: string = dso.findSymbol("main")!.address;
    console.log(address, dso.disassemble("main").at(-1)!.mnemonic);`,
    );
    const printed = await output([
      Deno.execPath(),
      "run",
      "--check",
      "--allow-read",
      "--allow-env",
      "--allow-sys",
      "use.ts",
      WEAK,
    ], options);
    // By nm and objdump.
    assert.equal(printed, `${0x401050}n ret\n`);
  },
);

testInCi(
  ["git", "script"],
  "the offline executable passes the smoke test with no Deno, Node or checkout",
  async () => {
    using folder = temporaryDirectory();
    const clone = await copyCheckout(`${folder.path}/clone`);
    const built = `${folder.path}/built`;
    await output(["cp", "-R", `${ROOT}/node_modules`, clone]);
    await output([Deno.execPath(), "task", "compile:offline", built], { cwd: clone });
    Deno.removeSync(clone, { recursive: true });
    const env = machineWith(folder.path, {});
    assert.match(
      await output([`${ROOT}/scripts/smoke_test.sh`, built], { env }),
      /ok: Ctrl-C at a terminal\n$/,
    );
    // Sanitizers and perf find these two by name.
    Deno.symlinkSync(built, `${folder.path}/llvm-symbolizer-19`);
    assert.match(
      await output([`${folder.path}/llvm-symbolizer-19`, "--help"], { env }),
      /objscope llvm-symbolizer/,
    );
  },
);

testInCi([], "deno compile embeds the program and the API's description, and no more", async () => {
  using folder = temporaryDirectory();
  const built = `${folder.path}/built`;
  // With Deno standing in for denort, the whole step runs, but its output is only Deno again.
  const env = { DENORT_BIN: Deno.execPath() };
  const { code, stderr } = await run([Deno.execPath(), "task", "compile", built], { cwd: ROOT, env });
  assert.equal(code, 0, stderr);
  const executable = Buffer.from(Deno.readFileSync(built).buffer);
  const added = executable.length - Deno.statSync(Deno.execPath()).size;
  assert(added < 30e6, `${added} bytes were added`);
  const program = `${ROOT}/dist/program`;
  const modulesAt = executable.indexOf(Deno.readFileSync(`${program}/modules.txt`));
  assert(modulesAt > 0, "modules.txt");
  const embedded = executable.subarray(Math.max(0, modulesAt - added), modulesAt + added);
  for (const name of ["main.js", "loader.js", "library.js", "api.json"]) {
    assert(embedded.includes(Deno.readFileSync(`${program}/${name}`)), name);
  }
  assert.match(embedded.toString("latin1"), /\\"objscope\\": ?\\"[^"]*library\.js/);
  for (const name of Object.keys(ENGINE_FILES)) assert(embedded.includes(readEngine(name)), name);
  assert(embedded.includes('"--no-osr-from-maglev"'), "V8's flags");
});
