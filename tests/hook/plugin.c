/* SPDX-License-Identifier: MIT */
#include <dlfcn.h>

#include "subject.h"

static volatile int base;

static WHOLE int w_in_plugin(int n)
{
	return n + base;
}

static WHOLE int w_zero(void)
{
	return base - 2;
}

static WHOLE void *w_caller(void)
{
	return __builtin_return_address(0);
}

static WHOLE void *w_caller_of_large_frame(void)
{
	volatile char room[1000] = { 0 };

	return (char *)__builtin_return_address(0) + room[w_zero()];
}

static WHOLE void *w_caller_of_varying_frame(void)
{
	volatile char *room = __builtin_alloca((size_t)base * 100);

	room[0] = 0;
	return (char *)__builtin_return_address(0) + room[w_zero()];
}

static WHOLE void *w_caller_by_tail_call(void)
{
	w_zero();
	return w_caller();
}

static __attribute__((cold)) WHOLE void *rare(void *value)
{
	return value;
}

/* GCC moves the read into w_caller_when_cold.cold. */
static WHOLE void *w_caller_when_cold(void)
{
	void *volatile seen = NULL;

	if (!w_zero())
		seen = rare(__builtin_return_address(0));
	return seen;
}

static void *(*volatile look_up)(void *, const char *) = dlsym;

/* dlsym() finds this library's names only for a caller that is in it. */
static WHOLE void *w_look_up(const char *name)
{
	return look_up(RTLD_DEFAULT, name);
}

/* Each function must see a caller in this library, and not the thunk. */
static void check_callers(void)
{
	void *seen[] = { w_caller(), w_caller_of_large_frame(), w_caller_of_varying_frame(),
			 w_caller_by_tail_call(), w_caller_when_cold() };
	Dl_info own, other;

	CHECK(w_look_up("plugin_work"));
	CHECK(dladdr((void *)w_zero, &own));
	for (size_t i = 0; i < sizeof(seen) / sizeof(*seen); i++)
		CHECK(dladdr(seen[i], &other) && other.dli_fbase == own.dli_fbase);
}

__attribute__((constructor)) static void load(void)
{
	base = w_in_plugin(2);
	check_callers();
}

__attribute__((visibility("default"))) int plugin_work(int n);

int plugin_work(int n)
{
	return w_in_plugin(n - 1) + 1;
}
