// Only `deno test` runs what `Deno.test` declares, and a compiled executable has no such subcommand. So we take
// over `Deno.test`. Deno's `node:test` declares its tests through it too.

/** A test or a step, in the one form that all the ways of declaring it come to. */
export interface TestDefinition {
  readonly name: string;
  readonly fn?: (context: Deno.TestContext) => unknown;
  readonly ignore?: boolean;
  readonly only?: boolean;
  /** In milliseconds; 0 for none. */
  readonly timeout?: number;
}

const HOOKS = ["beforeAll", "beforeEach", "afterEach", "afterAll"] as const;

/** Takes `(definition)`, `(fn)`, `(name, fn)`, `(options, fn)` or `(name, options, fn)`. */
export function definitionOf(args: readonly unknown[]): TestDefinition {
  const fn = args.find((each) => typeof each === "function");
  const options = args.find((each) => typeof each === "object") as Partial<TestDefinition> | undefined;
  const name = args.find((each) => typeof each === "string") ?? options?.name ?? fn?.name;
  const definition = { fn, ...options, name } as TestDefinition;
  if (!name || !definition.fn) throw new TypeError("A test needs a name and a function");
  return definition;
}

/** Collects the tests that are declared from now on, until another registry is made. */
export class TestRegistry {
  readonly definitions: TestDefinition[] = [];
  /** Whether the file has loaded, and its tests have begun to run. */
  hasStarted = false;
  readonly hooks: Record<typeof HOOKS[number], (() => unknown)[]> = {
    beforeAll: [],
    beforeEach: [],
    afterEach: [],
    afterAll: [],
  };

  constructor() {
    const declarer = (marks: Partial<TestDefinition>) => {
      const declare = (...args: unknown[]) => void this.definitions.push({ ...definitionOf(args), ...marks });
      const each = (rows: readonly unknown[]) => (name: string, ...rest: unknown[]) =>
        rows.forEach((row, index) => {
          const { fn, ...options } = definitionOf([name, ...rest]);
          const values = Array.isArray(row) ? row : [row];
          const run = (context: Deno.TestContext) => Reflect.apply(fn!, undefined, [...values, context]);
          declare(rowName(name, values, index), options, run);
        });
      return Object.assign(declare, { each });
    };
    const test = Object.assign(declarer({}), {
      ignore: declarer({ ignore: true }),
      only: declarer({ only: true }),
      // Leaks of operations and resources are not looked for.
      sanitizer() {},
      ...Object.fromEntries(
        HOOKS.map((name) => [name, (hook: () => unknown) => void this.hooks[name].push(hook)]),
      ),
    });
    Object.defineProperty(Deno, "test", { value: test, configurable: true });
  }
}

/** Fills in the `%s`, `%#` and `$field` of a `Deno.test.each` name. */
function rowName(template: string, values: readonly unknown[], index: number): string {
  const text = (value: unknown) => typeof value === "string" ? value : Deno.inspect(value);
  const unused = [...values];
  return template.replace(/%([a-zA-Z#%])|\$([\w.]*\w)/g, (_, letter?: string, path?: string) => {
    if (path) return text(path.split(".").reduce((value, key) => Reflect.get(Object(value), key), values[0]));
    return letter === "%" ? "%" : text(letter === "#" ? index : unused.shift());
  });
}
