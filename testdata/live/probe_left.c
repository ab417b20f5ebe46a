// Fires two sites of a USDT probe until SIGTERM. Its exit status is the number of breakpoints that are still there.
#define _SDT_HAS_SEMAPHORES 1
#include <signal.h>
#include <sys/sdt.h>
#include <unistd.h>

volatile unsigned short shop_sale_semaphore __attribute__((section(".probes")));
extern const unsigned char first_site[], second_site[];

static void finish(int signal) { _exit((*first_site == 0xcc) + (*second_site == 0xcc)); }

int main(void) {
  signal(SIGTERM, finish);
  for (;; usleep(10000)) {
    __asm__ volatile("first_site:");
    STAP_PROBE3(shop, sale, 1, 2, 3);
    __asm__ volatile("second_site:");
    STAP_PROBE3(shop, sale, 4, 5, 6);
  }
}
