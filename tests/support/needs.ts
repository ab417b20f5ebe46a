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

/** Whether an absolute path exists, or a program is on PATH. */
export function has(need) {
  if (need.startsWith("/")) return exists(need);
  return Deno.env.get("PATH").split(":").some((directory) => exists(`${directory}/${need}`));
}

/**
 * A test that needs programs, files (absolute paths) or "root". Without them it is skipped, with the reason
 * in its name. In CI only a missing privilege is excused, and a corpus that nobody named: it cannot be installed.
 */
export function testWith(needs, name, body) {
  const missing = needs.filter((need) => need === "root" ? Deno.uid() !== 0 : !has(need));
  if (missing.length === 0) return Deno.test(name, body);
  const excused = !Deno.env.get("CI") ||
    missing.every((need) => need === "root" || need.startsWith("/$OBJSCOPE_CORPUS"));
  Deno.test({ name: `${name} (skipped: needs ${missing.join(", ")})`, ignore: excused }, () => {
    throw new Error(`CI must provide ${missing.join(", ")}`);
  });
}
