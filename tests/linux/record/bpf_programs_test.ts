import assert from "node:assert/strict";
import { openProfile } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";

const SOURCE = fixture("sources/busy.bpf.c");
const lineOf = (mark) =>
  Deno.readTextFileSync(SOURCE).split("\n").findIndex((line) => line.endsWith(`line:${mark}`)) + 1;

testWith(
  ["root", "clang-19", "perf"],
  "a BPF program that the command loads has perf's names, its lines and its code",
  async () => {
    using directory = temporaryDirectory();
    const options = { cwd: directory.path, env: { PERF_BUILDID_DIR: `${directory.path}/cache` } };
    await output(["clang-19", "-target", "bpf", "-O2", "-g", "-c", SOURCE, "-o", "busy.o"], options);
    Deno.writeFileSync(`${directory.path}/packet`, new Uint8Array(64));
    const command = [...OBJSCOPE, "bpf", "test", "busy.o", "busy", "--data", "packet", "--repeat", "400000"];
    await objscopeOutput(["record", "-N", "-g", "-F", "499", "--", ...command], options);

    const profile = openProfile(`${directory.path}/perf.data`);
    const stacks = profile.samples({ lines: true }).map(({ stack }) => stack)
      .filter(([{ symbol }]) => /^bpf_prog_\w{16}_stir_the_number_for_a_while$/.test(symbol?.name)).toArray();
    const [[{ symbol }]] = stacks;
    const script = await output(["perf", "script", "-G", "-F", "ip,sym"], options);
    assert.equal(stacks.length, script.split("\n").filter((line) => line.endsWith(` ${symbol.name}`)).length);
    const placesOf = (stack) =>
      stack.slice(0, 2).map(({ frames: [own] }) => `${own?.file}:${own?.line}`).join(" ");
    assert.ok(stacks.map(placesOf).includes(`${SOURCE}:${lineOf("stir")} ${SOURCE}:${lineOf("call")}`));
    assert.match(
      await objscopeOutput(["report", "--by", "line"], options),
      new RegExp(`busy\\.bpf\\.c:${lineOf("stir")}\\b`),
    );

    // The source's multiplier is 0x5851f42d4c957f2d. A blinded constant would not show, and root's are not blinded.
    const code = profile.dsos().find(({ path }) => path === symbol.name).readAddress(
      symbol.address,
      symbol.size,
    );
    if (Deno.build.arch === "x86_64") assert.ok(code.toHex().includes("2d7f954c2df45158"));
  },
);
