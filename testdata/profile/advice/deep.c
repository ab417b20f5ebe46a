/* Usage: deep DEPTH. Burns 60 ms of CPU time under that many frames of about 100 bytes. */
#include <stdlib.h>
#include <time.h>

static volatile long sink;

__attribute__((noinline)) void leaf(void) {
  for (volatile int index = 0; index < 1000000; index++) sink++;
}

__attribute__((noinline)) void descend(int depth) {
  volatile char room[64];
  room[0] = depth;
  if (depth > 0) descend(depth - 1);
  else while (clock() < 0.06 * CLOCKS_PER_SEC) leaf();
  sink += room[0];
}

int main(int count, char **words) {
  descend(count > 1 ? atoi(words[1]) : 0);
  return 0;
}
