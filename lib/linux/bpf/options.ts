import type { Btf } from "../../btf/btf.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import type { SearchOptions } from "../../dso/search/request.ts";

/** How to load an object into the running kernel. */
export interface BpfLoadOptions {
  /** The programs to load. The default is all but those whose section's name starts with `?`. */
  readonly programs?: readonly string[];
  /** Initial values of globals, `const volatile` ones and kconfig externs included. Numbers may be text. */
  readonly globals?: Readonly<Record<string, BtfValue>>;
  /** By map, a max_entries that replaces the object's. */
  readonly maxEntries?: Readonly<Record<string, number>>;
  /** By map, a size of key or of value, in bytes, that replaces the object's. */
  readonly keySizes?: Readonly<Record<string, number>>;
  readonly valueSizes?: Readonly<Record<string, number>>;
  /** The types for CO-RE, in place of the running kernel's. It is for a kernel that has no BTF of its own. */
  readonly btf?: string | Btf;
  /** By program, a section name such as `tc` or `fentry/vfs_read` that replaces the one it was compiled with. */
  readonly sections?: Readonly<Record<string, string>>;
  /** The name of the type of the events: one for all ring and perf buffers, or one by map. */
  readonly eventTypes?: string | Readonly<Record<string, string>>;
  /**
   * For `loadBpf`: what `bpf_printk` writes comes among the events, with `isPrintk` set, and does not go to the
   * kernel's trace pipe.
   */
  readonly printk?: boolean;
  /** 1 logs the path to a rejection, which is the default. 2 logs each step of every program. */
  readonly logLevel?: 1 | 2;
  /** Adds `costs` to each verdict. Each program is then verified once more, with a log of every step. */
  readonly costs?: boolean;
  /** For `verifyBpf`: if the object's maps or globals cannot be set up, its programs are `unloadable`, with no error. */
  readonly keepGoing?: boolean;
}

/** What to trace: a `command` or a `pid`. The search options find the debug files for uprobes and stacks. */
export interface BpfTraceOptions extends SearchOptions {
  /** A program to start, with its arguments. It is traced from its exec. */
  readonly command?: readonly string[];
  readonly pid?: number;
  /** Also traces the processes that it starts from now on, and theirs. */
  readonly children?: boolean;
  /** The programs to attach. The default is all that are loaded, but for those that a program array lists. */
  readonly programs?: readonly string[];
  /**
   * By program, a target that replaces its section's: `[BINARY:]FUNCTION` or `[BINARY:]FILE:LINE` for a
   * uprobe, `[BINARY:]PROVIDER:NAME` for a USDT probe, `CATEGORY/NAME` for a tracepoint,
   * or an event such as `cycles` for a perf_event program, whose default is `cpu-clock`.
   */
  readonly attach?: Readonly<Record<string, string>>;
  /** Samples a second for perf_event programs. The default is 999. */
  readonly frequency?: number;
  /** Seconds after which to detach. */
  readonly duration?: number;
  /** Detaches when it is aborted. */
  readonly signal?: AbortSignal;
}
