/* Built by the tests of real clients: AddressSanitizer reports it, and perf samples it. */
#include <stdlib.h>

static inline __attribute__((always_inline)) int last_of(volatile int *numbers, int count) {
  return numbers[count];
}

__attribute__((noinline)) long spin(long rounds) {
  volatile long total = 0;
  while (rounds-- > 0) total += rounds;
  return total;
}

int main(int argc, char **argv) {
  if (argc > 1) return spin(atol(argv[1])) == 1;
  return last_of(malloc(4 * sizeof(int)), 3 + argc);
}
