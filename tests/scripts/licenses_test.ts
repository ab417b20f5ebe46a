import assert from "node:assert/strict";
import manifest from "../../package.json" with { type: "json" };
import { licenseNotices } from "../../scripts/licenses.ts";

Deno.test("the executables' notices cover every dependency, and the engines inside them", () => {
  const notices = licenseNotices();
  for (const [name, version] of Object.entries(manifest.dependencies)) {
    assert.ok(notices.includes(`\n${name} ${version} (`), name);
  }
  for (const part of ["COSEINC", "iced project and contributors", "Eclipse Public License", "\npreact "]) {
    assert.ok(notices.includes(part), part);
  }
  assert.doesNotMatch(notices, /fast-check|\(undefined\)/);
});
