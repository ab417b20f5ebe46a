/* A program without libc, so that a recording of it needs no other file. x86-64 only. */
static volatile unsigned long sink;

__attribute__((noinline)) void often(void) { for (int i = 0; i < 30000000; i++) sink += i; }
__attribute__((noinline)) void seldom(void) { for (int i = 0; i < 10000000; i++) sink ^= i; }

void _start(void) {
  often();
  seldom();
  __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
