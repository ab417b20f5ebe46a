/** The public test data, and the unpacked Debian kernel debug package. `.ci/run` sets both. */
export const CORPUS = Deno.env.get("OBJSCOPE_CORPUS") ?? "/$OBJSCOPE_CORPUS";
export const KERNEL_ROOT = Deno.env.get("OBJSCOPE_KERNEL_ROOT") ?? "/$OBJSCOPE_KERNEL_ROOT";

function exists(path) {
  try {
    return Boolean(Deno.statSync(path));
  } catch {
    return false;
  }
}

export const KERNEL_RELEASE = exists(KERNEL_ROOT)
  ? [...Deno.readDirSync(`${KERNEL_ROOT}/usr/lib/debug/lib/modules`)][0].name
  : "";
export const VMLINUX = `${KERNEL_ROOT}/usr/lib/debug/boot/vmlinux-${KERNEL_RELEASE}`;

/** What `gcc -m32` needs, beyond gcc itself. */
export const LIBC_32 = "/usr/lib32/libc.so";

/** Whether an absolute path exists, or a program is on PATH. */
export function has(need) {
  if (need.startsWith("/")) return exists(need);
  return Deno.env.get("PATH").split(":").some((directory) => exists(`${directory}/${need}`));
}

/** A need that nothing can install, such as a setting of the kernel. */
export function setting(name, isMet) {
  return { name, isMet };
}

function describeNeed(need) {
  if (typeof need !== "string") return need;
  if (need === "root") return setting(need, Deno.uid() === 0);
  return { name: need, isMet: has(need), isInstallable: !need.startsWith("/$OBJSCOPE_CORPUS") };
}

/**
 * A test that needs programs, files (absolute paths), "root" or a `setting`. Without them it is skipped, with
 * the reason in its name, so a test never has to return early. In CI, what could have been installed fails it.
 */
export function testWith(needs, name, body) {
  const missing = needs.map(describeNeed).filter(({ isMet }) => !isMet);
  if (missing.length === 0) return Deno.test(name, body);
  const excused = !Deno.env.get("CI") || !missing.some(({ isInstallable }) => isInstallable);
  const names = missing.map((need) => need.name).join(", ");
  Deno.test({ name: `${name} (skipped: needs ${names})`, ignore: excused }, () => {
    throw new Error(`CI must provide ${names}`);
  });
}
