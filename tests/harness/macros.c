/* SPDX-License-Identifier: MIT */
/* Compiled as C and as C++. Bodies named kept_ must stay in the loop, and gone_ must not. */
#include <selfmon/bench.h>

struct large {
	long words[8];
};

static int table[64];

static unsigned mix(unsigned x)
{
	for (int i = 0; i < 32; i++)
		x = x * x + 12345;
	return x;
}

SELFMON_BENCH(gone_unused, b)
{
	SELFMON_LOOP(b)
		(void)mix(7);
}

SELFMON_BENCH(kept_result, b)
{
	unsigned x = 7;

	SELFMON_LOOP(b) {
		SELFMON_HIDE(x);
		SELFMON_KEEP(mix(x));
	}
}

SELFMON_BENCH(kept_stores, b)
{
	int *memory = table;

	SELFMON_KEEP(memory);
	SELFMON_LOOP(b) {
		for (int i = 0; i < 64; i++)
			memory[i] = i;
		SELFMON_CLOBBER();
	}
}

SELFMON_BENCH_WITH(kept_types, b, SELFMON_ARGUMENT(1), SELFMON_STEPS(2, 2, 1))
{
	struct large large = { { 1 } };
	const char letter = 'a';
	double real = 2;

	SELFMON_LOOP(b) {
		SELFMON_HIDE(real);
		SELFMON_HIDE(large);
		SELFMON_KEEP(1 / (1 + 1 / (1 + 1 / real)));
		SELFMON_KEEP(large);
		SELFMON_KEEP(table);
		SELFMON_KEEP(letter);
		SELFMON_KEEP("text");
		SELFMON_KEEP(42);
		if (real > 0)
			continue;
		selfmon_bench_fail(b, "continue did not end the iteration");
	}
}

#ifdef __cplusplus
#include <cstdlib>
#include <stdexcept>

SELFMON_BENCH_WITH(throws, b, SELFMON_ARGUMENTS(1, 2), SELFMON_THREADS(2))
{
	if (!std::getenv("THROW"))
		selfmon_bench_skip(b, "it was not asked to");
	SELFMON_LOOP(b)
		if (selfmon_bench_thread(b))
			throw std::runtime_error("no luck");
}
#endif

SELFMON_BENCH_MAIN()
