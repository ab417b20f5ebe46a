import assert from "node:assert/strict";
import { LIMITS } from "../lib/bytes/limits.ts";
import { has } from "./support/needs.ts";
import { OBJSCOPE, output, ROOT, temporaryDirectory } from "./support/run.ts";

const PAGES = [
  "README.md",
  ...[...Deno.readDirSync(`${ROOT}/docs`)].filter(({ isFile }) => isFile).map(({ name }) => `docs/${name}`),
];
const textOf = (page) => Deno.readTextFileSync(`${ROOT}/${page}`);

/** A stand-in for the checkout, so that what the examples write does not land in the real one. */
function workplace() {
  const directory = temporaryDirectory();
  for (const name of ["testdata", "examples"]) {
    Deno.symlinkSync(`${ROOT}/${name}`, `${directory.path}/${name}`);
  }
  Deno.mkdirSync(`${directory.path}/bin`);
  const launcher = `#!/bin/sh\nexec ${OBJSCOPE.map((word) => `'${word}'`).join(" ")} "$@"\n`;
  Deno.writeTextFileSync(`${directory.path}/bin/objscope`, launcher, { mode: 0o755 });
  return directory;
}

// `sh` and `ts` blocks are run. A `text` block right after one is what it must print.
for (const page of PAGES) {
  const blocks = [...textOf(page).matchAll(/^```(sh|ts)\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm)];
  if (blocks.length === 0) continue;
  Deno.test(`the examples in ${page} run`, async () => {
    using directory = workplace();
    const options = { cwd: directory.path, env: { PATH: `${directory.path}/bin:${Deno.env.get("PATH")}` } };
    for (const [, language, code, shown] of blocks) {
      const isScript = language === "ts" && /^import /m.test(code);
      if (isScript) Deno.writeTextFileSync(`${directory.path}/example.ts`, code);
      const command = language === "sh"
        ? ["bash", "-ec", code]
        : [...OBJSCOPE, ...isScript ? ["run", "example.ts"] : ["eval", code]];
      const printed = (await output(command, options)).split("\n").map((line) => line.trim());
      const lines = (shown ?? "").split("\n").map((line) => line.trim()).filter((line) =>
        line && !line.includes("...")
      );
      assert.deepEqual(lines.filter((line) => !printed.includes(line)), [], code);
    }
  });
}

Deno.test("every link between the pages leads somewhere, and the README lists every page", () => {
  for (const page of PAGES) {
    for (
      const [, link] of textOf(page).replace(/^```[^]*?^```/gm, "").matchAll(/\]\((?!https?:|#)([^)#]+)/g)
    ) {
      assert.ok(has(new URL(link, `file://${ROOT}/${page}`).pathname), `${page}: ${link}`);
    }
  }
  assert.deepEqual(PAGES.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`)), []);
});

Deno.test("every link to a section names one of its page's headings", () => {
  const proseOf = (path) => Deno.readTextFileSync(path).replace(/^```[^]*?^```/gm, "");
  const anchorOf = ([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
  for (const page of PAGES) {
    for (const [, link] of proseOf(`${ROOT}/${page}`).matchAll(/\]\((?!https?:)([^)#]*#[^)]+)\)/g)) {
      const { pathname, hash } = new URL(link, `file://${ROOT}/${page}`);
      const anchors = [...proseOf(pathname).matchAll(/^#+ (.*)$/gm)].map(anchorOf);
      assert.ok(anchors.includes(hash.slice(1)), `${page}: ${link}`);
    }
  }
});

Deno.test("docs/limits.md gives every limit with its value", () => {
  const scales = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
  const listed = [...textOf("docs/limits.md").matchAll(/^\| `(\w+)` +\| ([\d,]+) ?(\wiB)?( - 1)? /gm)]
    .map((
      [, name, digits, unit, less],
    ) => [name, digits.replaceAll(",", "") * (scales[unit] ?? 1) - (less ? 1 : 0)]);
  assert.deepEqual(Object.fromEntries(listed), LIMITS);
  assert.equal(listed.length, Object.keys(LIMITS).length, "a limit is listed twice");
});

Deno.test("every page opens with its title", () => {
  assert.deepEqual(PAGES.filter((page) => !textOf(page).startsWith("# ")), []);
});
