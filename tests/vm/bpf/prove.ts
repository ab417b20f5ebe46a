// Proves `bpf check` and `bpf needs` against real kernels. docs/checks.md has the method and the result.
//   bin/deno task prove:bpf --libbpf PREFIX --results DIR --kernel VMLINUZ... [FOLDER_OF_OBJECTS...]
// Each kernel boots once. Its answers stay in DIR, so that a later run only compares; delete DIR to load again.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { parseArgs } from "node:util";
import { helperVersionIn } from "../../../lib/bpf/abi/helpers_by_type.ts";
import { helperName } from "../../../lib/bpf/abi/kernel_names.ts";
import { kfuncVersionIn } from "../../../lib/bpf/abi/kfuncs_by_type.ts";
import { compareVersions } from "../../../lib/bpf/abi/kernel_versions.ts";
import { filesUnder } from "../../../lib/host/folder.ts";
import { checkBpf, ObjscopeError, openBpf, openBtf } from "../../../lib/mod.ts";
import { formatTable } from "../../../lib/render/table.ts";
import { output, ROOT } from "../../support/run.ts";
import { runInMachine } from "../machine.ts";

/** Only running the verifier finds these: faults in how a program uses memory, or in what it returns. */
const UNSAFE =
  /invalid (mem )?access|invalid (indirect )?(read|write|access)|invalid bpf_context|!read_ok|R\d+ .*(expected|prohibited|unbounded|outside|must be|not allowed)|infinite loop|too large\. Processed|too complex|back-edge|pointer arithmetic|math between|At program exit|Unreleased reference|dereference of modified|cannot pass map_type|division by zero|leaks addr/;
/** Whether these calls are allowed depends on the attach type or on the configuration, which the probe does not vary. */
const UNPROBED =
  /^(bpf_(override_return|rc_.*|xdp_metadata_.*|skb_get_xfrm_state|tcp_send_ack|seq_.*|d_path|ima_.*) in|bpf_(.etsockopt|get_local_storage) in lsm|bpf_.et_retval in|bpf_copy_from_user(_task)? in|bpf_skb_pull_data in lwt_seg6local)/;

const { values: options, positionals: folders } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: {
    libbpf: { type: "string" },
    results: { type: "string" },
    kernel: { type: "string", multiple: true },
  },
});
if (!options.libbpf || !options.results || !options.kernel) {
  throw new Error("expected --libbpf PREFIX, --results DIR and at least one --kernel VMLINUZ");
}
const OBJECTS = `${options.results}/objects`;

/** Big-endian objects are left out, since these kernels could only refuse them. */
function gatherObjects() {
  const fixtures = ["bpf", "btf", "live", "examples"].map((name) => `${ROOT}/testdata/${name}`);
  const paths = [...fixtures, ...folders].flatMap((folder) => filesUnder(folder, /\.(o|elf)$/));
  Deno.mkdirSync(OBJECTS, { recursive: true });
  for (const path of paths) {
    const bytes = Deno.readFileSync(path);
    if (bytes[5] === 1 && bytes[18] === 247) {
      Deno.writeFileSync(`${OBJECTS}/${path.split("/").slice(-2).join("-")}`, bytes);
    }
  }
}

function kfuncNames() {
  const table = Deno.readTextFileSync(`${ROOT}/lib/bpf/abi/kernel_versions.ts`);
  return /kfuncVersion = versionTable\(`(.*?)`/s.exec(table)![1].match(/[a-z_]\w*/g)!;
}

async function askKernel(kernel, folder) {
  const programs = ["load_each", "probe_calls"].map((name) => `${options.results}/${name}`);
  for (const program of programs.filter((path) => !existsSync(path))) {
    const libbpf = [`-I${options.libbpf}/include`, `${options.libbpf}/lib/libbpf.a`, "-lelf", "-lz"];
    await output(["gcc", "-O1", `${import.meta.dirname}/${basename(program)}.c`, ...libbpf, "-o", program]);
  }
  const command = `mkdir /out; ulimit -l unlimited; for object in *; do load_each $object; done >/out/loads
    probe_calls ${
    kfuncNames().join(" ")
  } >/out/helpers; uname -r >/out/release; cp /sys/kernel/btf/vmlinux /out; tar c -C /out . | gzip -1`;
  const { bytes } = await runInMachine({ kernel, command, programs, folder: OBJECTS, seconds: 1800 });
  Deno.mkdirSync(folder);
  Deno.writeFileSync(`${folder}/answers.tar.gz`, bytes);
  await output(["tar", "-xzf", `${folder}/answers.tar.gz`, "-C", folder]);
}

function readAnswers(folder) {
  const lines = (name) => Deno.readTextFileSync(`${folder}/${name}`).trim().split("\n");
  const loads = new Map(
    lines("loads").map((line) => line.split("\t")).map(([file, name, cause]) => [
      `${file} ${name}`,
      cause,
    ]),
  );
  return {
    release: /^\d+\.\d+/.exec(lines("release")[0])![0],
    btf: openBtf(`${folder}/vmlinux`),
    refusedCalls: lines("helpers").map((line) => line.split(" ")),
    // A file that libbpf cannot open has one line for all its programs.
    outcomeOf: (file, name) => loads.get(`${file} ${name}`) ?? loads.get(`${file} *`),
  };
}

function* everyProgram() {
  for (const path of filesUnder(OBJECTS, /./)) {
    try {
      const object = openBpf(path);
      for (const { name } of object.entryPoints()) yield { file: basename(path), object, name };
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
    }
  }
}

function compare(kernel, newest) {
  const counts = { "ok": 0, "ok, unsafe": 0, "unknown": 0, "fails": 0, "fails to attach": 0, "wrong": 0 };
  const others = { "minimums met": 0, "too low": 0, "calls": 0, "wrong calls": 0 };
  const complain = (text) => console.log(`${kernel.release}: ${text}`);
  const isAvailable = (since) => since !== null && compareVersions(since, kernel.release) <= 0;
  for (const { file, object, name } of everyProgram()) {
    const outcome = kernel.outcomeOf(file, name);
    if (outcome === undefined) continue;
    const { problems, release } = checkBpf(object, [kernel.btf], { programs: [name] }).targets[0];
    if (release !== kernel.release) throw new Error(`the BTF of ${kernel.release} is taken for ${release}`);
    const failures = problems.filter(({ verdict }) => verdict === "fails");
    const loads = outcome === "ok";
    const kind = failures.length > 0
      ? !loads
        ? "fails"
        : failures.every(({ cause }) => /cannot be attached/.test(cause))
        ? "fails to attach"
        : "wrong"
      : problems.length > 0
      ? "unknown"
      : loads
      ? "ok"
      : UNSAFE.test(outcome)
      ? "ok, unsafe"
      : "wrong";
    counts[kind]++;
    if (kind === "wrong") {
      complain(`${file} ${name}: check says ${failures[0]?.cause ?? "ok"}; libbpf: ${outcome}`);
    }
    // A program that the newest kernel refuses too has no minimum.
    const { minimumKernel } = object.needs({ programs: [name] });
    if (!isAvailable(minimumKernel) || newest.outcomeOf(file, name) !== "ok") continue;
    // A release does not tell which members the kernel's structs have.
    if (failures.some(({ kind }) => kind === "core")) continue;
    others[loads ? "minimums met" : "too low"]++;
    if (!loads) complain(`${file} ${name}: needs says ${minimumKernel}; libbpf: ${outcome}`);
  }
  // kfuncs came with Linux 5.13. One that no probed type may call is missing from this configuration, or is for struct_ops.
  const kfuncs = (isAvailable("5.13") ? kfuncNames() : []).filter((name) =>
    kernel.refusedCalls.some((refused) => !refused.includes(name))
  );
  for (const [type, ...refused] of kernel.refusedCalls) {
    const calls = kfuncs.map((name) => ({ name, key: name, since: kfuncVersionIn(type, name) }));
    for (let id = 1; helperName(id); id++) {
      calls.push({ name: helperName(id)!, key: String(id), since: helperVersionIn(type, id) });
    }
    for (const { name, key, since } of calls.filter(({ name }) => !UNPROBED.test(`${name} in ${type}`))) {
      const isRight = isAvailable(since) !== refused.includes(key);
      others[isRight ? "calls" : "wrong calls"]++;
      if (!isRight) complain(`${name} in ${type}: the table says ${since}`);
    }
  }
  return { kernel: kernel.release, ...counts, ...others };
}

if (!existsSync(OBJECTS)) gatherObjects();
const kernels = [];
for (const [index, kernel] of options.kernel.entries()) {
  const folder = `${options.results}/kernel${index}`;
  if (!existsSync(folder)) await askKernel(kernel, folder);
  kernels.push(readAnswers(folder));
}
kernels.sort((a, b) => compareVersions(a.release, b.release));
const rows = kernels.map((kernel) => compare(kernel, kernels.at(-1)));
console.log(formatTable(Object.keys(rows[0]), rows.map(Object.values)));
if (rows.some((row) => row.ok === 0)) throw new Error("a kernel loaded no program, so nothing is proved");
Deno.exit(rows.some((row) => row.wrong + row["too low"] + row["wrong calls"] > 0) ? 1 : 0);
