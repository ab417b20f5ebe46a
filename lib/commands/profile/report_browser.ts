import { ObjscopeError } from "../../bytes/error.ts";

/** A launcher that fails does so at once. One that is still running after this is the browser itself. */
const FAILURE_WAIT_MS = 1000;

/** BROWSER is a list of commands with colons between them. In a command, %s stands for the file. */
function commandsFor(file: string): string[][] {
  const chosen = Deno.env.get("BROWSER")?.split(":").map((each) => each.trim()).filter(Boolean) ?? [];
  if (chosen.length > 0) {
    return chosen.map((command) =>
      `${command}${command.includes("%s") ? "" : " %s"}`.split(/\s+/).map((word) =>
        word.replaceAll("%s", () => file)
      )
    );
  }
  if (Deno.build.os === "darwin") return [["open", file]];
  // Without a desktop, xdg-open would start a text browser, which cannot show the page.
  return ["DISPLAY", "WAYLAND_DISPLAY"].some((name) => Deno.env.get(name)) ? [["xdg-open", file]] : [];
}

async function hasStarted([program, ...args]: string[]): Promise<boolean> {
  let child;
  try {
    child = new Deno.Command(program, { args, stdin: "null", stdout: "null", stderr: "null", detached: true })
      .spawn();
  } catch {
    return false;
  }
  const isRunning = new Promise<boolean>((resolve) => setTimeout(() => resolve(true), FAILURE_WAIT_MS));
  const hasSucceeded = await Promise.race([child.status.then(({ success }) => success), isRunning]);
  child.unref();
  return hasSucceeded;
}

/** Shows a file in the user's browser, which outlives this process. */
export async function openInBrowser(path: string): Promise<void> {
  // An absolute path cannot be taken for a flag or for a web address.
  const commands = commandsFor(Deno.realPathSync(path));
  for (const command of commands) if (await hasStarted(command)) return;
  const cause = commands.length > 0 ? `${commands.at(-1)![0]} failed` : "there is no display";
  throw new ObjscopeError(
    "unsupported",
    `written, but not opened, because ${cause}. Set BROWSER, or copy the file to a machine with a browser`,
    { path },
  );
}
