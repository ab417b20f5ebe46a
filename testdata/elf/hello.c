#include <stdio.h>

int greetings;

static inline __attribute__((always_inline)) int count(void)
{
	return ++greetings;
}

__attribute__((noinline)) int greet(const char *name)
{
	puts(name);
	return count();
}

int main(int argc, char **argv)
{
	return greet(argc > 1 ? argv[1] : "hello") - 1;
}
