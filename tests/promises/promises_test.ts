import assert from "node:assert/strict";
import { testWith } from "../support/needs.ts";
import { apiMembers, commandsAndFlags, jsonFields, PRIVILEGED_JSON_RUNS, promised } from "./surface.ts";

const isPrivileged = (line) =>
  Object.keys(PRIVILEGED_JSON_RUNS).some((name) => line.startsWith(`json ${name} `));

function assertKept(offered, belongs) {
  const [now, listed] = [new Set(offered), new Set(promised().filter(belongs))];
  assert.deepEqual([...listed.difference(now)], [], "these were promised, and are gone");
  assert.deepEqual(
    [...now.difference(listed)],
    [],
    "these are new: to keep them for good, run `deno task promise`",
  );
}

Deno.test("every promised export and member is there", () => {
  assertKept(apiMembers(), (line) => line.startsWith("api "));
});

Deno.test("every promised command and flag is there", async () => {
  assertKept(await commandsAndFlags(), (line) => line.startsWith("command "));
});

Deno.test("every promised JSON field is there", async () => {
  assertKept(await jsonFields(), (line) => line.startsWith("json ") && !isPrivileged(line));
});

testWith(
  ["root", "/sys/kernel/btf/vmlinux"],
  "every promised JSON field of the live BPF commands is there",
  async () => {
    assertKept(await jsonFields(PRIVILEGED_JSON_RUNS), isPrivileged);
  },
);
