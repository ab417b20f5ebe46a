// Dies in the way that its argument names.
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct customer { long id; struct { int zip; char city[12]; } address; };
struct order {
  char code[32];
  struct customer *customer;
  long cents;
  int (*on_paid)(struct order *);
  short lines[4];
};

struct order *volatile g_source;
struct order *g_current;
volatile long g_sink;
const struct order g_frozen = {"frozen"};

APART long total(struct order *order) { return order->cents + 1; }
APART int zip_of(struct order *order) { return order->customer->address.zip + 1; }
APART void reprice(struct order *order, long cents) { order->cents = cents; }
APART long current(void) { return g_current->cents + 1; }
APART long line(struct order *order, long index) { return order->lines[index] + 1; }
APART int pay(struct order *order) { return order->on_paid(order) + 1; }
APART void check(long cents) { assert(cents > 0); }
APART void give_up(int signal) { abort(); }
APART void pass_on(int number) { signal(number, SIG_DFL); raise(number); }
APART struct order *find(long id) { g_sink = id; return g_source; }
APART void smash(void) { ((volatile long *)__builtin_frame_address(0))[1] = 0x4141414141414141; }

APART long odd(long depth);
APART long even(long depth) { volatile long kept = depth; g_sink = odd(depth + 1); return kept; }
APART long odd(long depth) { volatile long kept = depth; g_sink = even(depth + 1); return kept; }
APART void begin(void) { g_sink = even(0); }

int main(int count, char **arguments) {
  static struct order empty;
  const char *mode = arguments[1];
  if (strstr(mode, "handled")) signal(SIGSEGV, give_up);
  if (!strcmp(mode, "raised")) signal(SIGSEGV, pass_on);
  if (strstr(mode, "wild")) g_source = (struct order *)0xdead0000beef0000;
  if (!strcmp(mode, "chain") || !strcmp(mode, "call")) g_source = &empty;
  if (!strcmp(mode, "frozen")) g_source = (struct order *)&g_frozen;

  if (!strcmp(mode, "chain")) g_sink = zip_of(g_source);
  else if (!strcmp(mode, "call")) g_sink = pay(g_source);
  else if (!strcmp(mode, "frozen")) reprice(g_source, count);
  else if (!strcmp(mode, "global")) g_sink = current();
  else if (!strcmp(mode, "index")) g_sink = line(g_source, count);
  else if (!strcmp(mode, "assert")) check(count - 2);
  else if (!strcmp(mode, "returned")) g_sink = find(count)->cents;
  else if (!strcmp(mode, "smash")) smash();
  else if (!strcmp(mode, "overflow")) begin();
  else if (!strcmp(mode, "sent")) raise(SIGSEGV);
  else g_sink = total(g_source);
  return 0;
}
