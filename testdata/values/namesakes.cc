// Compiled twice, with -DFIRST and without, so that two units have different things under the same names.
#include <array>
#include <cstdlib>

struct Base {
  int base = 1;
  virtual int work() = 0;
};
Base *private_one(), *local_one();
int descend();

#ifdef FIRST

namespace { struct Impl : Base { int first = 11; int work() { return first; } }; }
enum class Mode { slow, fast };
template <Mode mode, char mark> struct Tuned : Base { int gain = 5; int work() { return gain; } };
struct Pair { int low, high; int sum() { return low + high; } };

Base *g_first = new Impl, *g_second = private_one(), *g_local = local_one();
Base *g_tuned = new Tuned<Mode::fast, 'x'>;
std::array<int, 0> g_none;
int Pair::*g_member = &Pair::high, Pair::*g_no_member = nullptr;
int (Pair::*g_method)() = &Pair::sum;

int count = 100;
static thread_local int depth = 1;
thread_local char t_large[TLS_BYTES] = "large";

int main() {
  depth++;
  return descend() + depth;
}

#else

namespace { struct Impl : Base { float second = 2.5; int work() { return second; } }; }
Base *private_one() { return new Impl; }
Base *local_one() {
  struct Impl : Base { short third = 3; int work() { return third; } };
  return new Impl;
}

static int count = 200;
static thread_local int depth = 20;

namespace shop {
int count = 300;
struct Till {
  int cents = 7;
  void close() {
    static thread_local int calls = 40;
    calls++;
    abort();
  }
};
}

int descend() {
  depth++;
  count++;
  shop::Till().close();
  return 0;
}

#endif
