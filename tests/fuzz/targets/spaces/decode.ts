import { openDecoder, openDso } from "../../../../lib/mod.ts";
import { decodedLines } from "../../../../lib/render/locations/decoded.ts";
import { fixture } from "../../../support/run.ts";

const REPORTS = [
  `[ 1.5] CPU: 0 PID: 1 Comm: init Not tainted 6.1.0-test #1
[ 1.5] RIP: 0010:start_kernel+0xb/0x20
[ 1.5]  ? name_show+0xb/0x20
[ 1.5]  init_module+0xb/0x1000 [demo_mod 67dfa104f436344d46742080f511f64aa1aca2f9]`,
  `/bin/crash-x86_64(+0x154c)[0x55d0c8a0154c]
/bin/crash-x86_64(last_call+0xc) [0x55d0c8a0154c]
#1 0x1560 (/bin/crash-x86_64+0x1560) (BuildId: 41809446e9757994f17adedead54147b2cc5aa40)
#01 pc 00001560  /bin/crash-x86_64 (main+4)
at /bin/crash-x86_64+0x1560 or report+0x2`,
];

export function seeds() {
  const root = fixture("space");
  const target = openDso("/kernel/vmlinux", { root });
  return REPORTS.map((text) => ({ bytes: new TextEncoder().encode(text), options: { root, target } }));
}

export function walk(bytes, { options }) {
  const decoder = openDecoder(options);
  for (const line of new TextDecoder().decode(bytes).split("\n")) decoder.decode(line).forEach(decodedLines);
}
