import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { OBJSCOPE, objscope, objscopeOutput } from "../support/run.ts";

const FULL_STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char> >";

Deno.test("demangle takes names as arguments, with c++filt's flags", async () => {
  const demangle = (...args) => objscopeOutput(["demangle", ...args]);
  assert.equal(await demangle("_Z1fSs", "main"), `f(${FULL_STRING})\nmain\n`);
  assert.equal(await demangle("-i", "_Z1fSs", "_Z3a\x1bbv"), "f(std::string)\na\\x1bb()\n");
  assert.equal(await demangle("-pt", "_Z1fIiEvT_.cold", "PKc"), "f<int>\nchar const*\n");
  assert.equal(await demangle("-x", "--strip-underscore", "__Z1fITk1CiEvv"), "void f<int>()\n");
});

Deno.test("demangle passes all else through byte for byte, however long the line", async () => {
  const padding = `${"x".repeat(600_000)} ${"_Z1gv ".repeat(100_000)}`;
  const bytesOf = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));
  const { bytes } = await objscope(["demangle"], {
    input: bytesOf(`\xef\xbb\xbf_Z1fv@plt+0x1\r\n\xff(_Z1fi)\n\n${padding}_Z1hv`),
  });
  const expected = `\xef\xbb\xbff()@plt+0x1\r\n\xff(f(int))\n\n${padding.replaceAll("_Z1gv", "g()")}h()`;
  assert.ok(Buffer.from(bytes).equals(bytesOf(expected)));
});

Deno.test("demangle answers each line while the pipe is open", async () => {
  const [program, ...args] = [...OBJSCOPE, "demangle"];
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped" }).spawn();
  const writer = child.stdin.getWriter();
  const reader = child.stdout.getReader();
  for (const [sent, answer] of [["_Z1fv\n_Z1", "f()\n"], ["gi\n", "g(int)\n"]]) {
    await writer.write(new TextEncoder().encode(sent));
    assert.equal(new TextDecoder().decode((await reader.read()).value), answer);
  }
  await Promise.all([writer.close(), reader.cancel(), child.status]);
});
