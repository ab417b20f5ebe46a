/* Built by the tests of real clients: AddressSanitizer reports it, and perf samples it. Usage: overflow [MILLISECONDS] */
#include <stdlib.h>
#include <time.h>

static inline __attribute__((always_inline)) int last_of(volatile int *numbers, int count) {
  return numbers[count];
}

__attribute__((noinline)) long spin(long rounds) {
  volatile long total = 0;
  while (rounds-- > 0) total += rounds;
  return total;
}

int main(int argc, char **argv) {
  if (argc == 1) return last_of(malloc(4 * sizeof(int)), 3 + argc);
  while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000)) spin(5000000);
  return 0;
}
