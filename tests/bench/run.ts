// Times objscope beside its peers: `deno task bench [CASE_FILE...]`, such as `deno task bench symbols dwarf`.
import { has } from "../support/needs.ts";
import { OBJSCOPE, ROOT, temporaryDirectory } from "../support/run.ts";
import { measure, measureInTurn } from "./measure.ts";

const built = `${ROOT}/dist/objscope`;
const objscope = !Deno.env.get("OBJSCOPE_BIN") && has(built) ? [built] : OBJSCOPE;
const UNITS = { cpu: "ms CPU", wall: "ms wall", memory: "MB" };

/**
 * `ours` is objscope's arguments and `peer` a whole command; either may be a function that returns what
 * `measure` does. `targets` holds the highest ratio allowed for `cpu`, `wall` or `memory` (null to show one
 * with no target), and `megabytes` for a cap on our own memory. Other options go to `measure`.
 */
async function compare({ name, ours, peer, peerName = peer[0], targets, runs = 5, ...options }) {
  const side = (command, prefix) =>
    Array.isArray(command) ? () => measure([...prefix, ...command], options) : command;
  const [us, them] = await measureInTurn([side(ours, objscope), side(peer, [])], runs);
  for (const [key, target] of Object.entries(targets)) {
    const isCap = key === "megabytes";
    const kind = isCap ? "memory" : key;
    const ratio = us[kind] / them[kind];
    const missed = target !== null && (isCap ? us.memory : ratio) > target;
    const goal = target === null ? "" : `${target}${isCap ? " MB" : ""}${missed ? " MISSED" : ""}`;
    const figures = [`${us[kind].toFixed(0)} ${UNITS[kind]}`, `${peerName} ${them[kind].toFixed(0)}`];
    console.log(`| ${[name, ...figures, ratio.toFixed(2), goal].join(" | ")} |`);
  }
}

console.log(`Measuring ${objscope.length === 1 ? objscope[0] : "the sources (there is no dist/objscope)"}\n`);
console.log("| Work | objscope | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |");
const files = [...Deno.readDirSync(`${import.meta.dirname}/cases`)].map(({ name }) =>
  name.replace(/\.ts$/, "")
);
for (const file of Deno.args.length > 0 ? Deno.args : files.sort()) {
  const { needs, default: runCases } = await import(`./cases/${file}.ts`);
  const missing = needs.filter((need) => !has(need));
  if (missing.length > 0) {
    console.log(`| ${file}: skipped, needs ${missing.join(", ")} | | | | |`);
    continue;
  }
  using scratch = temporaryDirectory();
  await runCases({ compare, measure, objscope, scratch: scratch.path });
}
