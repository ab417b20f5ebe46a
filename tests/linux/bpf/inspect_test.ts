// These tests name each object that they look at by a pin, an id or this process, and never list the machine's.
import assert from "node:assert/strict";
import {
  listBpfMaps,
  listBpfPrograms,
  loadBpf,
  openBpf,
  openBpfMap,
  openBpfProgram,
} from "../../../lib/mod.ts";
import { refusal } from "../../support/errors.ts";
import { testWith } from "../../support/needs.ts";
import { OBJSCOPE, objscopeOutput, output, temporaryDirectory } from "../../support/run.ts";
import { KERNEL, lineWith, live, udpPacket } from "./support.ts";

const OBJECT = live("inspected.bpf.o");
const NAME = "account_for_each_flow";
const pid = Deno.pid;

testWith(
  [...KERNEL, "bpftool", "unshare"],
  "what bpftool loaded and pinned is shown as bpftool shows it",
  async () => {
    using directory = temporaryDirectory();
    Deno.writeFileSync(`${directory.path}/packet`, udpPacket(53));
    // The pins are in a mount namespace of their own, and go with it.
    const script = `object=$1; cd "$2"; shift 2; mkdir fs; mount -t bpf bpf fs
    bpftool prog load "$object" fs/program pinmaps fs/maps; bpftool prog run pinned fs/program data_in packet
    bpftool -j prog dump xlated pinned fs/program > their-code; bpftool -j map dump pinned fs/maps/flows > their-map
    "$@" bpf prog fs/program --xlated --jit --json > code; "$@" bpf map fs/maps/flows --json > map
    "$@" bpf prog fs/program --pid $$ --object "$object" > facts; "$@" bpf list fs/program 2> error || true`;
    await output(["unshare", "-m", "sh", "-ec", script, "sh", OBJECT, directory.path, ...OBJSCOPE]);
    const text = (name) => Deno.readTextFileSync(`${directory.path}/${name}`);
    const json = (name) => JSON.parse(text(name));

    const { instructions, jitCode, jitBytes } = json("code");
    // bpftool adds a subprogram's symbol to its call, and knows no name for the move from per-CPU memory.
    const comparable = (lines) =>
      lines.map((line) => line.replace(/(call pc\S+?)#.*/, "$1").replace(/^\(bf\).*/, "move"));
    assert.deepEqual(
      comparable(instructions.map(({ text }) => text)),
      comparable(json("their-code").map(({ disasm }) => disasm)),
    );
    const named = instructions.flatMap(({ relocation }) => relocation?.name ?? []);
    assert.deepEqual(named, ["flows", "last_seen", "count_size", "sizes"]);
    assert.equal(jitCode.reduce((sum, { size }) => sum + size, 0), jitBytes);
    const call = jitCode.find(({ targetName }) => targetName === "bpf_ktime_get_ns");
    assert.equal(call.frames[0].line, lineWith("inspected.bpf.c", "bpf_ktime_get_ns"));
    assert.ok(jitCode.some(({ targetName }) => targetName === "count_size"));

    const [{ key, value }] = json("map").entries;
    const totals = { packets: Number(value.packets), bytes: Number(value.bytes) };
    assert.deepEqual([{ key, value: totals }], json("their-map").map(({ formatted }) => formatted));
    assert.match(
      text("facts"),
      new RegExp(`^program \\d+ ${NAME} \\(sched_cls\\)\n[^]*: the same instructions\n[^]* flows `),
    );
    assert.match(text("error"), /pinned BPF object/);
  },
);

testWith(
  KERNEL,
  "a process's programs and maps are listed, and its maps are read but not written",
  async () => {
    using loaded = loadBpf(OBJECT);
    loaded.run(NAME, { data: udpPacket(53), repeat: 3 });
    const { id, mapIds } = listBpfPrograms({ pid }).find(({ name }) => name === NAME);
    const [flows, sizes] = ["flows", "sizes"].map((wanted) =>
      listBpfMaps({ pid }).find(({ id, name }) => name === wanted && mapIds.includes(id))
    );
    const command = (...words) => objscopeOutput(["bpf", ...words.map(String)]);
    assert.match(await command("prog", "--pid", pid), new RegExp(`^ *${id} +sched_cls +${NAME} `, "m"));
    const key = '{"saddr":"10.0.0.1","dport":53}';
    assert.match(
      await command("map", flows.id, "--key", key),
      /\{saddr=10\.0\.0\.1 dport=53 zone=0\}: \{packets=1 bytes=46\}\n1 entry/,
    );
    assert.match(
      await command("map", sizes.id),
      /\n {2}2: 3 \(by CPU: .*\n8 entries, of which 7 are all zeros/,
    );
    assert.match(await command("map", sizes.id, "--hist"), /^sizes:\n {2}4 \.\. 7 {2}3 \|@{40}\|\n$/);

    using reader = openBpfMap(sizes.id), writer = openBpfMap(sizes.id, { write: true });
    assert.throws(() => reader.set(0, 9), refusal("denied", /without the option write/));
    writer.set(0, 9);
    assert.equal(loaded.map("sizes").get(0)[0], 9n);
    assert.throws(() => openBpfMap(2 ** 31 - 1), refusal("not-found", /no BPF map has the id/));
  },
);

testWith(KERNEL, "a loaded program is told from other versions of it", () => {
  using _loaded = loadBpf(OBJECT);
  using program = openBpfProgram(listBpfPrograms({ pid }).findLast(({ name }) => name === NAME).id);
  const original = Deno.readFileSync(OBJECT);
  const edited = (bytes, from, to) => Uint8Array.fromHex(bytes.toHex().replaceAll(from, to));
  const hexOf = (text) => new TextEncoder().encode(text).toHex();
  // Calls bpf_jiffies64 in place of bpf_ktime_get_ns.
  const recompiled = edited(original, "8500000005000000", "8500000076000000");
  const rewritten = edited(recompiled, hexOf("last_seen = "), hexOf("last_seen |="));
  const versions = [original, recompiled, rewritten, live("filter.bpf.o")];
  assert.deepEqual(versions.map((each) => program.matchIn(openBpf(each))?.match), [
    "identical",
    "same-source",
    "name-only",
    undefined,
  ]);
});

testWith([...KERNEL, "bpftool", "unshare"], "a map of sockets without cookies shows its facts", async () => {
  using directory = temporaryDirectory();
  const script = `cd "$1"; shift; mkdir fs; mount -t bpf bpf fs
    bpftool map create fs/sockets type sockmap key 4 value 4 entries 3 name sockets; "$@" bpf map fs/sockets`;
  const text = await output(["unshare", "-m", "sh", "-ec", script, "sh", directory.path, ...OBJSCOPE]);
  assert.match(text, /sockmap +sockets +4 +4 +3 /);
});
