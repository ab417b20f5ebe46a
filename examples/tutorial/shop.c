/* The tutorial's program. Run it with "slow", "crash" or "hang" to get that fault. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct customer { char name[32]; int discount; };
struct order { struct order *next; struct customer *customer; char note[240]; long cents; };

struct order *orders;
pthread_mutex_t stock = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) long revenue(void) {
  long sum = 0;
  for (struct order *order = orders; order; order = order->next)
    sum += order->cents;
  return sum;
}

__attribute__((noinline)) long price(struct order *order) {
  return order->cents - order->customer->discount;
}

void *refund(void *unused) {
  pthread_mutex_lock(&ledger);
  sleep(1);
  pthread_mutex_lock(&stock);
  return unused;
}

int main(int count, char **arguments) {
  const char *fault = count > 1 ? arguments[1] : "";
  long total = 0;
  for (int number = 0; number < (strcmp(fault, "slow") ? 3 : 20000); number++) {
    struct order *order = malloc(sizeof *order);
    *order = (struct order){.next = orders, .cents = 100 * number};
    orders = order;
    total = revenue();
  }
  if (!strcmp(fault, "crash")) total += price(orders);
  if (!strcmp(fault, "hang")) {
    pthread_t thread;
    pthread_mutex_lock(&stock);
    pthread_create(&thread, NULL, refund, NULL);
    sleep(1);
    pthread_mutex_lock(&ledger);
  }
  printf("%ld\n", total);
}
