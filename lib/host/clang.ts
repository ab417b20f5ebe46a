import { ObjscopeError } from "../bytes/error.ts";
import { decodeText } from "../bytes/text.ts";
import { fileError } from "./file.ts";

/** How one run of the compiler ended. */
export interface ClangRun {
  readonly success: boolean;
  readonly output: Uint8Array;
  readonly diagnostics: string;
}

const HOW_TO_INSTALL =
  "install it with `apt install clang`, `dnf install clang` or `brew install llvm`, or set CLANG";

/** $CLANG, else `clang`, else the newest `clang-N` on PATH: Debian's versioned packages give no plain name. */
export function findClang(): string {
  const chosen = Deno.env.get("CLANG");
  if (chosen) return chosen;
  const found = (Deno.env.get("PATH") ?? "").split(":").filter(Boolean).flatMap(compilersIn);
  const best = found.sort((a, b) => b.rank - a.rank)[0];
  if (!best) throw new ObjscopeError("not-found", `Cannot compile: clang is not on PATH; ${HOW_TO_INSTALL}`);
  return best.path;
}

function compilersIn(directory: string): { path: string; rank: number }[] {
  try {
    return [...Deno.readDirSync(directory)].flatMap(({ name }) => {
      const match = /^clang(?:-(\d+))?$/.exec(name);
      return match
        ? [{ path: `${directory}/${name}`, rank: Number(match[1] ?? Number.MAX_SAFE_INTEGER) }]
        : [];
    });
  } catch {
    // PATH often names folders that are missing or closed to us.
    return [];
  }
}

export function runClang(clang: string, args: readonly string[]): ClangRun {
  try {
    const { success, stdout, stderr } = new Deno.Command(clang, { args: [...args], stdin: "null" })
      .outputSync();
    return { success, output: stdout, diagnostics: decodeText(stderr) };
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw fileError(error, clang);
    throw new ObjscopeError("not-found", `no such clang; ${HOW_TO_INSTALL}`, { path: clang });
  }
}
