// One of each thing that a listing names. It needs no C library, so that it builds for every CPU.
#define NOINLINE __attribute__((noinline))
#define HIDDEN __attribute__((visibility("hidden")))

int puts(const char *text);
HIDDEN int counter;

static inline __attribute__((always_inline)) int weight(int value) {
  return value * value + counter; // line:weight
}

HIDDEN NOINLINE int sum(const volatile int *values, int rows, int columns) {
  int total = 0;
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      total += weight(values[column]); // line:sum
  return total;
}

int greet(const int *values, int count) {
  puts("hello, listing"); // line:greet
  counter = sum(values, count, count);
  return counter + 1;
}

int forward(const int *values, int count) {
  return sum(values, count, 7); // line:forward
}
