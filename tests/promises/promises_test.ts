import assert from "node:assert/strict";
import { extractApi } from "../../repl/api/extract.ts";
import { testWith } from "../support/needs.ts";
import { ROOT } from "../support/run.ts";
import { apiFacts, brokenFacts } from "./api_facts.ts";
import { commandsAndFlags, isFieldOf, jsonFields, jsonRuns, readList } from "./surface.ts";

const privilegedRuns = jsonRuns().filter(({ needsRoot }) => needsRoot);

function assertKept(
  offered,
  belongs,
  brokenOf = (lines) => [...new Set(lines).difference(new Set(offered))],
) {
  const [promised, unreleased] = ["promised.txt", "unreleased.txt"].map((name) =>
    readList(name).filter(belongs)
  );
  assert.deepEqual(brokenOf(promised), [], "these were promised, and no longer hold");
  assert.deepEqual(
    [...new Set(offered).difference(new Set(promised)).symmetricDifference(new Set(unreleased))],
    [],
    "unreleased.txt is out of date: run `deno task promise`, with the command's name if its JSON changed",
  );
}

Deno.test("every promised export, member, signature and union value is there", () => {
  const api = extractApi(ROOT);
  assertKept(apiFacts(api), (line) => line.startsWith("api "), (lines) => brokenFacts(api, lines));
});

Deno.test("every promised command and flag is there", async () => {
  assertKept(await commandsAndFlags(), (line) => line.startsWith("command "));
});

Deno.test("every promised JSON field is there", async () => {
  const runs = jsonRuns().filter(({ needsRoot }) => !needsRoot);
  assertKept(await jsonFields(runs), (line) => line.startsWith("json ") && !isFieldOf(privilegedRuns, line));
});

testWith(
  ["root", "/sys/kernel/btf/vmlinux"],
  "every promised JSON field of the live BPF commands is there",
  async () => {
    assertKept(await jsonFields(privilegedRuns), (line) => isFieldOf(privilegedRuns, line));
  },
);
