// A function in a namespace, two of one short name, and a path that gcc moves to NAME.cold.
[[gnu::cold, noreturn]] void fail(int code);

namespace app {
int walk(const int *values, int count) {
  int total = 0;
  for (int index = 0; index < count; index++) {
    if (values[index] < 0) fail(index);
    total += values[index];
  }
  return total;
}
int size() { return 1; }
}

namespace other {
int size() { return 2; }
}
