// A program with USDT probes. The tests compile it themselves.
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

unsigned short shop_sale_semaphore __attribute__((section(".probes")));
long stock = 1000;

int main(int count, char **words) {
  for (int item = -2; item < count; item++) {
    // Nothing fires unless the tracer raises the semaphore.
    if (*(volatile unsigned short *)&shop_sale_semaphore) STAP_PROBE3(shop, sale, item, stock, 7);
  }
  if (*(volatile unsigned short *)&shop_sale_semaphore) STAP_PROBE3(shop, sale, (short)-count, 5L, (char)count);
}
