/* Compiled once for each member, with NAME set to its function's name. */
extern int shared;
static int calls;

int NAME(int x) { return x + shared + calls++; }
