import { encodeText } from "../lib/bytes/text.ts";
import { outputScreen } from "../lib/host/terminal.ts";
import { show } from "../lib/open/show.ts";
import { layoutFor } from "../lib/render/show/layout.ts";
import { valueLines } from "../lib/render/show/value.ts";
import type { Interrupts } from "./evaluate/interrupt.ts";

/** Shows all of a value in the user's pager or, with no terminal, prints it. */
export function page(value: unknown, interrupts: Interrupts): void {
  if (!Deno.stdout.isTerminal() || !Deno.stdin.isTerminal()) return show(value);
  const text = `${valueLines(value, layoutFor(outputScreen(), { columns: Infinity })).join("\n")}\n`;
  // A synchronous child cannot be given a pipe to read.
  const path = Deno.makeTempFileSync({ prefix: "objscope-page-" });
  try {
    Deno.writeFileSync(path, encodeText(text));
    const pager = Deno.env.get("PAGER") || '"$(command -v less || command -v more || echo cat)"';
    const command = new Deno.Command("/bin/sh", {
      // Ctrl-C is the pager's own key, so the shell that waits for it must outlive it.
      args: ["-c", `trap : INT; exec <"$0"; ${pager}`, path],
      env: { LESS: Deno.env.get("LESS") ?? "FRSX" },
      stdout: "inherit",
      stderr: "inherit",
    });
    interrupts.ignoredDuring(() => command.outputSync());
  } finally {
    Deno.removeSync(path);
  }
}
