// Tells from a waiting thread's stack what it waited on, and takes the scheduler's own frames off that stack.
import { ACTIVITY, type RawSample } from "../../recording/stream/events.ts";
import type { Routine } from "../model/sites.ts";
import { THREAD_STATES, type ThreadState } from "../model/thread_state.ts";

type Rules = readonly (readonly [ThreadState, RegExp])[];

/** The innermost kernel function that matches decides, so a lock within a file system is a lock. */
const KERNEL_RULES: Rules = [
  // A thread that was stopped or frozen no longer waits for what its own frames ask for.
  ["blocked", /^_*(do_signal_stop|do_jobctl_trap|ptrace_stop|refrigerator)/],
  ["lock", /futex|mutex_lock|rwsem_|^down(_|$)|semtimedop|^(locks|flock|posix)_lock|fcntl_setlk|sys_flock/],
  ["sleep", /nanosleep|nsleep|^msleep|sys_pause|sigsuspend|sigtimedwait|^timerfd_read/],
  [
    "poll",
    /^(ep_poll|do_epoll_|do_select|core_sys_select|do_poll|do_sys_poll|io_cqring_wait)|sys_io_uring_enter/,
  ],
  [
    "pipe",
    /^(anon_|fifo_)?pipe_|^fifo_open|tty_(read|write)|^eventfd_read|^do_msg(rcv|snd)|mq_timed(receive|send)/,
  ],
  [
    "child",
    /^(do_wait|kernel_wait4|kernel_waitid|wait_for_vfork_done|kernel_clone|_do_fork)$|sys_wait|sys_vfork/,
  ],
  ["network", /^_*(sk|skb|sock|tcp|udp|inet6?|unix|netlink)_|^_*sys_(accept|connect|recv|send)/],
  [
    "disk",
    /^_*(io_schedule|(folio|page)_(wait|lock)|wait_on_(page|buffer)|lock_page|submit_bio|blk_|blkdev_|jbd2_|ext4_|xfs_|xlog_|btrfs_|f2fs_|nfs_|fuse_|iomap_|filemap_|balance_dirty|vfs_fsync|do_fsync|ksys_sync|swap_read|read_events)/,
  ],
];

/** For stacks without kernel frames: the C library's function that made the system call. */
const LIBRARY_RULES: Rules = [
  ["lock", /futex|lll_lock|^_*(pthread_(mutex|cond|rwlock|join|clockjoin|barrier)|(new_)?sem_)/],
  ["sleep", /nanosleep|^_*(u?sleep|pause|sigsuspend|sigtimedwait)\b/],
  ["poll", /^(_*GI)?_*(libc_)?(epoll_p?wait2?|p?poll|p?select)\b/],
  ["child", /^(_*GI)?_*(wait[34]?|waitpid|waitid|vfork)\b/],
  ["network", /^(_*GI)?_*(libc_)?(accept4?|connect|(recv|send)(from|to|m?msg)?)\b/],
  ["disk", /^(_*GI)?_*(libc_)?(fsync|fdatasync|p(read|write)(64)?)\b/],
];

/** Every wait passes through these, which so say nothing about it. */
const SCHEDULER =
  /^_*(perf_|traceiter_sched|trace_sched|schedule|preempt_schedule|cond_resched|context_switch|prepare_task_switch)/;
/** The way from an interrupt to the scheduler. Without it, the innermost frame is the code that was preempted. */
const INTERRUPT =
  /^_*(asm_)?(sysvec_|common_interrupt|irqentry_|(raw|dynamic)_irqentry_|exit_to_user_mode|el[01]t?h?_(64_irq|interrupt)|do_notify_resume)/;

const [PREEMPTED, BLOCKED, UNKNOWN] = (["preempted", "blocked", "unknown"] as const).map((state) =>
  THREAD_STATES.indexOf(state)
);
/** Library functions often wait through a helper or two, such as `__syscall_cancel`. */
const LIBRARY_DEPTH = 3;

interface Meaning {
  /** An index into THREAD_STATES, or -1. */
  readonly state: number;
  readonly isKernel: boolean;
  readonly isScheduler: boolean;
  readonly isInterrupt: boolean;
}

function meaningOf({ frame: { name, kind } }: Routine): Meaning {
  const isKernel = kind === "kernel";
  const rule = (isKernel ? KERNEL_RULES : LIBRARY_RULES).find(([, pattern]) => pattern.test(name));
  return {
    state: rule ? THREAD_STATES.indexOf(rule[0]) : -1,
    isKernel,
    isScheduler: isKernel && SCHEDULER.test(name),
    isInterrupt: isKernel && INTERRUPT.test(name),
  };
}

export class Waits {
  readonly #meanings: Meaning[] = [];

  constructor(readonly routineOf: (step: number) => Routine) {}

  /** Shortens the stack of a sample that is not running, along with its `steps`, and gives its state's index. */
  explain(sample: RawSample, steps: Int32Array): number {
    if (sample.activity === ACTIVITY.unknown) return UNKNOWN;
    const state = sample.activity === ACTIVITY.preempted ? PREEMPTED : this.#causeOf(steps, sample.depth);
    let skipped = 0;
    for (; skipped < sample.depth - 1; skipped++) {
      const { isScheduler, isInterrupt } = this.#meaningOf(steps[skipped]);
      if (!isScheduler && !(isInterrupt && state === PREEMPTED)) break;
    }
    steps.copyWithin(0, skipped, sample.depth);
    sample.flags.copyWithin(0, skipped, sample.depth);
    sample.addresses.copyWithin(0, 2 * skipped, 2 * sample.depth);
    sample.depth -= skipped;
    return state;
  }

  #causeOf(steps: Int32Array, depth: number): number {
    for (let index = 0, userFrames = 0; index < depth && userFrames < LIBRARY_DEPTH; index++) {
      const { state, isKernel } = this.#meaningOf(steps[index]);
      if (state >= 0) return state;
      if (!isKernel) userFrames++;
    }
    return BLOCKED;
  }

  #meaningOf(step: number): Meaning {
    return this.#meanings[step] ??= meaningOf(this.routineOf(step));
  }
}
