import { ObjscopeError } from "../../lib/bytes/error.ts";
import { encodeText } from "../../lib/bytes/text.ts";
import { readText } from "../../lib/host/file.ts";

/** Opens the text in `$VISUAL` or `$EDITOR`, and returns what was saved. */
export function editExternally(text: string): string {
  const editor = Deno.env.get("VISUAL") || Deno.env.get("EDITOR") || "vi";
  const folder = Deno.makeTempDirSync({ prefix: "objscope-edit-" });
  try {
    const path = `${folder}/input.ts`;
    Deno.writeFileSync(path, encodeText(text === "" ? "" : `${text}\n`));
    const { code } = new Deno.Command("/bin/sh", {
      // The variable may hold arguments. Ctrl-C is the editor's own key, so the shell must outlive it.
      args: ["-c", `trap : INT; ${editor} "$0"`, path],
      stdin: "inherit",
      stdout: "inherit",
      stderr: "inherit",
    }).outputSync();
    if (code !== 0) {
      throw new ObjscopeError("io", `${editor} ended with status ${code}, so the input is unchanged`);
    }
    return readText(path).replace(/\r\n/g, "\n").trimEnd();
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
