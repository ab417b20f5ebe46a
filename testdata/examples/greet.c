#include <stdio.h>
#include <string.h>

char table[TABLE_BYTES] = {1};
#ifdef WITH_EXTRA
char extra[48] = {1};
#endif

int main(int count, char **arguments) {
  char name[32];
  strcpy(name, arguments[count - 1]);
  return printf("hello %s %d\n", name, table[count]);
}
