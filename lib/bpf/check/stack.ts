import { type BpfCallChain, stackUse } from "../code/call_chains.ts";
import { linkOrder } from "../code/link.ts";
import { perFunction } from "../internals.ts";
import type { BpfProgram } from "../program.ts";
import { fails, type Fault, mayFail } from "./fault.ts";
import type { TargetKernel } from "./kernel.ts";

/** From Linux 6.13, some CPUs' JITs give each function of such a program a stack of its own. */
const PRIVATE_STACK_TYPES = /^(kprobe|tracepoint|perf_event|raw_tracepoint|tracing|lsm|struct_ops)$/;

const stackUseOf = perFunction((program) => stackUse([program], linkOrder([program])));

/** By the name of a function: what is wrong with the stack if the verifier gets to that function. */
export function stackFaults(program: BpfProgram, kernel: TargetKernel): Map<string, Fault> {
  const { limit, chains, tailCallLimit, tailCallChains } = stackUseOf(program);
  const bytesOf = (chain: BpfCallChain) => kernel.isBefore("6.9") ? chain.bytesOnOlderKernels : chain.bytes;
  const faults = new Map<string, Fault>();
  for (const chain of chains) {
    const path = chain.functions.join(" > ");
    const cause = `${path} takes ${bytesOf(chain)} bytes of stack, and the limit is ${limit}`;
    const mayBePrivate = !kernel.isBefore("6.13") && PRIVATE_STACK_TYPES.test(program.type ?? "");
    if (chain.isRecursive) {
      faults.set(chain.functions[0], fails("stack", `the calls from ${path} are recursive`));
    } else if (bytesOf(chain) > limit) {
      const fault = mayBePrivate
        ? mayFail("stack", `${cause} unless the JIT has private stacks`)
        : fails("stack", cause);
      faults.set(chain.functions.at(-1)!, fault);
    }
  }
  for (const chain of tailCallChains.filter((each) => bytesOf(each) >= tailCallLimit)) {
    const name = chain.functions.at(-1)!;
    const cause = `${name} makes a tail call, so its callers' frames must take under ${tailCallLimit} bytes`;
    faults.set(
      name,
      fails("stack", `${cause}; in ${chain.functions.join(" > ")} they take ${bytesOf(chain)}`),
    );
  }
  return faults;
}
