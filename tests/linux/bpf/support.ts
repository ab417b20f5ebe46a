import { testWith } from "../../support/needs.ts";
import { fixture, output, temporaryDirectory } from "../../support/run.ts";

export const KERNEL = ["root", "/sys/kernel/btf/vmlinux"];

export const live = (name) => fixture(`live/${name}`);

/** The number of the line of a fixture's source that has this text. */
export function lineWith(source, text) {
  return Deno.readTextFileSync(live(source)).split("\n").findIndex((line) => line.includes(text)) + 1;
}

/** An Ethernet frame with a UDP datagram to a port. Its TTL, at byte 22, is 64. */
export function udpPacket(port) {
  const packet = new Uint8Array(46);
  packet.set([0x08, 0x00, 0x45, 0, 0, 32, 0, 0, 0, 0, 64, 17], 12);
  packet.set([port >> 8, port & 0xff, 0, 12], 36);
  return packet;
}

let built;

/** A test that is given the path of workload.c, compiled. */
export function tracingTest(name, body, needs = []) {
  testWith([...KERNEL, "gcc", "/sys/bus/event_source/devices/uprobe", ...needs], name, async () => {
    using directory = temporaryDirectory();
    const path = `${directory.path}/workload`;
    if (built) Deno.writeFileSync(path, built, { mode: 0o755 });
    else await output(["gcc", "-O0", "-g", "-pthread", "-Wl,--build-id", live("workload.c"), "-o", path]);
    built ??= Deno.readFileSync(path);
    await body(path, directory.path);
  });
}

/** Reads a stream's text until it has `wanted`, and leaves the rest. */
export async function readUntil(stream, wanted) {
  let text = "";
  for await (const bytes of stream.values({ preventCancel: true })) {
    if ((text += new TextDecoder().decode(bytes)).includes(wanted)) return text;
  }
  throw new Error(`"${wanted}" never came in: ${text}`);
}

/** Starts the workload, and waits until it is at its first `wait` step. `proceed` lets it go on to the next. */
export async function waitingWorkload(path, steps) {
  const child = new Deno.Command(path, { args: ["wait", ...steps], stdin: "piped", stdout: "piped" }).spawn();
  const input = child.stdin.getWriter();
  await readUntil(child.stdout, "ready");
  return {
    pid: child.pid,
    async proceed({ toEnd = false } = {}) {
      await input.write(new Uint8Array(1));
      await (toEnd ? child.status : readUntil(child.stdout, "ready"));
    },
    async [Symbol.asyncDispose]() {
      await input.close().catch(() => {});
      await child.output();
    },
  };
}
