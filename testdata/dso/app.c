/* No libc, to keep the files small. VERSION makes builds that differ. */
__attribute__((noinline)) static int hidden(int x) { return x * VERSION + 1; }
int counter = VERSION;
int exported(int x) { return hidden(x) + hidden(counter); }
