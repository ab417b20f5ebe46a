#include "steps.h"

#ifdef WITH_DROPPED
/* Nothing calls this. It is longer than the distance from address 0 to the live code. */
void dropped(struct totals *totals) {
  middle(totals, 1);
  __asm__ volatile(".skip 0x2000");
  middle(totals, 2);
}
#endif

int other(struct totals *totals, int value) {
  for (int round = 0; round < value; round++) middle(totals, round);
  return sink;
}
