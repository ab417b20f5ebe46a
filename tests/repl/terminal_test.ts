import assert from "node:assert/strict";
import { testWith } from "../support/needs.ts";
import { fixture, OBJSCOPE, output, temporaryDirectory } from "../support/run.ts";
import { startAtTerminal } from "../support/terminal.ts";
import { waitUntil } from "../support/wait.ts";

const WEAK = fixture("examples/bin/weak");
const [UP, LEFT, CTRL_A, CTRL_C, CTRL_D, CTRL_R, CTRL_W] = [
  "\x1b[A",
  "\x1b[D",
  "\x01",
  "\x03",
  "\x04",
  "\x12",
  "\x17",
];

async function started(args, options) {
  const terminal = startAtTerminal(args, options);
  terminal.greeting = (await terminal.prompt()).text;
  terminal.value = async (keys) => (await terminal.answer(keys)).text;
  return terminal;
}

testWith(["script"], "the prompt edits, continues, pastes and completes", async () => {
  await using terminal = await started(["repl", WEAK], { cwd: fixture("examples") });
  const { value } = terminal;
  assert.match(terminal.greeting, /elf = Elf .*weak.*\n.*dso = /);
  assert.equal(await value(`1 + 3${LEFT}2${CTRL_A}1`), "34");
  assert.equal(await value(`5 + wrong${CTRL_W}"日本"\x7f\x7f"`), '"5日"');
  assert.equal(await value("function half(n: number) {\rreturn n / 2\r}"), "");
  assert.equal(await value("half(8)"), "4");
  assert.equal(await value("\x1b[200~const list = [3, 1]\r\n\t.toSorted()\r\nlist\x1b[201~"), "[1, 3]");
  // A terminal without bracketed paste sends the lines at once.
  assert.equal(await value("[5, 6]\r  .map(half)"), "[2.5, 3]");
  assert.equal(await value(`unfinished(${CTRL_C}_.length`), "2");
  assert.equal(await value('dso.findSymbol("ext\t).si\t'), "48");
  assert.equal(await value('openBp\t("cl\to\t).program("ela\t).instructionCount > 0'), "true");
  await terminal.type("elf.se\t");
  await terminal.expect("segments");
  await terminal.type(CTRL_C + CTRL_D);
  assert.equal(await terminal.status(), 0);
});

testWith(["script"], "values are cut to the terminal, coloured, and paged on request", async () => {
  const args = ["repl", fixture("examples/clock.bpf.o")];
  await using terminal = await started(args, { columns: 50, env: { PAGER: "wc -l" } });
  const table = await terminal.value(
    'Array.from({ length: 100 }, (_, n) => ({ n, name: "x".repeat(n * 9) }))',
  );
  const lines = table.split("\n");
  assert(lines.length <= 24 && lines.every((line) => line.length <= 50), table);
  const shown = lines.filter((line) => /^ *\d+\b/.test(line)).length;
  assert(lines.includes(`... ${100 - shown} more rows`), table);
  assert.equal(await terminal.value(".page"), "101");
  assert.equal(await terminal.value("page([1n])"), "1");
  const listing = await terminal.answer('bpf.program("stamp").disassemble()');
  assert.match(listing.text, /0: \(85\) call bpf_ktime_get_ns#5/);
  assert(listing.raw.includes("\x1b[35mcall\x1b[0m"));
  assert.equal(await terminal.value('openElf("/missing")'), "Error: /missing: no such file or directory");
  await terminal.type(".exit\r");
  assert.equal(await terminal.status(), 0);
});

testWith(["script"], "Ctrl-C stops loops, waits and library calls, and keeps the variables", async () => {
  using folder = temporaryDirectory();
  const modules = {
    "outer.ts": 'import { Elf, hex } from "objscope"; export * from "./inner.ts"; for (let elf: Elf; !hex;);',
    "inner.ts": "export function spin(n: number): never { again: for (;;) while (n) continue again; }",
  };
  for (const [name, text] of Object.entries(modules)) Deno.writeTextFileSync(`${folder.path}/${name}`, text);
  await using terminal = await started(["repl", WEAK], { cwd: folder.path });
  assert.equal(await terminal.value('import { spin } from "./outer.ts"'), "");
  await terminal.value("let kept = 7; const fib = (n) => n < 2 ? n : fib(n - 1) + fib(n - 2)");
  // Each input prints this as the last thing before it loops or waits.
  const announce = 'console.log("sta" + "rted");';
  const endless = [
    `${announce} while (true) try { kept = 7 } catch {}`,
    `${announce} fib(99)`,
    `${announce} spin(1)`,
    `${announce} await new Promise(() => {})`,
    `${announce} for (;;) try { await new Promise((done) => setTimeout(done, 1e6)) } catch {}`,
    // The loop is in a module, where no check is injected, so only the library can stop it.
    `(await import('data:text/javascript,export default (f, x) => { ${announce} for (;;) f(x) }')).default(
      dso.findSymbols.bind(dso), /./)`.replace("\n", ""),
  ];
  for (const code of endless) {
    await terminal.type(`${code}\r`);
    await terminal.expect("started");
    await terminal.type(CTRL_C);
    assert.match((await terminal.prompt()).text, /Interrupted/, code);
    assert.equal(await terminal.value("kept + fib(5)"), "12");
  }
  await terminal.type(`${announce} /(a+)+$/.test("a".repeat(60) + "b")\r`);
  await terminal.expect("started");
  const pressing = setInterval(() => terminal.type(CTRL_C).catch(() => {}), 50);
  await terminal.expect("once more to quit").then(terminal.status).finally(() => clearInterval(pressing));
  assert.notEqual(await terminal.status(), 0);
});

testWith(["script"], "history is kept between runs, and Up and Ctrl-R find it", async () => {
  using folder = temporaryDirectory();
  const path = `${folder.path}/history`;
  // Written by the first release, and then cut short by a full disk.
  Deno.writeTextFileSync(path, '\n{"version":1,"input":"600 + 6"}\n{"version":1,"inp');
  const env = { OBJSCOPE_HISTORY: path };
  {
    await using first = await started([], { env });
    await first.value("[10,\r20].length + 40");
    await first.value("100 + 1");
  }
  await using second = await started([], { env });
  assert.equal(await second.value(UP), "101");
  assert.equal(await second.value(`${CTRL_R}length`), "42");
  assert.equal(await second.value(`${CTRL_R}00${CTRL_R}`), "606");
  assert.equal(await second.value(`1${UP}0`), "110");
});

testWith(["tmux"], "a long input is drawn once, however it is edited", async () => {
  using folder = temporaryDirectory();
  const tmux = (...args) => output(["tmux", "-u", "-f", "/dev/null", "-S", `${folder.path}/socket`, ...args]);
  const shows = async (expected) => {
    let screen;
    await waitUntil(() => JSON.stringify([expected, "in", screen]), async () => {
      screen = (await tmux("capture-pane", "-p")).trimEnd();
      return screen.endsWith(expected);
    });
    assert.equal(screen.slice(screen.indexOf(">")), expected);
  };
  await tmux("new", "-d", "-x", "20", "-y", "16", "env", "OBJSCOPE_HISTORY=", ...OBJSCOPE);
  try {
    await shows(">");
    await tmux("send", '["0123456789abcdefghij",');
    await shows('> ["0123456789abcdef\nghij",');
    await tmux("send", "Enter");
    await shows('> ["0123456789abcdef\nghij",\n...');
    await tmux("send", "1].length", "Up", "C-a", "Right", "0, ");
    await shows('> [0, "0123456789abc\ndefghij",\n... 1].length');
    await tmux("send", "Enter");
    await shows('> [0, "0123456789abc\ndefghij",\n... 1].length\n3\n>');
  } finally {
    await tmux("kill-server");
  }
});

testWith(["script"], "the prompt undoes, and edits an input in $EDITOR", async () => {
  await using terminal = await started([], { env: { VISUAL: "", EDITOR: "sed -i s/40/400/" } });
  assert.equal(await terminal.value(`40 + 2${CTRL_W}${CTRL_W}\x1f\x1f`), "42");
  await terminal.type("40 + 3\x18\x05");
  await terminal.prompt();
  assert.equal(await terminal.value(" + 1"), "404");
});
