import assert from "node:assert/strict";
import { compareVersions } from "../../../lib/bpf/abi/kernel_versions.ts";
import { checkBpf, openBtf } from "../../../lib/mod.ts";
import { formatBpfNeeds } from "../../../lib/render/bpf/needs.ts";
import { bpfFixture } from "../../support/bpf.ts";
import { testWith, VMLINUX } from "../../support/needs.ts";

// The programs' names have the expected releases, which tests/vm/bpf proves against real kernels.
const object = bpfFixture("releases.bpf.o");
const releaseOf = (name) => /^since_(\d+)_(\d+)/.exec(name)?.slice(1).join(".");
const needsOf = (name) => object.needs({ programs: [name] });

Deno.test("each program's minimum kernel is the release in its name", () => {
  const names = object.entryPoints().map(({ name }) => name).filter(releaseOf);
  assert(names.length > 25);
  assert.deepEqual(
    names.map((name) => [name, needsOf(name).minimumKernel]),
    names.map((name) => [name, releaseOf(name)]),
  );
});

Deno.test("sleepable and tracing programs got some maps late, and others never", () => {
  const withMaps = bpfFixture("releases_maps.bpf.o");
  for (const { name } of withMaps.entryPoints()) {
    const { minimumKernel, requirements } = withMaps.needs({ programs: [name] });
    assert.equal(requirements.every(({ since }) => since) ? minimumKernel : undefined, releaseOf(name), name);
  }
});

Deno.test("a helper that a type of program never had is a need without a release", () => {
  const undated = needsOf("never_packet_helper_in_kprobe").requirements.filter(({ since }) => !since);
  assert.deepEqual(undated.map(({ name }) => name), ["bpf_xdp_adjust_head in kprobe programs"]);
});

Deno.test("the callers of a subprogram that makes a tail call must take under 256 bytes", () => {
  const needs = needsOf("never_tail_call_at_the_limit");
  assert.deepEqual(needs.stack.tailCallChains.map(({ functions, bytes }) => [functions.at(-1), bytes]), [
    ["jump_away", 256],
  ]);
  assert.match(
    formatBpfNeeds(needs),
    /^Stack .*256 in the callers of a tail call, which must take under 256$/m,
  );
  assert.doesNotMatch(formatBpfNeeds(needsOf("since_5_10_tail_call_in_subprogram")), /under 256/);
});

testWith([VMLINUX], "on Debian's 6.1, exactly the programs of releases up to 6.1 are ok", () => {
  const { release, programs, problems } = checkBpf(object, [openBtf(VMLINUX)]).targets[0];
  assert.equal(release, "6.1");
  const isOld = (name) => compareVersions(releaseOf(name) ?? "99.0", "6.1") <= 0;
  assert.deepEqual(programs.filter(({ name, verdict }) => (verdict === "ok") !== isOld(name)), []);
  const causes = {
    since_6_6_tcx: /no attach type tcx_ingress/,
    never_tracepoint_argument: /tracepoint sys_enter has 2 arguments, but the program reads number 3/,
    never_past_the_result: /vfs_read has 4 arguments and a result, but the program reads number 6/,
    never_callee_without_btf: /calls undescribed, which has no func_info/,
    since_6_10_pid_in_xdp: /bpf_get_current_pid_tgid in xdp programs came with Linux 6.10/,
  };
  for (const [name, cause] of Object.entries(causes)) {
    assert.match(problems.find(({ program }) => program === name).cause, cause);
  }
});
