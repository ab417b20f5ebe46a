import { VMLINUX } from "../../support/needs.ts";

const LIBSTDCXX = "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6";

export const needs = ["abidiff", "nm", LIBSTDCXX, VMLINUX];

export default async function ({ compare }) {
  await compare({
    name: "`abi --diff`, libstdc++'s debug build against itself",
    ours: ["abi", LIBSTDCXX, "--diff", LIBSTDCXX],
    peer: ["abidiff", LIBSTDCXX, LIBSTDCXX],
    targets: { cpu: 0.5, memory: null },
    runs: 1,
  });
  await compare({
    name: "`size --by unit`, vmlinux",
    ours: ["size", VMLINUX, "--by", "unit"],
    peer: ["nm", "--size-sort", VMLINUX],
    targets: { cpu: null, megabytes: 300 },
    runs: 1,
  });
}
