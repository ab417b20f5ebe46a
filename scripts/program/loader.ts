// Runs inside the executables. It compiles a module of the program when one of its names is first used.
// `import()` cannot do that for a synchronous call, and `require` takes longer to load than Deno does to start.

type Exports = Record<string, unknown>;
export type Load = (index: number) => Exports;
type ModuleBody = (load: Load, meta: ImportMeta, importOutside: typeof importFromDeno) => Exports;

/** Unlike `eval`, this names the code in stack traces and uses Deno's code cache. */
const { evalContext } = Reflect.get(Deno, Reflect.get(Deno, "internal")).core as {
  evalContext(code: string, url: string): [ModuleBody, { thrown: unknown } | null];
};

const importFromDeno = (specifier: string, options?: ImportCallOptions) => import(specifier, options);

/** The sizes of the modules that have been loaded, by name. */
export const loaded = new Map<string, number>();

/** Module N is the bytes of modules.txt from `starts[N]` to `starts[N + 1]`, with its name on the first line. */
export function createLoader(starts: readonly number[]): Load {
  // Kept open, so that a long session outlives a cache cleaner.
  const file = Deno.openSync(`${import.meta.dirname}/modules.txt`);
  const decoder = new TextDecoder();
  const modules: Exports[] = new Array(starts.length);

  function read(index: number): string {
    const bytes = new Uint8Array(starts[index + 1] - starts[index]);
    file.seekSync(starts[index], Deno.SeekMode.Start);
    for (let filled = 0; filled < bytes.length;) {
      const count = file.readSync(bytes.subarray(filled));
      if (count === null) throw new Error(`${import.meta.dirname}/modules.txt is cut short`);
      filled += count;
    }
    return decoder.decode(bytes);
  }

  function run(index: number): Exports {
    const code = read(index);
    const name = code.slice("// ".length, code.indexOf("\n"));
    const [body, failure] = evalContext(code, import.meta.url.replace(/[^/]*$/, name));
    if (failure) throw failure.thrown;
    loaded.set(name, code.length);
    return body(load, import.meta, importFromDeno);
  }

  const load: Load = (index) => modules[index] ??= run(index);
  return load;
}
