// Times objscope beside its peers: `deno task bench [--write] [--offline] [CASE_FILE...]`.
// The cases in long/ take a minute or more each, and run only by name, or all of them for the name `long`.
// --write puts the figures in docs/performance.md. --offline measures that build's own V8 flags and code caches.
import { has } from "../support/needs.ts";
import { OBJSCOPE, output, ROOT, temporaryDirectory } from "../support/run.ts";
import { measure, measureInTurn } from "./measure.ts";
import { HEADINGS, rowsOf, rowText, withFigures } from "./page.ts";

const PAGE = `${ROOT}/docs/performance.md`;
const built = `${ROOT}/dist/objscope`;
const objscope = !Deno.env.get("OBJSCOPE_BIN") && has(built) ? [built] : OBJSCOPE;
const chosen = Deno.args.filter((word) => !word.startsWith("--"));
const rows = [];
const misses = [];

/**
 * `name` is the work as docs/performance.md lists it. `ours` is objscope's arguments and `peer` a whole command;
 * either may be a function that returns what `measure` does. `targets` holds the highest ratio allowed for `cpu`,
 * `wall` or `memory` (null to show one with no target), and `megabytes` for a cap on our own memory. Other options
 * go to `measure`.
 */
async function compare({ name, ours, peer, peerName = peer[0], targets, runs = 5, ...options }) {
  const side = (command, prefix) =>
    Array.isArray(command) ? () => measure([...prefix, ...command], options) : command;
  const [us, them] = await measureInTurn([side(ours, objscope), side(peer, [])], runs);
  for (const row of rowsOf({ name, peerName, targets }, us, them)) {
    rows.push(row);
    console.log(rowText(row));
  }
  for (const [kind, target] of Object.entries(targets)) {
    const figure = kind === "megabytes" ? us.memory : us[kind] / them[kind];
    if (target !== null && figure > target) {
      misses.push(`${name}, against ${peerName}: ${kind} ${figure.toFixed(2)}, target ${target}`);
    }
  }
}

function printList(heading, lines) {
  if (lines.length > 0) console.log(`\n${heading}\n${lines.join("\n")}`);
}

async function writePage() {
  const { page, unplaced, stale } = withFigures(Deno.readTextFileSync(PAGE), rows);
  Deno.writeTextFileSync(PAGE, page);
  await output([Deno.execPath(), "fmt", "--quiet", PAGE], { cwd: ROOT });
  printList("The page has no row for these:", unplaced.map(rowText));
  if (chosen.length === 0) {
    printList("These rows of the page were not measured; some are in tests/bench/long:", stale);
  }
}

// A cache of its own keeps the user's indexes out of the rows that should have none.
using cache = temporaryDirectory();
Deno.env.set("XDG_CACHE_HOME", cache.path);
if (!Deno.args.includes("--offline")) Deno.env.set("OBJSCOPE_AS_RELEASE", "1");
await output([...objscope, "--version"]);

console.log(`Measuring ${objscope.length === 1 ? objscope[0] : "the sources (there is no dist/objscope)"}\n`);
console.log(`${rowText(HEADINGS)}\n${rowText(HEADINGS.map(() => "---"))}`);
const casesIn = (folder) =>
  [...Deno.readDirSync(`${import.meta.dirname}/${folder}`)].map(({ name }) => name.replace(/\.ts$/, ""))
    .sort();
const long = casesIn("long");
const files = chosen.length > 0 ? chosen.flatMap((name) => name === "long" ? long : name) : casesIn("cases");
const failures = [];
const seconds = [];
for (const file of files) {
  const start = performance.now();
  try {
    const { needs, default: runCases } = await import(
      `./${long.includes(file) ? "long" : "cases"}/${file}.ts`
    );
    const missing = needs.filter((need) => !has(need));
    using scratch = temporaryDirectory();
    if (missing.length > 0) console.log(`| ${file}: skipped, needs ${missing.join(", ")} | | | | | |`);
    else await runCases({ compare, measure, objscope, scratch: scratch.path });
  } catch (error) {
    // The figures of the other files are still of use.
    failures.push(`${file}: ${error.stack}`);
  }
  seconds.push(`${file} ${Math.round((performance.now() - start) / 1000)} s`);
}
printList("Missed targets:", misses);
printList("Failed:", failures);
if (Deno.args.includes("--write")) await writePage();
console.log(`\nTook: ${seconds.join(", ")}`);
if (failures.length > 0) Deno.exitCode = 1;
