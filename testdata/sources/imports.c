/* Calls three functions of another library. Built by the tests, for several CPUs. */
int first(int), second(int), third(int);
static int offset;

int chain(int x) { return first(x) + second(x + offset++); }

int again(int x) { return third(x) + first(x) + 1; }
