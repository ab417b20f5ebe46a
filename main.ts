import { unlessUnreachable } from "./lib/bytes/error.ts";
import { dispatch } from "./lib/commands/cli/dispatch.ts";
import { runToExit } from "./lib/commands/cli/exit.ts";
import { print } from "./lib/commands/cli/output.ts";
import { readText } from "./lib/host/file.ts";
import manifest from "./package.json" with { type: "json" };
import { ALL_ROUTES } from "./repl/routes.ts";

/** Sanitizers and perf start these by name, so a link of that name is that command. */
const TOOL_NAMES = /(?:^|[/-])(addr2line|llvm-symbolizer)[^/]*$/;

const PROMPT_FLAG = /^(--pid\b|--kernel$|-p\d*$)/;

/** The name by which we were started. Linux tells it without `process`, whose first use doubles our start-up. */
function ownName(): string {
  return unlessUnreachable(() => readText("/proc/self/cmdline"))?.split("\0")[0] ?? process.argv0;
}

/** The shell launchers look at their own name; the compiled executable has to do that here. */
function commandOfOwnName(): string[] {
  return Deno.build.standalone && TOOL_NAMES.exec(ownName())?.slice(1) || [];
}

/** An executable embeds its packages, so it carries their notices. */
function licenses(): string {
  if (import.meta.url.endsWith(".js")) return Deno.readTextFileSync(`${import.meta.dirname}/licenses.txt`);
  return `objscope is under the ${manifest.license} licence. Each package in node_modules has its own.\n`;
}

runToExit(() => {
  const args = [...commandOfOwnName(), ...Deno.args];
  if (["--version", "-V", "version"].includes(args[0])) {
    return print(`objscope ${manifest.version} (Deno ${Deno.version.deno}, ${Deno.build.target})\n`);
  }
  if (args[0] === "--licenses") return print(licenses());
  return dispatch(ALL_ROUTES, args.length === 0 || PROMPT_FLAG.test(args[0]) ? ["repl", ...args] : args);
});
