let check: (() => void) | undefined;

/** Lets the prompt stop a long library call: nothing else can pre-empt running code. */
export function onInterruptCheck(throwIfInterrupted: (() => void) | undefined): void {
  check = throwIfInterrupted;
}

/** Long loops call this every few milliseconds of work, where a throw leaves no half-built state. */
export function checkInterrupt(): void {
  check?.();
}
