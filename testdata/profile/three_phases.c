// A fixed amount of work in three functions, for comparing runs: three_phases MILLIONS MILLIONS MILLIONS.
#include <stdlib.h>

static volatile unsigned long result;

#define PHASE(name, factor)                              \
  __attribute__((noinline)) void name(long millions) {   \
    unsigned long value = result;                        \
    for (long count = 0; count < millions * 1000000; count++) value = (value ^ value >> 7) * factor + 1; \
    result = value;                                      \
  }

PHASE(parse, 1000003)
PHASE(compute, 1000033)
PHASE(emit, 1000037)

int main(int count, char **arguments) {
  if (count != 4) return 2;
  parse(atol(arguments[1]));
  compute(atol(arguments[2]));
  emit(atol(arguments[3]));
  return 0;
}
