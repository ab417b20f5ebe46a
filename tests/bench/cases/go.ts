import { openDso } from "../../../lib/mod.ts";
import { addressesAmong, addressLines } from "../../support/addresses.ts";

const GO = "/usr/lib/go-1.19/bin/go";
const COMPILER = "/usr/lib/go-1.19/pkg/tool/linux_amd64/compile";

export const needs = [GO, COMPILER];

export default async function ({ compare, scratch }) {
  for (const [name, path] of [["go command", GO], ["Go compiler", COMPILER]]) {
    const functions = openDso(path).symbols().filter(({ type }) => type === "function");
    const input = `${scratch}/addresses`;
    Deno.writeTextFileSync(input, addressLines(addressesAmong(functions, 100_000)));
    await compare({
      name: `symbolize, 100,000 addresses of the stripped ${name}`,
      ours: ["symbolize", "-e", path],
      peer: [GO, "tool", "addr2line", path],
      input,
      targets: { cpu: 1, memory: null },
    });
  }
}
