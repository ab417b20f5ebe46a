/* Inlined into both units, and into a second program, so that dwz has something to share. */
struct totals { long count, sum, smallest, largest; const char *label; };
extern volatile int sink;

static inline __attribute__((always_inline)) void innermost(int value) {
  sink = value * 3;
}

static inline __attribute__((always_inline)) void middle(struct totals *totals, int value) {
  innermost(value + 1);
  totals->sum += sink;
}
