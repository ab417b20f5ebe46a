import assert from "node:assert/strict";
import { testWith } from "../support/needs.ts";
import { ROOT, run } from "../support/run.ts";

testWith(["actionlint"], "the GitHub workflows pass actionlint", async () => {
  const folder = `${ROOT}/.github/workflows`;
  const paths = [...Deno.readDirSync(folder)].map(({ name }) => `${folder}/${name}`);
  const { code, stdout, stderr } = await run(["actionlint", ...paths]);
  assert.equal(code, 0, stdout + stderr);
});
