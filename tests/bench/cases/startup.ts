import { startAtTerminal } from "../../support/terminal.ts";

export const needs = ["script", "/bin/ls"];

/** Wall time until `sign` reaches a pseudo-terminal. Both sides pay for setting that up, so it is taken off. */
async function untilPrinted(program, sign) {
  const timed = async (command, awaited) => {
    const start = performance.now();
    await using terminal = startAtTerminal([], { program: command });
    await terminal.expect(awaited);
    return performance.now() - start;
  };
  const setUp = await timed(["echo", "ready"], "ready");
  return { wall: await timed(program, sign) - setUp };
}

export default async function ({ compare, objscope, scratch }) {
  Deno.writeTextFileSync(`${scratch}/empty.js`, "");
  const common = { peerName: "empty Deno script", runs: 31 };
  const empty = [Deno.execPath(), "run", "--quiet", "--no-config", `${scratch}/empty.js`];
  await compare({
    ...common,
    name: "`elf /bin/ls`",
    ours: ["elf", "/bin/ls"],
    peer: empty,
    targets: { wall: 2 },
  });
  await compare({
    ...common,
    name: "The prompt appears",
    ours: () => untilPrinted(objscope, "> "),
    peer: () => untilPrinted(["sh", "-c", '"$@"; echo ended', "sh", ...empty], "ended"),
    targets: { wall: 4 },
  });
}
