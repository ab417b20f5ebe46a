export interface Flag {
  readonly help: string;
  /** The value's placeholder, such as `DIR`. A flag without one is a switch. */
  readonly value?: string;
  /** One letter. */
  readonly short?: string;
  /** Another long spelling. */
  readonly alias?: string;
  readonly choices?: readonly string[];
  /** May be given many times; the command gets a list. */
  readonly repeats?: true;
}

/** Keys are in camel case, and are typed in kebab case: `debugDir` is `--debug-dir`. */
export type Flags = Readonly<Record<string, Flag>>;

export type FlagValues<F extends Flags> = {
  readonly [Name in keyof F]: F[Name] extends { repeats: true } ? string[]
    : F[Name] extends { choices: readonly (infer Choice)[] } ? Choice | undefined
    : F[Name] extends { value: string } ? string | undefined
    : boolean;
};

/** An exit status; none means success. */
export type Outcome = number | void;

export interface Command<F extends Flags = Flags> {
  readonly summary: string;
  /** As in a usage line: `FILE`, `[FILE]`, `NAME...`, `[ADDRESS...]`. Their count is checked from this. */
  readonly operands: readonly string[];
  readonly flags: F;
  readonly details?: string;
  /** Whole command lines, starting with `objscope`. */
  readonly examples: readonly string[];
  /** The command gets its arguments unparsed: they are a script's, or follow another tool's rules. */
  readonly raw?: true;
  run(flags: FlagValues<F>, operands: string[]): Outcome | Promise<Outcome>;
}

export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as unknown as Command;
}

export const JSON_FLAG = { json: { help: "Print JSON" } } as const;

/** The ways to type a flag, the short one first. */
export function flagSpellings(key: string, { short, alias }: Flag): string[] {
  const long = (name: string) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return [...short ? [`-${short}`] : [], long(key), ...alias ? [long(alias)] : []];
}

export function takesValue(flag: Flag): boolean {
  return Boolean(flag.value ?? flag.choices);
}
