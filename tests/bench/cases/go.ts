import { openDso } from "../../../lib/mod.ts";
import { addressLines } from "../../support/addresses.ts";
import { seededRandom } from "../../support/random.ts";

const GO = "/usr/lib/go-1.19/bin/go";
const ADDR2LINE = "/usr/lib/go-1.19/pkg/tool/linux_amd64/addr2line";

export const needs = [GO, ADDR2LINE];

export default async function ({ compare, scratch }) {
  const functions = openDso(GO).symbols().filter(({ type }) => type === "function");
  const random = seededRandom(1);
  const addresses = Array.from({ length: 100_000 }, () => {
    const { address, size } = functions[random(functions.length)];
    return address + BigInt(random(size));
  });
  const input = `${scratch}/addresses`;
  Deno.writeTextFileSync(input, addressLines(addresses));
  await compare({
    name: "symbolize, 100,000 addresses in the stripped go command",
    ours: ["symbolize", "-e", GO],
    peer: [ADDR2LINE, GO],
    input,
    targets: { cpu: 1 },
  });
}
