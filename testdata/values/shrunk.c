// Statics that clang -O2 splits into pieces, or shrinks to one bit.
#include <stdlib.h>

static struct { int used; long unused; short also_used; } parts;
static int level = 5;

__attribute__((noinline)) void change(int by) {
  parts.used += by + level;
  parts.also_used -= by + parts.used;
  level = 900;
}

int main(int count, char **arguments) {
  change(count);
  if (parts.also_used) abort();
}
