/* SPDX-License-Identifier: MIT */
/* A user's program, in C and C++ alike. USE_MACHINE adds a library, and CORE_ONLY drops one. */
#include <errno.h>
#include <stdio.h>

#ifdef CORE_ONLY
#include <selfmon/core.h>
#else
#include <selfmon/selfmon.h>
#endif
#ifdef USE_MACHINE
#include <selfmon/machine.h>
#endif

static int fail(const char *what)
{
	fprintf(stderr, "%s: %s\n", what, selfmon_last_error());
	return 1;
}

static int count(void)
{
	struct selfmon_set *set;
	uint64_t before, after;
	int result = selfmon_set_open(&set, "task-clock", NULL);

	if (result == -EACCES || result == -EPERM || result == -ENOSYS) {
		printf("not counted: %s\n", selfmon_last_error());
		return 0;
	}
	if (result || selfmon_set_read(set, &before, 1))
		return fail("open");
	for (volatile int i = 0; i < 1000000; i = i + 1)
		continue;
	if (selfmon_set_read(set, &after, 1) || after <= before)
		return fail("read");
	selfmon_set_close(set);
	return 0;
}

int main(void)
{
#ifdef USE_MACHINE
	struct selfmon_machine *machine;

	if (selfmon_machine_open_live(&machine, 0, false))
		return fail("machine");
	selfmon_machine_close(machine);
#endif
#ifndef CORE_ONLY
	SELFMON_REGION("count");
#endif
	return count();
}
