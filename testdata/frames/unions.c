// Reads, through NULL, a member that shares its bytes with others. Its argument says which.
#include <string.h>

#define APART __attribute__((noinline))

struct cell {
  long id;
  union { int whole; float part; };
  union { long both; struct { int low, high; }; char first; };
  unsigned ready : 3, state : 5;
};
struct handle;

void *volatile g_source;

APART int alike(struct cell *cell) { return cell->whole + 1; }
APART long wide(struct cell *cell) { return cell->both + 1; }
APART int nested(struct cell *cell) { return cell->high + 1; }
APART int bits(struct cell *cell) { return cell->state + 1; }
APART long hidden(struct handle *handle) { return ((long *)handle)[1] + 1; }

int main(int count, char **arguments) {
  const char *mode = arguments[1];
  if (!strcmp(mode, "alike")) return alike(g_source);
  if (!strcmp(mode, "wide")) return wide(g_source) > count;
  if (!strcmp(mode, "nested")) return nested(g_source);
  if (!strcmp(mode, "bits")) return bits(g_source);
  return hidden(g_source) > count;
}
