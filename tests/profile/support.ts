import { openProfile } from "../../lib/open/profile.ts";
import { fixture, output } from "../support/run.ts";

export const ROOT = fixture("profile/root");
export const ROOT_FLAGS = ["--root", ROOT];

export function recorded(name) {
  return openProfile(fixture(`profile/${name}.data`), { root: ROOT });
}

/** The samples of `perf script -F comm,pid,tid,time,event,ip,sym,dso --ns`. */
export function parsePerfScript(text) {
  const samples = [];
  for (const line of text.split("\n")) {
    const head = /^\s*(\S+)\s+(\d+)\/(\d+)\s+([\d.]+):\s+(\S+):(?: |$)/.exec(line);
    if (head) {
      samples.push({
        thread: head[1],
        pid: +head[2],
        tid: +head[3],
        time: head[4],
        event: head[5],
        stack: [],
      });
    }
    const frame = /^\s*[0-9a-f]+ (.*) \((.*)\)$/.exec(line.slice(head?.[0].length ?? 0));
    if (frame) samples.at(-1).stack.push({ symbol: frame[1].replace(/@@?[A-Z].*/, ""), dso: frame[2] });
  }
  return samples;
}

/** What perf printed for a fixture, when build.sh recorded it. */
export function perfAnswers(name) {
  return parsePerfScript(Deno.readTextFileSync(fixture(`profile/${name}.txt`)));
}

export function countBy(items, keyOf) {
  return Object.fromEntries([...Map.groupBy(items, keyOf)].map(([key, own]) => [key, own.length]));
}

export function samplesByName(rows, field = "samples") {
  return Object.fromEntries(rows.filter((row) => row[field] > 0).map((row) => [row.name, row[field]]));
}

/** Each sample's stack as names; a miss gives its reason. */
export function stacksOf(profile) {
  return profile.samples().map(({ stack }) =>
    stack.map(({ symbol, reason }) => symbol?.name ?? reason).join(" ")
  )
    .toArray();
}

export function writeUnder(root, path, content) {
  Deno.mkdirSync(`${root}${path}`.replace(/\/[^/]*$/, ""), { recursive: true });
  Deno.writeFileSync(
    `${root}${path}`,
    typeof content === "string" ? new TextEncoder().encode(content) : content,
  );
}

/** Runs perf with its cache in `home`. */
export function perf(home, ...args) {
  return output(["perf", ...args], { cwd: home, env: { HOME: home } });
}

/** Link addresses in the fixtures, by `nm`, and build ids by `readelf`. They move if build.sh runs again. */
export const WORK = {
  path: "/opt/work",
  buildId: "b90f63b3592d5e0ca44447323e7f4ca384bb85c9",
  entry: 0x950,
  main: 0x8a0,
  checksum: 0xa40,
  parse: 0xad0,
  render: 0xb10,
  endOfRender: 0xb56,
};
export const PLUGIN = { path: "/opt/plugin.so", sum: 0x4b0, run: 0x500 };

/** The bytes of a file of folded stacks, which opens as a recording. */
export function folded(lines) {
  return new TextEncoder().encode(lines.join("\n"));
}

/** A made-up stack, from its outermost function. */
export function stackOf(names, samples, event = "cycles") {
  const frames = names.toReversed().map((name) => ({
    name,
    symbol: name,
    dso: "/bin/a",
    kind: "user",
    line: null,
  }));
  return {
    event,
    unit: "count",
    pid: null,
    tid: null,
    process: "app",
    thread: "app",
    frames,
    samples,
    period: 10 * samples,
  };
}
