/** How long a test waits before it reports a hang. No passing run comes near it, however loaded the machine. */
export const HANG_SECONDS = 180;

/**
 * Asks `isMet` again and again until it is true. Tests use this in place of a fixed delay.
 * `awaited` names the condition in the error; as a function it can tell what was last seen.
 */
export async function waitUntil(awaited, isMet) {
  const deadline = Date.now() + HANG_SECONDS * 1000;
  while (!await isMet()) {
    if (Date.now() > deadline) {
      throw new Error(`gave up waiting for ${typeof awaited === "function" ? awaited() : awaited}`);
    }
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}
