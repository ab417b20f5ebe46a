import assert from "node:assert/strict";
import { commandHelp, loadCommands } from "../../../lib/commands/cli/help.ts";
import { parseArguments } from "../../../lib/commands/cli/parse.ts";
import manifest from "../../../package.json" with { type: "json" };
import { ALL_ROUTES } from "../../../repl/routes.ts";
import { objscope, objscopeOutput, ROOT, run } from "../../support/run.ts";

const commands = await loadCommands(ALL_ROUTES);

Deno.test("every command's help has its examples, and their flags exist", () => {
  for (const [name, command] of commands) {
    const help = commandHelp(name, command);
    assert(command.examples.some((example) => example.includes(`objscope ${name.split(" ")[0]}`)), name);
    for (const example of command.examples) {
      assert(help.includes(example), example);
      const own = example.split(`objscope ${name} `)[1]?.split(/ (?:--|[|>&]+) /)[0] ?? "";
      if (command.raw) continue;
      for (const flag of own.match(/(?<=^| )--[\w-]+/g) ?? []) {
        assert(help.includes(flag), `${flag} in ${example}`);
      }
    }
  }
});

Deno.test("help is reached in each usual way, and --version is the package's", async () => {
  const overview = await objscopeOutput(["--help"]);
  for (const [name] of commands) assert(overview.includes(`\n  ${name} `), name);
  assert.equal(await objscopeOutput(["help", "elf"]), await objscopeOutput(["elf", "/missing", "-h"]));
  assert.match(await objscopeOutput(["run", "--help"]), /Usage: objscope run SCRIPT/);
  assert.match(await objscopeOutput(["bpf", "--help"]), /\n {2}bpf disasm (?![^]*\n {2}elf )/);
  assert((await objscopeOutput(["--version"])).startsWith(`objscope ${manifest.version} `));
});

Deno.test("a mistyped command or flag gets one line with a suggestion, and status 2", async () => {
  const cases = {
    "symbolise": '"symbolize"',
    "bpf lsit": '"list"',
    "cfg": '"bpf cfg"',
    "tool.ts": '"objscope run tool.ts"',
    "elf --secions x": "--sections",
  };
  for (const [line, suggestion] of Object.entries(cases)) {
    const { code, stdout, stderr } = await objscope(line.split(" "));
    assert.deepEqual([code, stdout, stderr.split("\n").length], [2, "", 2]);
    assert(stderr.includes(`did you mean ${suggestion}?`), stderr);
  }
});

Deno.test("flags take their values in each of getopt's ways", async () => {
  const flags = {
    frequency: { help: "", value: "N", short: "F" },
    callGraph: { help: "", short: "g" },
    debugDir: { help: "", value: "DIR", alias: "dd", repeats: true },
  };
  const parse = (line) =>
    parseArguments("x", { summary: "", operands: ["[WORD...]"], flags }, line.split(" "));
  for (const line of ["-g -F 99", "-gF99", "-gF 99", "--call-graph --frequency=99", "-F=99 -g"]) {
    assert.deepEqual((await parse(line)).flags, { frequency: "99", callGraph: true, debugDir: [] }, line);
  }
  assert.deepEqual(await parse("a --debug-dir -x --dd y - -F -1 -- -F99 --"), {
    flags: { frequency: "-1", callGraph: false, debugDir: ["-x", "y"] },
    operands: ["a", "-", "-F99", "--"],
  });
  for (const line of ["-F", "-z", "--frequency"]) await assert.rejects(parse(line), { code: "usage" });
});

Deno.test("an exception that is not an ObjscopeError is reported as our bug", async () => {
  const code = `import { runToExit } from "./lib/commands/cli/exit.ts"; await runToExit(() => null.field);`;
  const { code: status, stderr } = await run([Deno.execPath(), "eval", code], { cwd: ROOT });
  assert.equal(status, 70);
  assert.match(stderr, /^objscope: this is a bug in objscope.*\nTypeError: .*\n {4}at /);
});

Deno.test("usage errors are in our words, and a value may hold any character", async () => {
  const flags = {
    outFile: { help: "", value: "FILE", short: "o" },
    format: { help: "", choices: ["text", "json", "dot"] },
    json: { help: "" },
  };
  const parse = (args) => parseArguments("x", { summary: "", operands: [], flags }, args);
  const causes = {
    "-t": "unknown flag -t",
    "--jsno": "unknown flag --jsno; did you mean --json?",
    "--other=1": "unknown flag --other",
    "-o": "--out-file needs a value",
    "-o a -o b": "--out-file is given twice",
    "--format 5%": '--format takes text, json or dot, not "5%"',
    "--json=3": "--json takes no value",
  };
  for (const [line, cause] of Object.entries(causes)) {
    await assert.rejects(parse(line.split(" ")), {
      code: "usage",
      message: `${cause} (see objscope x --help)`,
    });
  }
  for (const value of ["a\nb", "100%", "%0A\r", "a=b", ""]) {
    for (const args of [["-o", value], [`--out-file=${value}`], [`--outFile=${value}`]]) {
      assert.equal((await parse(args)).flags.outFile, value);
    }
  }
});
