import { addressLines, functionAddresses } from "../../support/addresses.ts";
import { has, VMLINUX } from "../../support/needs.ts";
import { output } from "../../support/run.ts";

export const needs = ["llvm-symbolizer-19", "llvm-gsymutil-19", "objcopy", VMLINUX];

/** Debian's ceph-osd and ceph-osd-dbg, unpacked into one folder: large, compressed C++ DWARF. Optional. */
const CEPH_ROOT = Deno.env.get("OBJSCOPE_CEPH_ROOT") ?? "/$OBJSCOPE_CEPH_ROOT";

export default async function ({ compare, objscope, scratch }) {
  const fileOf = (name, text) => (Deno.writeTextFileSync(`${scratch}/${name}`, text), `${scratch}/${name}`);
  const [indexes, gsym] = [`${scratch}/indexes`, `${scratch}/vmlinux.gsym`];
  await compare({
    name: "`index`, vmlinux",
    ours: ["index", VMLINUX, "-o", `${indexes}/`],
    peer: ["llvm-gsymutil-19", "--convert", VMLINUX, "-o", gsym],
    targets: { cpu: 1, memory: 1 / 3 },
  });
  const [{ name }] = Deno.readDirSync(indexes);
  const [ourSize, peerSize] = [`${indexes}/${name}`, gsym].map((path) => Deno.statSync(path).size / 1e6);
  console.error(
    `(The index has ${ourSize.toFixed(1)} MB and the GSYM file ${
      peerSize.toFixed(1)
    } MB; the target is 2.5 times.)`,
  );

  const addresses = functionAddresses(VMLINUX, 1_000_000);
  const batch = addressLines(addresses.subarray(0, 100_000));
  const symbolize = ["symbolize", "-e", VMLINUX, "--debug-dir", indexes];
  await compare({
    name: "`symbolize` with an index, 100,000 vmlinux addresses",
    ours: symbolize,
    peer: ["llvm-symbolizer-19", "-e", VMLINUX],
    input: fileOf("batch", batch),
    targets: { cpu: 0.1, megabytes: 70 },
  });
  const requests = fileOf("requests", batch.replaceAll("\n", ` ${gsym}\n`));
  await compare({
    name: "`symbolize` with an index, 100,000 vmlinux addresses",
    ours: symbolize,
    peer: ["sh", "-c", 'exec llvm-gsymutil-19 --addresses-from-stdin <"$0"', requests],
    peerName: "llvm-gsymutil-19",
    input: `${scratch}/batch`,
    targets: { cpu: 0.6, memory: null },
  });
  await output(["objcopy", "--strip-debug", VMLINUX, `${scratch}/vmlinux`]);
  await compare({
    name: "`symbolize --symbols-only` with an index, 1,000,000 vmlinux addresses",
    ours: [...symbolize, "--symbols-only"],
    peer: ["llvm-symbolizer-19", "-e", `${scratch}/vmlinux`],
    input: fileOf("million", addressLines(addresses)),
    targets: { cpu: 0.15, memory: null },
    runs: 3,
  });
  const one = {
    peer: [Deno.execPath(), "run", "--quiet", "--no-config", fileOf("empty.js", "")],
    peerName: "empty Deno script",
    targets: { wall: 2, megabytes: 60 },
    runs: 15,
  };
  await compare({
    ...one,
    name: "`symbolize` with an index, one vmlinux address",
    ours: [...symbolize, addresses[0].toString(16)],
  });
  if (!has(CEPH_ROOT)) return;
  const [program, search] = [`${CEPH_ROOT}/usr/bin/ceph-osd`, ["--debug-dir", `${CEPH_ROOT}/usr/lib/debug`]];
  const inCeph = ["symbolize", "-e", program, ...search, ".text+0x800000"];
  await output([...objscope, "index", program, ...search, "-o", indexes]);
  await compare({
    ...one,
    name: "`symbolize` with an index, one ceph-osd address",
    ours: [...inCeph, "--debug-dir", indexes],
  });
}
