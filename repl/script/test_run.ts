import { printable } from "../../lib/bytes/text.ts";
import { failureText } from "./failure.ts";
import { definitionOf, type TestDefinition, type TestRegistry } from "./test_registry.ts";

/** How one test or step ended. */
export interface TestResult {
  readonly file: string;
  /** A step's name follows those of the test and the steps around it, joined by " > ". */
  readonly name: string;
  readonly outcome: "passed" | "failed" | "skipped";
  /** What was thrown, with its place. Null also when only a step inside failed. */
  readonly error: string | null;
  readonly isStep: boolean;
}

export interface TestRunOptions {
  report(line: string): void;
  /** Runs only the tests whose names hold this text. */
  readonly filter?: string;
}

const MARKS = { passed: "ok", failed: "FAILED", skipped: "skipped" } as const;

/** Work that never yields cannot be stopped, so it fails once it has ended. */
async function inTime(timeout: number | undefined, work: () => Promise<unknown>): Promise<unknown> {
  if (!timeout) return await work();
  const error = new Error(`the test timed out after ${timeout} ms`);
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(() => late.reject(error), timeout);
  const start = performance.now();
  await Promise.race([work(), late.promise]).finally(() => clearTimeout(timer));
  if (performance.now() - start > timeout) throw error;
}

/** Runs tests one after another, and keeps their results. */
export class TestRun {
  readonly results: TestResult[] = [];
  /** Fails the test that is running. */
  #abort?: (error: unknown) => void;

  constructor(readonly options: TestRunOptions) {}

  /** An error outside any test's own promise, such as one in a timer, counts against the running test. */
  strayError(file: string, error: unknown): void {
    if (this.#abort) this.#abort(error);
    else {this.#record({
        file,
        name: "(outside any test)",
        outcome: "failed",
        error: failureText(error),
        isStep: false,
      });}
  }

  /** A file that cannot be loaded counts as one failed test. */
  async loadFile(file: string, load: () => Promise<unknown>): Promise<void> {
    await this.#guarded((aborted) => Promise.race([load(), aborted])).catch((error) =>
      this.strayError(file, error)
    );
  }

  async runFile(file: string, { definitions, hooks }: TestRegistry): Promise<void> {
    const inTurn = async (list: readonly (() => unknown)[]) => {
      for (const hook of list) await hook();
    };
    const hasOnly = definitions.some(({ only }) => only);
    try {
      await inTurn(hooks.beforeAll);
      for (const test of definitions) {
        if (!test.name.includes(this.options.filter ?? "")) continue;
        const fn = async (context: Deno.TestContext) => {
          try {
            await inTurn(hooks.beforeEach);
            await test.fn!(context);
          } finally {
            await inTurn(hooks.afterEach.toReversed());
          }
        };
        const ignore = test.ignore || hasOnly && !test.only;
        await this.#guarded((aborted) => this.#run(file, { ...test, fn, ignore }, aborted));
      }
      await inTurn(hooks.afterAll.toReversed());
      // A forgotten `only` would turn the other tests off, and CI would not show it.
      if (hasOnly) throw new Error('a test is marked "only", so the others were skipped');
    } catch (error) {
      this.strayError(file, error);
    }
  }

  /** How many tests, not counting their steps, ended in each way. */
  get counts(): Record<TestResult["outcome"], number> {
    const count = (outcome: string) =>
      this.results.filter((each) => !each.isStep && each.outcome === outcome).length;
    return { passed: count("passed"), failed: count("failed"), skipped: count("skipped") };
  }

  /** Reports the failures and the totals, and says whether all is well. */
  finish(): boolean {
    const { report } = this.options;
    for (const { file, name, error } of this.results) {
      if (error !== null) report(`\n${printable(`${file}: ${name}`)}\n${error}`);
    }
    const { passed, failed, skipped } = this.counts;
    const steps = this.results.filter(({ isStep }) => isStep);
    const stepsThat = (outcome: string) =>
      `${steps.filter((each) => each.outcome === outcome).length} ${outcome}`;
    if (steps.length > 0) report(`\nSteps and subtests: ${stepsThat("passed")}, ${stepsThat("failed")}`);
    report(`\n${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
    return failed === 0;
  }

  #record(result: TestResult): void {
    this.results.push(result);
    this.options.report(`${MARKS[result.outcome].padEnd(7)} ${printable(`${result.file}: ${result.name}`)}`);
  }

  /** Runs `work`, whose argument rejects at a stray error or a wait without end. It may not end the process. */
  async #guarded(work: (aborted: Promise<never>) => Promise<unknown>): Promise<void> {
    const aborted = Promise.withResolvers<never>();
    aborted.promise.catch(() => {});
    this.#abort = aborted.reject;
    // The event loop is about to run dry, so nothing is left that could end the wait.
    const onStall = (event: Event) => {
      event.preventDefault();
      event.stopImmediatePropagation();
      aborted.reject(new Error("the test waits for a promise that nothing can settle"));
    };
    const { exit } = Deno;
    const refuseExit = (status = 0) => {
      throw new Error(`the test tried to end the process, with status ${status}`);
    };
    addEventListener("beforeunload", onStall, { capture: true });
    Object.assign(Deno, { exit: refuseExit });
    try {
      await work(aborted.promise);
    } finally {
      Object.assign(Deno, { exit });
      removeEventListener("beforeunload", onStall, { capture: true });
      this.#abort = undefined;
    }
  }

  /** Runs a test or a step, and says whether it passed. */
  async #run(
    file: string,
    test: TestDefinition,
    aborted: Promise<never>,
    parent?: Deno.TestContext,
  ): Promise<boolean> {
    const names = (context?: Deno.TestContext): string[] =>
      context ? [...names(context.parent), context.name] : [];
    const result = { file, name: [...names(parent), test.name].join(" > "), isStep: parent !== undefined };
    if (test.ignore) {
      this.#record({ ...result, outcome: "skipped", error: null });
      return false;
    }
    const steps: Promise<boolean>[] = [];
    const context = {
      name: test.name,
      origin: file,
      parent,
      step: (...args: unknown[]) => {
        const step = definitionOf(args);
        const passed = this.#run(file, step, aborted, context);
        steps.push(passed.then((hasPassed) => hasPassed || step.ignore === true));
        return passed;
      },
    } as Deno.TestContext;
    let error: string | null = null;
    try {
      await inTime(test.timeout, () => Promise.race([test.fn!(context), aborted]));
      // One turn of the event loop, so that a rejection that nobody awaited is laid to this test.
      await Promise.race([new Promise((resolve) => setTimeout(resolve)), aborted]);
    } catch (thrown) {
      error = failureText(thrown);
    }
    const hasPassed = (await Promise.all(steps)).every(Boolean) && error === null;
    this.#record({ ...result, outcome: hasPassed ? "passed" : "failed", error });
    return hasPassed;
  }
}
