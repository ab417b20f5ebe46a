// A library that defines a struct which the program only declares, and has a thread-local of its own.
struct secret { int code; const char *word; };

static struct secret secret = { 1234, "sesame" };
struct secret *g_secret = &secret;
__thread long library_local = 999;
static volatile int twice = 2;

long *library_local_address(void) {
  return &library_local + twice - 2;
}
