import { didYouMean } from "../../lib/commands/cli/suggest.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { directoryName } from "../../lib/host/host.ts";
import * as library from "../../lib/mod.ts";
import { fileUrl } from "../runtime.ts";
import { checkImportedLoops } from "./imported_loops.ts";
import { Interrupted, Interrupts } from "./interrupt.ts";
import { comparator, mixedOperators, search } from "./operators.ts";
import { type Parsed, parseInput } from "./parse.ts";
import { assignedNames, declaredNames, rewrite, RUNTIME } from "./rewrite.ts";
import { namesDeclaredBy } from "./tree.ts";

/** An input that ran to its end, or the start of one that declared variables before it failed. */
export interface Entry extends Parsed {
  /** The operations that have met a bigint with a number, by where their right operand starts. */
  readonly mixedSites: ReadonlySet<number>;
  /** Whether it printed a value. */
  readonly hadValue: boolean;
  /** Where its relative imports start. */
  readonly folder: string;
}

export type Scope = Record<string, unknown>;

/** The statements up to the last that gave one of `names` its value. A function has one before it is reached. */
function upToDeclarationOf(parsed: Parsed, names: string[]): Parsed | undefined {
  const { program } = parsed;
  const last = program.body.findLastIndex((node) =>
    node.type === "VariableDeclaration" && namesDeclaredBy(node).some((name) => names.includes(name))
  );
  if (last < 0) return undefined;
  return {
    ...parsed,
    program: { ...program, body: program.body.slice(0, last + 1), end: program.body[last].end },
  };
}

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

/** The variables of one prompt, and the running of code among them. */
export class Session {
  /** What is in scope without being declared. */
  readonly builtIns: Scope = Object.assign(Object.create(null), library);
  readonly scope: Scope = Object.create(this.builtIns);
  readonly entries: Entry[] = [];
  readonly interrupts = new Interrupts();
  #checksImports = false;

  /** The input's value, boxed so that a promise stays one. `path` is the absolute one of a loaded file. */
  async evaluate(text: string, path?: string): Promise<[value: unknown]> {
    const parsed = parseInput(text);
    const run = new AsyncFunction(`${RUNTIME}Outer`, rewrite(parsed));
    const names = [...declaredNames(parsed.program), ...assignedNames(parsed.program)];
    const fresh = names.filter((name) => !(name in this.scope));
    for (const name of fresh) this.scope[name] = undefined;
    const mixedSites = new Set<number>();
    let hasFailed = false;
    const folder = path ? directoryName(path) : Deno.cwd();
    try {
      const runtime = this.#runtime(folder, mixedSites, () => hasFailed);
      const [value] = await this.interrupts.untilInterrupt(run(runtime)) as [unknown] ?? [];
      this.entries.push({ ...parsed, mixedSites, folder, hadValue: !path && value !== undefined });
      if (value !== undefined) this.builtIns._ = value;
      return [value];
    } catch (error) {
      hasFailed = true;
      for (const name of fresh) if (this.scope[name] === undefined) delete this.scope[name];
      const kept = upToDeclarationOf(parsed, fresh.filter((name) => name in this.scope));
      if (kept) this.entries.push({ ...kept, mixedSites, folder, hadValue: false });
      this.builtIns._error = error;
      throw error;
    }
  }

  /** A failure in one line, with the usual way out of it. */
  describe(error: unknown): string {
    if (!(error instanceof Error)) return `Uncaught ${Deno.inspect(error, { breakLength: Infinity })}`;
    if (error instanceof library.ObjscopeError) return `Error: ${error.message}`;
    // deno-lint-ignore no-control-regex
    const line = `${error.name}: ${error.message.replace(/\x1b\[[\d;]*m/g, "").split("\n")[0]}`;
    const missing = /^ReferenceError: (\S+) is not defined$/.exec(line)?.[1];
    if (missing === "exit" || missing === "quit") return `${line} (.exit or Ctrl-D leaves)`;
    if (missing) {
      return line + didYouMean(missing, [...Object.keys(this.scope), ...Object.keys(this.builtIns)]);
    }
    if (line.includes("serialize a BigInt")) return `${line} (toJson() writes addresses in hex)`;
    if (/BigInt value to a number|mix BigInt/.test(line)) {
      return `${line} (addresses are bigints: convert with Number(a - b) or BigInt(n))`;
    }
    return line.replace(new RegExp(`${RUNTIME}\\.[^ ]*\\(\\.\\.\\.\\)`, "g"), "(...)");
  }

  #import(specifier: string, options?: ImportCallOptions): Promise<unknown> {
    if (specifier === "objscope") return Promise.resolve(library);
    if (specifier.startsWith("file:") && this.interrupts.isListening && !this.#checksImports) {
      this.#checksImports = true;
      checkImportedLoops(this.interrupts.check);
    }
    return import(specifier, options);
  }

  /** What rewritten code calls. */
  #runtime(folder: string, mixedSites: Set<number>, hasFailed: () => boolean) {
    const { scope, interrupts: { check, untilInterrupt } } = this;
    const warned = new Set<string>();
    const warn = (message: string) => {
      if (!warned.has(message)) tell(`warning: ${message}`);
      warned.add(message);
    };
    const url = fileUrl(`${folder}/`);
    return {
      scope,
      check,
      untilInterrupt,
      /** A `for await` outlives the Ctrl-C that came while it waited. */
      checkOwnLoop() {
        if (hasFailed()) throw new Interrupted();
        check();
      },
      operators: mixedOperators((site) => mixedSites.add(site)),
      comparator: comparator.bind(null, (site) => mixedSites.add(site)),
      search: search.bind(null, warn),
      switched(value: unknown) {
        if (typeof value === "bigint") warn("switch has a bigint, which matches no case that lacks an n");
        return value;
      },
      meta: { main: false, url, dirname: folder },
      import: (specifier: string, options?: ImportCallOptions) =>
        this.#import(/^\.{0,2}\//.test(specifier) ? new URL(specifier, url).href : specifier, options),
      /** A name that the module lacks may be a type, so it is left undeclared. */
      bind(module: Scope, names: [string, string][]) {
        for (const [local, exported] of names) {
          if (exported === "*") scope[local] = module;
          else if (exported in module) scope[local] = module[exported];
          else delete scope[local];
        }
      },
    };
  }
}
