// Two functions that only compute, for the recorder's tests. Built by them.
typedef unsigned long long u64;

__attribute__((noinline)) static u64 stir_the_number_for_a_while(u64 x)
{
	for (int i = 0; i < 300; i++) x = x * 6364136223846793005ULL + (x >> 7); // line:stir
	return x;
}

__attribute__((section("xdp"))) int busy(unsigned *context)
{
	return stir_the_number_for_a_while(context[3]) == 1; // line:call
}

char LICENSE[] __attribute__((section("license"))) = "GPL";
