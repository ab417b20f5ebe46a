// Crashes below functions whose variables the optimizer keeps in every way that DWARF can describe.
// It needs no library, so that its arm64 core is small.
#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

struct pair { long low, high; };
struct mixed { int count; float ratio; short tag; unsigned flags : 3; };
enum colour { RED, GREEN = 5 };

volatile long g_sink;
volatile double g_real = 2.5;
volatile long g_seed = 7;
struct pair *volatile g_nowhere;

APART void use(long value) { g_sink = value; }
APART void escape(void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

APART long crash(struct pair *pair, double scale, float half, unsigned long wide) {
  double scaled = scale * 4;
  long high = pair->high;
  g_real = scaled + half + scale;
  return high + wide;
}

INLINE long through(const int *pointer, long extra) {
  long inner = *pointer + extra;
  long result = crash(g_nowhere, g_real, 0.5f, 0xfedcba9876543210ul + g_seed);
  use(inner);
  return result + *pointer;
}

APART long pieces(struct pair pair, enum colour colour) {
  struct mixed mixed = {g_seed, 1.5f, -3, 5};
  const double constant = 6.25;
  int target = g_seed * 3;
  long result = through(&target, pair.low);
  use(pair.low), use(pair.high), use(mixed.count), use(colour), use(constant + mixed.tag);
  return result;
}

APART long entered(long unused, int narrow, const char *label) {
  long doubled = unused * 2;
  use(unused), use(narrow), escape((void *)label);
  long result = pieces((struct pair){g_seed, -g_seed}, g_seed ? GREEN : RED);
  use(result);
  return result + 1;
}

APART long jumped(long first) { return entered(first + 1, -9, "label"); }

APART long sized(int length) {
  static int calls = 40;
  int squares[length];
  char name[8] = "sized";
  for (int index = 0; index < length; index++) squares[index] = index * index;
  escape(squares), escape(name), escape(&calls);
  calls++;
  long kept = g_seed + 100;
  {
    long length = g_seed + 1000;
    use(jumped(kept));
    use(length);
  }
  escape(squares);
  return kept + length;
}

#ifdef BARE
void _start(void) { for (;;) use(sized(g_seed - 3)); }
#else
int main(void) { use(sized(g_seed - 3)); }
#endif
