// Deno's `node:test` expects a process for each file. In one process, a file's outermost hooks would also run for
// the tests of later files, and a later file's `before` would not run at all.
// deno-lint-ignore-file no-explicit-any
import type { TestRegistry } from "./test_registry.ts";

/** Ties each hook to the file that declares it. Returns the source of a module that stands in for `node:test`. */
export function keepHooksToTheirFiles(current: () => TestRegistry): string {
  const test: any = process.getBuiltinModule("node:test");
  for (const name of ["before", "after"] as const) {
    const declare = test[name];
    test[name] = (hook: any, ...rest: unknown[]) => {
      // A suite's body runs only with the tests, so a hook that comes earlier is an outermost one.
      if (current().hasStarted) return declare(hook, ...rest);
      const run = () =>
        hook.length < 2
          ? hook({})
          : new Promise((resolve, reject) =>
            hook({}, (error: unknown) => error ? reject(error) : resolve(undefined))
          );
      // Deno's own `afterAll` hooks run last to first, and Node's first to last.
      current().hooks[`${name}All`][name === "before" ? "push" : "unshift"](run);
    };
  }
  for (const name of ["beforeEach", "afterEach"]) {
    const declare = test[name];
    test[name] = (hook: any, ...rest: unknown[]) => {
      const owner = current();
      const apply = (_: unknown, self: unknown, args: any[]) =>
        current() === owner ? Reflect.apply(hook, self, args) : args[1]?.();
      return declare(new Proxy(hook, { apply }), ...rest);
    };
  }
  return `const all = process.getBuiltinModule("node:test");
    export default all; export const { ${Object.keys(test)} } = all;`;
}
