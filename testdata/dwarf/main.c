#include "steps.h"

volatile int sink;
int other(struct totals *totals, int value);

__attribute__((cold, noinline)) void complain(int value) {
  sink = -value;
}

__attribute__((noinline)) int outer(struct totals *totals, int value) {
  middle(totals, value);
  if (sink == 77) {
    complain(value);
    innermost(sink);
    complain(value + 2);
  }
  return other(totals, sink) + 1;
}

void _start(void) {
  static struct totals totals;
  for (;;) outer(&totals, sink);
}
