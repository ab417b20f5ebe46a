import { openCore } from "../../lib/mod.ts";
import { fixture, output } from "../support/run.ts";

export const source = (name) => fixture(`values/${name}`);

/** Builds plain.c and its library in a folder, and returns the program's path. */
export async function buildPlain(folder, [compiler, ...flags]) {
  const options = { cwd: folder };
  await output(
    [compiler, "-g", ...flags, "-shared", "-fPIC", "-o", "liblibrary.so", source("library.c")],
    options,
  );
  const linking = ["-pthread", "-L.", "-llibrary", `-Wl,-rpath,${folder}`];
  await output([compiler, "-g", ...flags, "-o", "plain", source("plain.c"), ...linking], options);
  return `${folder}/plain`;
}

/** Runs a program under gdb until it aborts, and opens its core. `commands` then run, and their text is returned. */
export async function crash(program, commands = []) {
  const path = `${program}.core`;
  const steps = ["run abort", `gcore ${path}`, "echo BEGIN\\n", ...commands].flatMap((each) => ["-ex", each]);
  const printed = await output([
    "gdb",
    "-batch",
    "-nx",
    "-iex",
    "set auto-load safe-path /",
    ...steps,
    program,
  ]);
  return { core: openCore(path), path, printed: printed.split("BEGIN\n")[1] };
}
