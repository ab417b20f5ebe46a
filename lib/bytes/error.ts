import { LIMITS } from "./limits.ts";

/** The kind of a failure, for scripts to branch on. */
export type ErrorCode =
  | "malformed"
  | "unsupported"
  | "limit"
  | "not-found"
  | "denied"
  | "changed"
  | "io"
  | "usage";

/** Where a failure was met, as far as it is known. */
export interface ErrorPlace {
  readonly path?: string;
  readonly section?: string;
  readonly offset?: number;
}

/**
 * The only kind of error that the library throws. Any other exception is a bug in objscope.
 *
 * @example
 * try { openElf("/etc/passwd") } catch (error) { if (error instanceof ObjscopeError) console.log(error.code) }
 */
export class ObjscopeError extends Error {
  override readonly name = "ObjscopeError";
  /** The kind of failure, for programs to test. */
  readonly code: ErrorCode;
  /** The file that the error is about, if there is one. */
  readonly path?: string;
  /** The section of that file, if it is known. */
  readonly section?: string;
  readonly offset?: number;

  constructor(code: ErrorCode, cause: string, place: ErrorPlace = {}) {
    const offset = place.offset === undefined ? "" : ` at offset 0x${place.offset.toString(16)}`;
    super([place.path, place.section, cause + offset].filter(Boolean).join(": "));
    this.code = code;
    this.path = place.path;
    this.section = place.section;
    this.offset = place.offset;
  }
}

/** Runs `read`; local damage becomes a warning, so that the rest of the file stays readable. */
export function tolerate<T>(warnings: string[], read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!isDamage(error)) throw error;
    addWarning(warnings, error.message);
    return undefined;
  }
}

/** Runs an optional read. An `ObjscopeError`, such as a missing or damaged file, gives undefined. */
export function unlessUnreachable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ObjscopeError) return undefined;
    throw error;
  }
}

/** Whether the error is about a file's content, rather than about reaching the file. */
export function isDamage(error: unknown): error is ObjscopeError {
  return error instanceof ObjscopeError && ["malformed", "unsupported", "limit"].includes(error.code);
}

export function addWarning(warnings: string[], message: string): void {
  if (warnings.length > LIMITS.warnings || warnings.includes(message)) return;
  warnings.push(warnings.length === LIMITS.warnings ? "further warnings are left out" : message);
}
