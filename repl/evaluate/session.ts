import type { AnyNode } from "acorn";
import { didYouMean } from "../../lib/commands/cli/suggest.ts";
import { tell } from "../../lib/commands/cli/output.ts";
import { directoryName } from "../../lib/host/host.ts";
import * as library from "../../lib/mod.ts";
import { lacksText } from "../../lib/render/show/summary.ts";
import { fileUrl, isOwnModule, pathOfUrl } from "../runtime.ts";
import { Modules } from "../script/modules.ts";
import { checkImportedLoops } from "./imported_loops.ts";
import { Interrupted, Interrupts } from "./interrupt.ts";
import {
  beforeJsonParse,
  BEHAVIOUR,
  comparator,
  converted,
  mayBeRounded,
  promptOperators,
  search,
  type Sites,
  sortedAsText,
  to32Bits,
} from "./operators.ts";
import { type Parsed, parseInput } from "./parse.ts";
import { assignedNames, declaredNames, rewrite, RUNTIME } from "./rewrite.ts";
import { descendants, namesDeclaredBy } from "./tree.ts";

/** An input that ran to its end, or the start of one that declared variables before it failed. */
export interface Entry extends Parsed {
  /** How each of its operations has behaved. Its functions add to this for as long as they are called. */
  readonly sites: Sites;
  /** What `_error` was when it ran. */
  readonly lastError: unknown;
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

/** Whether a part of the node may have run to its end before another part failed. */
function hasSeveralSteps({ type }: AnyNode): boolean {
  return /^(For\w*|While|DoWhile|Block)Statement$|^SequenceExpression$/.test(type);
}

/** A frame's source, line and column. Evaluated code has ", <anonymous>" after its source's name. */
const STACK_FRAME = /^ {4}at (?:.*?[ (])??([^\s(]+)(?:, <anonymous>)?:(\d+):(\d+)\)?$/gm;

/** Global scope and sloppy mode, which `with` needs. Unlike `new Function`, it puts no lines before the code. */
const evaluateGlobally = eval;

/** The variables of one prompt, and the running of code among them. */
export class Session {
  /** What is in scope without being declared. */
  readonly builtIns: Scope = Object.assign(Object.create(null), library);
  readonly scope: Scope = Object.create(this.builtIns);
  readonly entries: Entry[] = [];
  /** The failed inputs that may have changed something first, which `entries` does not repeat. */
  readonly partlyRun: string[] = [];
  readonly interrupts = new Interrupts();
  #modules?: Modules;
  /** The files that `.load` has run, by the name that their stack frames have. */
  readonly #loaded = new Map<string, { path: string; lineOf: Parsed["lineOf"] }>();

  /** The input's value, boxed so that a promise stays one. `path` is the absolute one of a loaded file. */
  async evaluate(text: string, path?: string): Promise<[value: unknown]> {
    const parsed = parseInput(text);
    const name = `${RUNTIME}Input${path ? this.#loaded.size : ""}`;
    if (path) this.#loaded.set(name, { path, lineOf: parsed.lineOf });
    const run = evaluateGlobally(
      `(async function (${RUNTIME}Outer) { ${rewrite(parsed)} })\n//# sourceURL=${name}`,
    );
    const names = [...declaredNames(parsed.program), ...assignedNames(parsed.program)];
    const fresh = names.filter((name) => !(name in this.scope));
    for (const name of fresh) this.scope[name] = undefined;
    const sites: Sites = [];
    const lastError = this.builtIns._error;
    let hasFailed = false;
    const folder = path ? directoryName(path) : Deno.cwd();
    try {
      const runtime = this.#runtime(folder, sites, () => hasFailed);
      const [value] = await this.interrupts.untilInterrupt(run(runtime)) as [unknown] ?? [];
      this.entries.push({ ...parsed, sites, lastError, folder, hadValue: !path && value !== undefined });
      if (value !== undefined) this.builtIns._ = value;
      return [value];
    } catch (error) {
      hasFailed = true;
      for (const name of fresh) if (this.scope[name] === undefined) delete this.scope[name];
      const kept = upToDeclarationOf(parsed, fresh.filter((name) => name in this.scope));
      if (kept) this.entries.push({ ...kept, sites, lastError, folder, hadValue: false });
      const dropped = parsed.program.body.slice(kept?.program.body.length ?? 0);
      if (dropped.length > 1 || dropped.some((node) => [...descendants(node)].some(hasSeveralSteps))) {
        this.partlyRun.push(text);
      }
      this.builtIns._error = error;
      throw error;
    }
  }

  /** A failure in one line, with the usual way out of it. One that came from a file starts with its place. */
  describe(error: unknown): string {
    return this.#placeOf(error) + this.#causeOf(error);
  }

  /** `file:line: ` for the innermost frame in a file that the user loaded or imported. */
  #placeOf(error: unknown): string {
    const stack = error instanceof Error && error.stack || "";
    for (const [, source, line, column] of stack.matchAll(STACK_FRAME)) {
      const loaded = this.#loaded.get(source);
      if (loaded) return `${loaded.path}:${loaded.lineOf(Number(line), Number(column))}: `;
      const isUsers = source.startsWith("file:") && !isOwnModule(source) &&
        !source.includes("/node_modules/");
      if (isUsers && this.#modules?.has(source)) return `${pathOfUrl(source)}:${line}: `;
    }
    return "";
  }

  #causeOf(error: unknown): string {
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

  async #import(specifier: string, parent: string, options?: ImportCallOptions): Promise<unknown> {
    if (specifier === "objscope") return library;
    if (!specifier.startsWith("node:") && !this.#modules) {
      this.#modules = new Modules();
      if (this.interrupts.isListening) checkImportedLoops(this.interrupts.check);
    }
    this.#modules?.forgetIfEdited();
    return await import(this.#modules?.resolve(specifier, parent) ?? specifier, options);
  }

  /** What rewritten code calls. */
  #runtime(folder: string, sites: Sites, hasFailed: () => boolean) {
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
      operators: promptOperators(sites, warn),
      to32Bits: to32Bits.bind(null, sites, warn),
      converted: converted.bind(null, warn),
      mayBeRounded: mayBeRounded.bind(null, warn),
      beforeJsonParse: beforeJsonParse.bind(null, warn),
      sortedAsText: sortedAsText.bind(null, warn),
      comparator: comparator.bind(null, sites),
      /** The value that the last `place` had, for `object[key] += ...`. */
      held: undefined as unknown,
      place(object: Scope, key: string) {
        this.held = object[key];
        return {
          set value(value: unknown) {
            object[key] = value;
          },
        };
      },
      inTemplate(value: unknown, site: number) {
        if (typeof value !== "object" || !lacksText(value)) return value;
        sites[site] = BEHAVIOUR.special;
        return library.summaryOf(value);
      },
      inJoin(list: unknown, site: number) {
        if (!Array.isArray(list) || !lacksText(list)) return list;
        sites[site] = BEHAVIOUR.special;
        return list.map((item) => library.summaryOf(item ?? ""));
      },
      search: search.bind(null, warn),
      switched(value: unknown) {
        if (typeof value === "bigint") warn("switch has a bigint, which matches no case that lacks an n");
        return value;
      },
      meta: { main: false, url, dirname: folder },
      import: (specifier: string, options?: ImportCallOptions) => this.#import(specifier, url, options),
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
