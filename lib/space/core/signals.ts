import { type NameTable, nameTable } from "../../arch/name_table.ts";

/** The signal that ended a process. */
export interface CoreSignal {
  readonly number: number;
  /** Such as `SIGSEGV`. */
  readonly name: string;
  /** si_code by name, such as `SEGV_MAPERR`. */
  readonly code: string | null;
  /** The address that faulted. */
  readonly address: bigint | null;
  /** The process that sent it. */
  readonly senderPid: number | null;
}

// Linux's numbers on all but Alpha, MIPS, PA-RISC and SPARC.
const SIGNALS = nameTable(
  "SIG",
  `1=HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
  URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`,
);
const FAULTS: Readonly<Record<string, NameTable>> = {
  SIGILL: nameTable("ILL_", "1=ILLOPC ILLOPN ILLADR ILLTRP PRVOPC PRVREG COPROC BADSTK"),
  SIGFPE: nameTable("FPE_", "1=INTDIV INTOVF FLTDIV FLTOVF FLTUND FLTRES FLTINV FLTSUB"),
  SIGSEGV: nameTable("SEGV_", "1=MAPERR ACCERR BNDERR PKUERR ACCADI ADIDERR ADIPERR MTEAERR MTESERR CPERR"),
  SIGBUS: nameTable("BUS_", "1=ADRALN ADRERR OBJERR MCEERR_AR MCEERR_AO"),
  SIGTRAP: nameTable("TRAP_", "1=BRKPT TRACE BRANCH HWBKPT"),
};
const SENT = new Map([[0, "SI_USER"], [-1, "SI_QUEUE"], [-6, "SI_TKILL"]]);
const SI_KERNEL = 0x80;

const DUMPS_CORE = /^SIG(QUIT|ILL|TRAP|ABRT|BUS|FPE|SEGV|XCPU|XFSZ|SYS)$/;

/**
 * Whether a signal is only how a debugger stopped the process that it took the core of: the SIGSTOP of an
 * attach, Ctrl-C, or the SIGTRAP of a breakpoint or a step.
 */
export function isDebuggerStop({ name }: CoreSignal, isWrittenByDebugger: boolean): boolean {
  return name === "SIGSTOP" || (isWrittenByDebugger && (name === "SIGTRAP" || !DUMPS_CORE.test(name)));
}

/** In siginfo the sender and the address share a place; the code says which it holds. */
export function describeSignal(
  number: number,
  info?: { code: number; address: bigint; senderPid: number },
): CoreSignal {
  const name = SIGNALS(number) ?? `signal ${number}`;
  if (!info) return { number, name, code: null, address: null, senderPid: null };
  const fault = info.code > 0 ? FAULTS[name]?.(info.code) : undefined;
  const sent = SENT.get(info.code);
  return {
    number,
    name,
    code: fault ?? sent ?? (info.code === SI_KERNEL ? "SI_KERNEL" : String(info.code)),
    address: fault ? info.address : null,
    senderPid: sent ? info.senderPid : null,
  };
}
