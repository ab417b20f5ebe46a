// Boots a Linux kernel under QEMU and runs one shell command in it, as root. The machine has one emulated CPU, no
// network and no disk, so what the command does system-wide stays inside. It needs qemu-system-x86, busybox-static
// and cpio. `run.ts` is the same from the command line.

const BUSYBOX = "/bin/busybox";

/** The command's streams and its status each leave through a serial port of their own. */
const INIT = `#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/bin HOME=/tmp
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
mount -t tracefs tracefs /sys/kernel/tracing; mount -t bpf bpf /sys/fs/bpf; mount -t cgroup2 cgroup /sys/fs/cgroup
ln -s /proc/self/fd /dev/fd; ip link set lo up
exec 3>/dev/ttyS1 4>/dev/ttyS2 5>/dev/ttyS3
for port in 1 2 3; do stty -F /dev/ttyS$port raw 115200; done
cd /folder; sh /command </dev/null >&3 2>&4 3>&- 4>&- 5>&-; echo $? >&5
# Setting a port's mode waits until its output has left.
for port in 1 2 3; do stty -F /dev/ttyS$port 9600; done
reboot -f
`;

/**
 * `kernel` is a vmlinuz. `folder` is copied in, and is the command's working directory. Each of `programs` is put on
 * the PATH, with the shared libraries that it needs; each of `files` is copied to its own path. `objscope` is
 * the result of `compile:offline`, which is put on the PATH already unpacked.
 * Resolves to `{ code, stdout, stderr, bytes, console }`, where `bytes` is the standard output undecoded.
 */
export async function runInMachine(
  { kernel, command, folder = "", programs = [], files = [], objscope = "", seconds = 300, megabytes = 2048 },
) {
  const work = Deno.makeTempDirSync({ prefix: "objscope-vm-" });
  try {
    await makeInitramfs(work, { command, folder, programs, files, objscope });
    const ports = ["console", "stdout", "stderr", "status"];
    await call("timeout", [
      ...[seconds, "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", 1, "-m", megabytes],
      ...["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"],
      ...ports.flatMap((port) => ["-serial", `file:${work}/${port}`]),
      ...["-kernel", kernel, "-initrd", `${work}/initramfs`],
      ...["-append", "console=ttyS0 quiet panic=-1 mitigations=off nokaslr cryptomgr.notests no_timer_check"],
    ], `the machine failed, or ran for over ${seconds} s`);
    const [console, stdout, stderr, status] = ports.map((port) => Deno.readTextFileSync(`${work}/${port}`));
    if (!status) throw new Error(`the machine stopped before the command ended:\n${console}${stderr}`);
    return { code: Number(status), stdout, stderr, bytes: Deno.readFileSync(`${work}/stdout`), console };
  } finally {
    Deno.removeSync(work, { recursive: true });
  }
}

async function makeInitramfs(work, { command, folder, programs, files, objscope }) {
  const root = `${work}/root`;
  for (const name of ["bin", "dev", "proc", "sys", "tmp", "folder", "usr/local/bin"]) {
    Deno.mkdirSync(`${root}/${name}`, { recursive: true });
  }
  Deno.writeTextFileSync(`${root}/init`, INIT, { mode: 0o755 });
  Deno.writeTextFileSync(`${root}/command`, command);
  Deno.copyFileSync(BUSYBOX, root + BUSYBOX);
  if (folder) await call("cp", ["-RL", `${folder}/.`, `${root}/folder`]);
  if (programs.length > 0) await call("cp", ["-L", ...programs, `${root}/usr/local/bin`]);
  const copied = new Set([...files, ...programs.flatMap(librariesOf)]);
  if (objscope) {
    // Unpacking takes half a minute on an emulated CPU.
    Deno.copyFileSync(objscope, `${root}/usr/local/bin/objscope`);
    await call("env", [`XDG_CACHE_HOME=${root}/tmp/.cache`, `${root}/usr/local/bin/objscope`, "--version"]);
    for (const library of librariesOf(Deno.execPath())) copied.add(library);
  }
  if (copied.size > 0) await call("cp", ["-RL", "--parents", ...copied, root]);
  await call("sh", ["-c", 'cd "$0" && find . | cpio --quiet -o -H newc >../initramfs', root]);
}

function librariesOf(program) {
  const { stdout } = new Deno.Command("ldd", { args: [program] }).outputSync();
  return new TextDecoder().decode(stdout).match(/\/\S+(?= \(0x)/g) ?? [];
}

async function call(program, args, failure = `${program} failed`) {
  const { success, stderr } = await new Deno.Command(program, { args: args.map(String) }).output();
  if (!success) throw new Error(`${failure}\n${new TextDecoder().decode(stderr)}`);
}
