import assert from "node:assert/strict";
import { openKernel } from "../../lib/mod.ts";
import { refusal } from "../support/errors.ts";
import { testWith } from "../support/needs.ts";
import { output, temporaryDirectory } from "../support/run.ts";

const SOURCE = `.text; .globl _stext, _text; _text: _stext: .byte 1, 2, 3, 4
  .section .rodata; .type banner, @object; banner: .byte 5, 6
  __start_ro_after_init: set_at_boot: .byte 7, 8
  __end_ro_after_init: .byte 0
  .data; jiffies: .byte 9, 10\n`;

testWith(
  ["gcc", "objcopy"],
  "a vmlinux stands in for the kernel's constants, and not for its variables",
  async () => {
    using folder = temporaryDirectory();
    Deno.writeTextFileSync(`${folder.path}/kernel.s`, SOURCE);
    const script = `gcc -nostdlib -static -Wl,-e,_text,-Ttext=0xffffffff81000000 kernel.s -o vmlinux
    objcopy --set-section-flags .rodata=alloc,load,contents,data vmlinux`;
    await output(["sh", "-ec", script], { cwd: folder.path });
    const kernel = openKernel({ vmlinux: `${folder.path}/vmlinux`, slide: 0 });
    const read = (name, length) => [...kernel.readAddress(kernel.findSymbol(name).address, length)];
    assert.deepEqual([read("_text", 2), read("banner", 2)], [[1, 2], [5, 6]]);
    for (const [name, length] of [["jiffies", 1], ["set_at_boot", 1], ["banner", 3]]) {
      assert.throws(() => read(name, length), refusal("not-found", /not there to read/), name);
    }
  },
);
