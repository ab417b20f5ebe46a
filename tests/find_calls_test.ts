// The rule for "not found": a `find...` call gives undefined, where the call named by the bare noun throws.
import assert from "node:assert/strict";
import { loadBpf, openBpf, openBtf, openElf, openProfile } from "../lib/mod.ts";
import { KERNEL, live } from "./linux/bpf/support.ts";
import { testWith } from "./support/needs.ts";
import { fixture } from "./support/run.ts";

function assertMisses(handle, noun, keys) {
  for (const key of keys) {
    assert.equal(handle[`find${noun}`](key), undefined, `${noun} ${key}`);
    assert.throws(() => handle[noun.toLowerCase()](key), { code: "not-found" });
  }
}

Deno.test("findSection gives a section or undefined", () => {
  const elf = openElf(fixture("elf/hello"));
  assert.equal(elf.findSection(".text").flags, "AX");
  assert.equal(elf.findSection(".absent"), undefined);
});

Deno.test("findType and findMember give a type and a member, or undefined", () => {
  const btf = openBtf(fixture("btf/types.o"));
  const record = btf.findType("struct record");
  assert.equal(btf.findType(record.id).name, "record");
  assertMisses(btf, "Type", ["absent", "union record", btf.typeCount + 1, -1, 1.5]);
  assert.equal(record.findMember("total").offset, 8);
  assert.equal(record.findMember("second").offset, 21);
  assertMisses(record, "Member", ["absent", "total.absent", "absent.total"]);
});

Deno.test("findProgram and findMap give a program and a map, or undefined", () => {
  const object = openBpf(fixture("bpf/trace.bpf.o"));
  assert.equal(object.findProgram("tracepoint/raw_syscalls/sys_enter").name, "on_enter");
  assert.equal(object.findMap("counts").name, "counts");
  assertMisses(object, "Program", ["counts"]);
  assertMisses(object, "Map", ["on_enter"]);
});

Deno.test("findProcess gives a recorded process's space, or undefined", () => {
  const profile = openProfile(fixture("profile/frames.data"), { root: fixture("profile/root") });
  assert.equal(profile.findProcess(31113).findSymbol("checksum").name, "checksum");
  assertMisses(profile, "Process", [7]);
});

testWith(KERNEL, "findMap and findGlobal of a loaded object give a map and a value, or undefined", () => {
  using loaded = loadBpf(live("filter.bpf.o"));
  assert.equal(loaded.findMap("recent").name, "recent");
  assert.deepEqual([loaded.findGlobal("new_ttl"), loaded.findGlobal("blocked_port")], [9, 0]);
  assertMisses(loaded, "Map", ["new_ttl"]);
  assertMisses(loaded, "Global", ["absent"]);
});
