// Crashes in the way that its argument names. It uses no C library, so that its cores are small and whole.
#define NOINLINE __attribute__((noinline))

#if defined(__x86_64__)
enum { SIGACTION = 13, YIELD = 24, SA_RESTORER = 0x4000000 };
void __restore_rt(void);
__asm__(".globl _start\n.type _start, @function\n_start: .cfi_startproc\n.cfi_undefined rip\n"
        "xor %ebp, %ebp\nmov 16(%rsp), %rdi\ncall main\n.cfi_endproc\n.size _start, .-_start\n"
        // As musl's, this trampoline has no call frame information.
        "nop\n.type __restore_rt, @function\n__restore_rt: mov $15, %rax\nsyscall\n"
        ".size __restore_rt, .-__restore_rt\n"
        ".type spawn, @function\nspawn: .cfi_startproc\n.cfi_undefined rip\nmov $56, %eax\nsyscall\n"
        "test %eax, %eax\njz 1f\nret\n1: xor %ebp, %ebp\ncall worker\n.cfi_endproc\n.size spawn, .-spawn\n"
        ".type system_call, @function\nsystem_call: .cfi_startproc\nmov %rcx, %r10\nmov %r8, %rax\n"
        "syscall\nret\n.cfi_endproc\n.size system_call, .-system_call\n");
#else
enum { SIGACTION = 134, YIELD = 124, SA_RESTORER = 0, __restore_rt = 0 };
__asm__(".globl _start\n.type _start, @function\n_start: .cfi_startproc\n.cfi_undefined x30\n"
        "mov x29, 0\nldr x0, [sp, 16]\nbl main\n.cfi_endproc\n.size _start, .-_start\n"
        ".type spawn, @function\nspawn: .cfi_startproc\n.cfi_undefined x30\nmov x8, 220\nsvc 0\n"
        "cbz x0, 1f\nret\n1: mov x29, 0\nbl worker\n.cfi_endproc\n.size spawn, .-spawn\n"
        ".type system_call, @function\nsystem_call: .cfi_startproc\nmov x8, x4\n"
        "svc 0\nret\n.cfi_endproc\n.size system_call, .-system_call\n");
#endif
long spawn(long flags, void *stack);
long system_call(long a, long b, long c, long d, long number);

char greeting[16] = "before";
volatile int counter, started;
int *volatile nowhere = (int *)0x10;
void (*volatile no_function)(void);
static char worker_stack[4096] __attribute__((aligned(16)));

static inline __attribute__((always_inline)) void store(int value) {
  *nowhere = value; // line:store
}

NOINLINE void leaf(int value) {
  store(value); // line:leaf
}

NOINLINE void variable(int size) {
  volatile char room[size];
  room[0] = 1;
  leaf(room[0]); // line:variable
  counter += room[0];
}

NOINLINE __attribute__((noreturn)) void fatal(int size) {
  variable(size); // line:fatal
  for (;;) counter++;
}

// The call is its last instruction, so the return address lies outside it.
NOINLINE void last_call(int size) {
  fatal(size + counter); // line:last_call
}

NOINLINE void handler(int signal) {
  last_call(signal); // line:handler
  counter++;
}

// The fault is at its first instruction, so one byte earlier is another function.
NOINLINE void first_instruction(volatile int *target) {
  *target; // line:first_instruction
}

NOINLINE void call_nothing(void) {
  no_function(); // line:call_nothing
  counter++;
}

NOINLINE void spin(void) {
  for (;;) started = 1;
}

NOINLINE void worker(void) {
  spin(); // line:worker
}

int main(const char *mode) {
  greeting[0] = 'B';
  if (*mode == 's') {
    // Nothing relocates this program, so no initializer may hold an address.
    static volatile struct { void *handler; long flags; void *restorer; long mask; } action;
    action.handler = handler, action.flags = 0xc0000004 | SA_RESTORER, action.restorer = (void *)__restore_rt;
    system_call(11, (long)&action, 0, 8, SIGACTION);
    first_instruction(nowhere); // line:main_signal
  } else if (*mode == 'n') {
    call_nothing(); // line:main_null
  } else {
    if (*mode == 't') {
      spawn(0x50f00, worker_stack + sizeof worker_stack);
      while (!started) system_call(0, 0, 0, 0, YIELD);
    }
    last_call(*mode); // line:main
  }
  return counter;
}
