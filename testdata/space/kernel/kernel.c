// Stands for a kernel (compiled three times, with PART 1 to 3) and a module (PART 4).
#define NOINLINE __attribute__((noinline, used))
extern volatile int counter;
void report(int value);

#if PART == 1
volatile int counter;
const char linux_banner[] = "Linux version 6.1.0-test (builder) #1 SMP\n";

NOINLINE void report(int value) {
  counter = value; // line:report
}

static inline __attribute__((always_inline)) void check(int value) {
  report(value); // line:check
}

NOINLINE void start_kernel(void) {
  check(1);    // line:start_kernel
  counter = 2; // line:after_call
}

NOINLINE static void type_show(void) {
  report(3); // line:small_show
  counter = 4;
}
#elif PART == 2
NOINLINE static void type_show(void) {
  report(5); // line:large_show
  counter = 6, counter = 7, counter = 8;
}

NOINLINE static void name_show(void) {
  report(9); // line:first_name
  counter = 10;
}
#elif PART == 3
NOINLINE static void name_show(void) {
  report(11); // line:second_name
  counter = 12;
}

NOINLINE void last_function(void) {}
#else
int demo_state = 1;

NOINLINE void demo_read(void) {
  report(13); // line:demo_read
  counter = 14;
}

NOINLINE __attribute__((section(".text.unlikely"))) void demo_fail(void) {
  report(15); // line:demo_fail
  counter = 16;
}

NOINLINE __attribute__((section(".init.text"))) int init_module(void) {
  report(17); // line:init_module
  counter = 18;
  return 0;
}
#endif
