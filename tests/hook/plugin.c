/* SPDX-License-Identifier: MIT */
#include "subject.h"

static volatile int base;

static WHOLE int w_in_plugin(int n)
{
	return n + base;
}

__attribute__((constructor)) static void load(void)
{
	base = w_in_plugin(2);
}

__attribute__((visibility("default"))) int plugin_work(int n);

int plugin_work(int n)
{
	return w_in_plugin(n - 1) + 1;
}
