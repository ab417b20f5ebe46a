import assert from "node:assert/strict";
import { testWith } from "../../support/needs.ts";
import { OBJSCOPE, output, ROOT, temporaryDirectory } from "../../support/run.ts";

/** The launcher is what notes the caller's state. */
const LAUNCHER = Deno.env.get("OBJSCOPE_BIN") || `${ROOT}/bin/objscope`;
const RECORD = ["record", "-e", "cpu-clock:u"];

testWith(
  ["root", "bash"],
  "a recorded command has the limits, environment and ignored signals of its caller",
  async () => {
    using directory = temporaryDirectory();
    const env = { "a.b": "odd name", cache: "also a variable of the launcher", LINES_OF: "text\nand more" };
    const state = async (...prefix) => {
      const script = 'ulimit -Sn 321; trap "" HUP INT PIPE; exec "$@" cat /proc/self/{limits,status,environ}';
      const text = await output(["bash", "-c", script, "bash", ...prefix], { cwd: directory.path, env });
      // A shell sets _ to the program that it starts.
      const variables = text.split(/ctxt_switches:\s*\d+\n/).at(-1).split("\0").filter((each) =>
        !each.startsWith("_=")
      );
      // Signals from 32 on belong to glibc, whose posix_spawn leaves two of them ignored.
      const ignored = parseInt(/^SigIgn:.*(\w{7})$/m.exec(text)[1], 16);
      return new Set([...text.match(/^(Max |SigBlk).*/gm), ignored, ...variables]);
    };
    const [plain, recorded] = [await state(), await state(LAUNCHER, ...RECORD, "-N", "--")];
    assert([...plain].some((line) => /^Max open files +321 /.test(line)));
    assert.deepEqual([...plain.symmetricDifference(recorded)], []);
  },
);

testWith(["root", "nohup"], "under nohup, a hang-up ends neither the recorder nor the command", async () => {
  using directory = temporaryDirectory();
  // A recorder that heeded the signal would end the command a second later.
  const command = ["sh", "-c", "kill -HUP $PPID $$; sleep 2; echo done"];
  const text = await output(["nohup", ...OBJSCOPE, ...RECORD, "-N", "--", ...command], {
    cwd: directory.path,
  });
  assert.equal(text, "done\n");
});

testWith(["root", "gcc"], "more libraries are kept than there are descriptors", async () => {
  using directory = temporaryDirectory();
  const options = { cwd: directory.path, env: { PERF_BUILDID_DIR: `${directory.path}/cache` } };
  const compile = (input, ...flags) => output(["gcc", "-xc", "-", ...flags], { ...options, input });
  await compile("void f(void) {}", "-shared", `-Wl,--build-id=0x${"ab".repeat(20)}`, "-o", "model.so");
  await compile(
    "#include <dlfcn.h>\nint main(int n, char **names) { while (--n) dlopen(names[n], RTLD_NOW); }",
    "-ldl",
  );
  const library = Deno.readFileSync(`${directory.path}/model.so`);
  const idAt = library.toHex().indexOf("ab".repeat(20)) / 2;
  const names = Array.from({ length: 200 }, (_, index) => {
    library[idAt] = index;
    Deno.writeFileSync(`${directory.path}/${index}.so`, library);
    return `./${index}.so`;
  });
  const limited = ["sh", "-c", 'ulimit -n 96; exec "$@"', "sh"];
  await output([...limited, ...OBJSCOPE, ...RECORD, "--", "./a.out", ...names], options);
  const kept = await output(["find", `cache${directory.path}`, "-path", "*.so/*/elf"], options);
  assert.equal(kept.trim().split("\n").length, names.length);
});
