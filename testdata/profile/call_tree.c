// The benchmark's workload: 512 functions, called along fixed paths that are 8 to 23 calls deep.
// Usage: call_tree SECONDS PATHS
#include <stdlib.h>
#include <time.h>

typedef unsigned long Step(unsigned long path, int depth);
extern Step *steps[];
static volatile unsigned long sink;

#define DEFINE(n) \
  unsigned long step_##n(unsigned long path, int depth) { \
    path = path * 6364136223846793005ul + 0##n; \
    for (int turn = depth ? 2 : 200; turn > 0; turn--) sink += path >> turn % 64; \
    return depth ? steps[path >> 55](path, depth - 1) ^ path : path; \
  }
#define NAME(n) step_##n,
#define EIGHT(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7)
#define SQUARE(m, n) EIGHT(m, n##0) EIGHT(m, n##1) EIGHT(m, n##2) EIGHT(m, n##3) \
  EIGHT(m, n##4) EIGHT(m, n##5) EIGHT(m, n##6) EIGHT(m, n##7)
#define ALL(m) SQUARE(m, 0) SQUARE(m, 1) SQUARE(m, 2) SQUARE(m, 3) SQUARE(m, 4) SQUARE(m, 5) SQUARE(m, 6) SQUARE(m, 7)

ALL(DEFINE)
Step *steps[] = {ALL(NAME)};

int main(int count, char **arguments) {
  if (count != 3) return 2;
  unsigned long paths = atol(arguments[2]);
  while (clock() < atof(arguments[1]) * CLOCKS_PER_SEC) {
    for (unsigned long turn = 0; turn < 20000; turn++) {
      unsigned long path = turn % paths;
      steps[path % 512](path, 7 + path % 16);
    }
  }
  return 0;
}
