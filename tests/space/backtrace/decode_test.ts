import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { openDecoder, openDso, openElf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, OBJSCOPE, objscope, output, temporaryDirectory } from "../../support/run.ts";
import { lineMarks, ROOT_OF_CORES as root } from "../support.ts";

// Every offset here is from `objdump -d`. Each function of kernel.c has a call that ends at +0xb.
const VMLINUX = fixture("space/kernel/vmlinux");
const PROGRAM = "/bin/crash-x86_64";
const BUILD_ID = openElf(root + PROGRAM).buildId;
const inKernel = lineMarks("kernel/kernel.c");
const inProgram = lineMarks("crash.c");

/** For each line, the innermost source line of each candidate of its frames. */
function linesOf(options, ...report) {
  const decoder = openDecoder(options);
  return report.map((text) =>
    decoder.decode(text).flatMap(({ locations }) => locations.map(({ frames }) => frames[0]?.line))
  );
}
const kernelLines = (...report) => linesOf({ target: openDso(VMLINUX) }, ...report);

Deno.test("a kernel return address is looked up one byte earlier, behind any prefix", () => {
  const prefixes = [
    " ",
    "[   12.345678]  ? ",
    "<4>[   12.345678][ T4121]  ",
    "Jan 02 03:04:05 db-1 kernel:  ",
    "2024-01-02T03:04:05+0100 ip-10-0-0-1 kernel: [<ffffffff8100007b>] ",
    "4,812,12345678,-; ",
    "\x1b[32m[Tue Jan  2 03:04:05 2024] \x1b[0m",
    "lr : ",
    "BUG: KASAN: use-after-free in ",
  ];
  for (const prefix of prefixes) {
    assert.deepEqual(kernelLines(`${prefix}start_kernel+0xb/0x20`), [[inKernel("check")]], prefix);
  }
  assert.deepEqual(kernelLines("start_kernel+0XB/0X20 \r\n"), [[inKernel("check")]]);
});

Deno.test("the faulting instruction is not, on any CPU", () => {
  const prefixes = [
    "[ 1.5] RIP: 0010:",
    "RIP: 0010:[<ffffffff8100007b>]  [<ffffffff8100007b>] ",
    "RIP  [<ffffffff8100007b>] ",
    "EIP is at ",
    "pc : ",
    "PC is at ",
    "epc : ",
    "NIP [c00000000000007b] ",
    "Krnl PSW : 0704e00180000000 000000000000007b (",
    "WARNING: CPU: 0 PID: 1 at init/main.c:12 ",
    "WARNING: init/main.c:12 at ",
  ];
  for (const prefix of prefixes) {
    assert.deepEqual(kernelLines(`${prefix}start_kernel+0xb/0x20`), [[inKernel("after_call")]], prefix);
  }
  const frame = " start_kernel+0xb/0x20";
  // arm64 repeats it as the first frame of the trace.
  assert.deepEqual(
    kernelLines(`pc :${frame}`, "Call trace:", frame, "---[ end trace 0 ]---", frame, `${frame} (P)`).flat(),
    ["after_call", "after_call", "check", "after_call"].map(inKernel),
  );
  assert.deepEqual(
    kernelLines("RIP: 0010:report+0x0/0x10", " ? report+0x0/0x10").flat(),
    ["report", "report"].map(inKernel),
  );
});

Deno.test("a repeated name is chosen by its size, padding included, or said to be ambiguous", async () => {
  assert.deepEqual(
    kernelLines("type_show+0xb/0x20", "type_show+0xb/0x30", "type_show+0xb/0x2b", "name_show+0xb/0x20"),
    [
      [inKernel("small_show")],
      [inKernel("large_show")],
      [inKernel("large_show")],
      [inKernel("first_name"), inKernel("second_name")],
    ],
  );
  const { stdout, stderr } = await objscope(["decode", "-e", VMLINUX], {
    input: "name_show+0xb/0x20\ntype_show+0xb/0x50\n",
  });
  assert.match(
    stdout,
    /ambiguous: 2 functions fit name_show\+0xb\/0x20\n.*candidate 1.*\n.*candidate 2.*\ntype_show\+0xb\/0x50\n$/,
  );
  assert.match(stderr, /no type_show in .*vmlinux has size 0x50, so the report is of another build/);
});

Deno.test("a module's symbol is relative to its own section", () => {
  const report = [
    "init_module+0xb/0x1000 [demo_mod]",
    "demo_fail+0xb/0xfe0 [demo_mod]",
    "demo_read+0xb [demo_mod]",
  ];
  const expected = [[inKernel("init_module")], [inKernel("demo_fail")], [inKernel("demo_read")]];
  const module = openDso(fixture("space/kernel/demo-mod.ko"));
  for (const options of [{ target: module }, { target: openDso(VMLINUX) }, { vmlinux: VMLINUX }]) {
    assert.deepEqual(linesOf(options, ...report), expected);
  }
  assert.deepEqual(linesOf({ target: module }, "init_module+0x6"), [[inKernel("init_module")]]);
  assert.deepEqual(
    kernelLines(
      `init_module+0xb/0x1000 [demo_mod ${module.buildId}]`,
      `init_module+0xb/0x1000 [demo_mod ${BUILD_ID}]`,
    ),
    [expected[0], []],
  );
});

Deno.test("the oops's own release finds its vmlinux, and another release is warned of", () => {
  using directory = temporaryDirectory();
  Deno.mkdirSync(`${directory.path}/boot`);
  Deno.copyFileSync(VMLINUX, `${directory.path}/boot/vmlinux-6.1.0-test`);
  const head = (release) => `CPU: 0 PID: 1 Comm: init Tainted: G        W  OE      ${release} #1`;
  assert.deepEqual(linesOf({ root: directory.path }, head("6.1.0-test"), "start_kernel+0xb/0x20"), [[], [
    inKernel("check"),
  ]]);
  const decoder = openDecoder({ vmlinux: VMLINUX });
  for (const line of [head("6.2.0"), "start_kernel+0xb/0x20"]) decoder.decode(line);
  assert.match(decoder.warnings.join(), /is Linux 6.1.0-test, but the report is of 6.2.0/);
  assert.deepEqual(kernelLines(`${head("6.1.0-test")} ${BUILD_ID}`, "start_kernel+0xb/0x20"), [[], []]);
});

// last_call's call ends at 0x154c, with the function. first_instruction starts at 0x1560.
Deno.test("glibc's frames are return addresses", () => {
  const report = [
    `${PROGRAM}(+0x154c)[0x55d0c8a0154c]`,
    `Jan 02 03:04:05 app[12]: #3 ${PROGRAM}(last_call+0xc) [0x55d0c8a0154c]`,
    `${PROGRAM}() [0x00154c]`,
    `${PROGRAM}[0x00154c]`,
  ];
  assert.deepEqual(linesOf({ root }, ...report), report.map(() => [inProgram("last_call")]));
  // -e stands for a program that is not at the report's path.
  assert.deepEqual(linesOf({ target: openDso(root + PROGRAM) }, "/srv/app(+0x154c)[0x55d0c8a0154c]"), [[
    inProgram("last_call"),
  ]]);
});

Deno.test("sanitizer and Android frames are adjusted already", () => {
  const report = [
    `    #1 0x55d0c8a01560  (${PROGRAM}+0x1560) (BuildId: ${BUILD_ID})`,
    `    #2 0x55d0c8a01560 in first_instruction (${PROGRAM}+0x1560)`,
    `    #3 <null> <null> (${PROGRAM}+0x1560) (BuildId: ${BUILD_ID.toUpperCase()})`,
    `SUMMARY: AddressSanitizer: SEGV (${PROGRAM}+0x1560) (BuildId: ${BUILD_ID}) `,
    `01-02 03:04:05.678  4121  4121 F DEBUG   :       #01 pc 0000000000001560  ${PROGRAM} (first_instruction+0) (BuildId: ${BUILD_ID})`,
    `    #02 pc 00001560  /data/app/base.apk!${PROGRAM} (offset 0x8000)`,
  ];
  assert.deepEqual(linesOf({ root }, ...report), report.map(() => [inProgram("first_instruction")]));
});

Deno.test("path+0xoffset is exact, unless it is a caller's frame", () => {
  assert.deepEqual(
    linesOf({ root }, `at ${PROGRAM}+0x1560, said`, `#0 ${PROGRAM}+0x1560`, `#01: ???[${PROGRAM} +0x154c]`)
      .flat(),
    ["first_instruction", "first_instruction", "last_call"].map(inProgram),
  );
  assert.deepEqual(linesOf({ root, returnAddresses: true }, `${PROGRAM}+0x154c`), [[inProgram("last_call")]]);
});

Deno.test("in a program that does not move, path+0xoffset is an address or counts from its start", () => {
  const first = openElf(VMLINUX).segments().find(({ type }) => type === "LOAD").address;
  const report = [0xffffffff81000060n, 0xffffffff81000060n - first].map((offset) =>
    `${VMLINUX}+0x${offset.toString(16)}`
  );
  assert.deepEqual(linesOf({}, ...report), [[inKernel("report")], [inKernel("report")]]);
});

Deno.test("paths may hold spaces", () => {
  using directory = temporaryDirectory();
  const path = `${directory.path}/my app (new)`;
  Deno.copyFileSync(root + PROGRAM, path);
  const report = [`#0 0x1 (${path}+0x154b)`, `error: ${path}(+0x154c)[0x55d0c8a0154c]`];
  assert.deepEqual(linesOf({}, ...report), report.map(() => [inProgram("last_call")]));
});

Deno.test("a report with another BuildId gets one warning and no lines", async () => {
  const input =
    `#0 0x1 (${PROGRAM}+0x1560) (BuildId: 0123456789abcdef)\n#01 pc 1560 ${PROGRAM} (BuildId: 0123456789abcdef)\n`;
  for (const flags of [["--root", root], ["-e", root + PROGRAM]]) {
    const { code, stdout, stderr } = await objscope(["decode", ...flags], { input });
    assert.deepEqual([code, stdout], [0, input]);
    assert.match(
      stderr,
      new RegExp(
        `^[^\n]*warning: .*has build id ${BUILD_ID}, but the report's BuildId is 0123456789abcdef[^\n]*\n$`,
      ),
    );
  }
});

Deno.test("other text is no frame, however long", () => {
  const decoder = openDecoder({ target: openDso(VMLINUX) });
  const lines = [
    "ACPI: LAPIC_NMI (acpi_id[0xff] dfl)",
    "mov [rbp+0x10], eax",
    "table[0x12345] = 1",
    "pci 0000:00: [0x100000]",
  ];
  for (const line of [...lines, "(a".repeat(500_000), `#0 ${"(a+0x".repeat(800)}`]) {
    assert.deepEqual(decoder.decode(line), []);
  }
  assert.deepEqual(decoder.warnings, []);
});

Deno.test("decode passes every byte through, and adds inlined calls innermost first", async () => {
  const [before, after] = ["\xef\xbb\xbf\xff\x00 text\r\n\r\n start_kernel+0xb/0x20\r\n", "end\n"];
  const added = `      -> check at /src/kernel.c:${inKernel("check")}:3 (inlined)\r\n` +
    `      -> start_kernel at /src/kernel.c:${inKernel("start_kernel")}:3\r\n`;
  const input = Uint8Array.from(before + after, (character) => character.charCodeAt(0));
  const { bytes } = await objscope(["decode", "-e", VMLINUX], { input });
  assert.equal(String.fromCharCode(...bytes), before + added + after);
  const { line, format, locations } = JSON.parse(
    (await objscope(["decode", "--json", "--vmlinux", VMLINUX], { input })).stdout,
  );
  assert.deepEqual([line, format, locations[0].address], [3, "kernel", "0xffffffff8100007b"]);
});

Deno.test("decode answers each line before the next arrives", async () => {
  const [program, ...args] = [...OBJSCOPE, "decode", "-e", VMLINUX];
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped" }).spawn();
  const writer = child.stdin.getWriter();
  await writer.write(new TextEncoder().encode("RIP: 0010:report+0x0/0x10\n"));
  let text = "";
  for await (const part of child.stdout.pipeThrough(new TextDecoderStream())) {
    if ((text += part).includes("kernel.c")) break;
  }
  await writer.close();
  await child.status;
  assert.match(text, /-> report at/);
});

Deno.test("a path marked (deleted) gives lines only by its build id, or from the given program", () => {
  const { address } = openDso(root + PROGRAM).findSymbol("leaf");
  const offset = address.toString(16);
  const reports = [
    `#0 0x55d0c8a01234 (${PROGRAM} (deleted)+0x${offset})`,
    `#00 pc ${offset.padStart(16, "0")}  ${PROGRAM} (deleted)`,
    `${PROGRAM} (deleted)(+0x${(address + 1n).toString(16)})[0x55d0c8a01234]`,
    `at ${PROGRAM} (deleted)+0x${offset}`,
  ];
  const decode = (line, options) => openDecoder({ root, ...options }).decode(line)[0];
  for (const line of reports) {
    assert.match(decode(line).problem, /had been deleted/, line);
    const frame = decode(line, { target: openDso(root + PROGRAM) });
    assert.equal(frame.locations[0].symbol.name, "leaf", line);
    assert.ok(line.includes(frame.text), frame.text);
  }
  assert.equal(decode(`${reports[0]} (BuildId: ${BUILD_ID})`).locations[0].symbol.name, "leaf");
});

Deno.test("lines that look like frames and give none are counted, unless they have a source line", () => {
  const counts = {
    "    #3 0x7f12345678 (<unknown module>)": 1,
    "#01 pc 0000000000001234  <anonymous:7f00>": 1,
    " [<ffffffff81000123>] 0xffffffff81000123": 1,
    "[0x7f1234567890]": 1,
    "    #0 0x4011a9 in main /src/a.c:3:5": 0,
    "issue #12 was fixed; table[0x10000]": 0,
  };
  for (const [line, count] of Object.entries(counts)) {
    const decoder = openDecoder();
    decoder.decode(line);
    assert.equal(decoder.undecodedLines, count, line);
  }
});

testWith(
  ["gcc"],
  "a library's base name is found through the program's needs and their run paths",
  async () => {
    using directory = temporaryDirectory();
    const { path } = directory;
    Deno.mkdirSync(`${path}/lib/deep`, { recursive: true });
    const build = (source, ...flags) =>
      output(["gcc", "-xc", "-", "-xnone", ...flags], { cwd: path, input: source });
    await build(
      "int deep(void) { return 1; }",
      "-shared",
      "-Wl,-soname,libdeep.so.1",
      "-o",
      "lib/deep/libdeep.so.1.2",
    );
    Deno.symlinkSync("libdeep.so.1.2", `${path}/lib/deep/libdeep.so.1`);
    const near = ["-shared", "lib/deep/libdeep.so.1", "-Wl,-rpath,$ORIGIN/deep", "-o", "lib/libnear.so"];
    await build("int deep(void); int near(void) { return deep(); }", ...near);
    await build(
      "int near(void); int main(void) { return near(); }",
      "-Llib",
      "-lnear",
      "-Wl,-rpath,$ORIGIN/lib",
      "-o",
      "app",
    );
    const decoder = openDecoder({ target: openDso(`${path}/app`) });
    const found = (name) => decoder.decode(`    #1 <null> <null> (${name}+0x1000)`)[0].dso;
    const deep = `${path}/lib/deep/libdeep.so.1`;
    assert.deepEqual(["libnear.so", "libdeep.so.1", "libdeep.so.1.2"].map(found), [
      `${path}/lib/libnear.so`,
      deep,
      deep,
    ]);
    assert.match(found("libc.so.6"), /^\/.*\/libc\.so\.6$/);
    assert.equal(found("libm.so.6"), "libm.so.6");
  },
);

Deno.test("a report whose lines end in a bare CR gives the same frames", async () => {
  const lines = ["Call Trace:", " start_kernel+0xb/0x20", " ? start_kernel+0x0/0x20", ""];
  const decode = (end) => objscope(["decode", "--json", "-e", VMLINUX], { input: lines.join(end) });
  const { stdout } = await decode("\r");
  assert.deepEqual(stdout.trim().split("\n").map((text) => JSON.parse(text).line), [2, 3]);
  assert.equal(stdout, (await decode("\n")).stdout);
});

Deno.test("a Go function in a goroutine profile is not taken for a file", () => {
  const decoder = openDecoder();
  const frames = decoder.decode("#\t0x4c74b0\truntime/pprof.writeGoroutine+0x44\truntime/pprof/pprof.go:784");
  assert.deepEqual([frames, decoder.warnings, decoder.undecodedLines], [[], [], 0]);
});

Deno.test("a sanitizer's base name without a target asks for the program", () => {
  assert.match(openDecoder().decode("    #0 <null> <null> (libabsent.so.1+0x1169)")[0].problem, /with -e/);
});

testWith(["zip"], "a tombstone's library is read from the APK at the reported offset", async () => {
  using folder = temporaryDirectory();
  await output(["zip", "-0j", `${folder.path}/base.apk`, fixture("space/crash.c"), root + PROGRAM]);
  const offset = Buffer.from(Deno.readFileSync(`${folder.path}/base.apk`)).indexOf("\x7fELF").toString(16);
  const { address } = openDso(root + PROGRAM).findSymbol("leaf");
  for (const path of ["/base.apk!libgame.so", "/base.apk"]) {
    const line = `  #00 pc ${address.toString(16).padStart(16, "0")}  ${path} (offset 0x${offset})`;
    assert.equal(openDecoder({ root: folder.path }).decode(line)[0].locations[0]?.symbol.name, "leaf", path);
  }
});

Deno.test("UTF-16 text and lz4 files are refused by name", async () => {
  const input = Uint8Array.from(Buffer.from("\ufeffffffffff81000000 T _stext\r\n", "utf16le"));
  using folder = temporaryDirectory();
  Deno.writeFileSync(`${folder.path}/kallsyms`, input);
  // What `lz4 </dev/null` writes.
  Deno.writeFileSync(`${folder.path}/core`, Uint8Array.fromHex("04224d186440a700000000055dcc02"));
  const cases = [
    [["decode"], /standard input: is text in UTF-16/],
    [["symbolize", "-e", VMLINUX], /standard input: is text in UTF-16/],
    [["symbolize", "-e", "kallsyms", "0"], /kallsyms: is text in UTF-16/],
    [["stack", "--core", "core"], /unpack it with lz4 -d/],
  ];
  for (const [args, message] of cases) {
    const { code, stderr } = await objscope(args, { input, cwd: folder.path });
    assert.equal(code, 1);
    assert.match(stderr, message);
  }
});
