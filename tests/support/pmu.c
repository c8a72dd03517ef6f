/* SPDX-License-Identifier: MIT */
#include <string.h>

#include <selfmon/evsel.h>

#include "counter/plan.h"
#include "tests/support/test.h"

const char *many_instructions(size_t count)
{
	static char text[SELFMON_MAX_EVENTS * sizeof(",instructions")];
	char *end = text;

	assert_in_range(count, 1, SELFMON_MAX_EVENTS);
	while (count--)
		end = stpcpy(end, ",instructions");
	return text + 1;
}

size_t free_counters(void)
{
	struct selfmon_evsel *evsels[SMI_MAX_REGISTERS];
	size_t count = 0;
	uint64_t value;

	do
		assert_ok(selfmon_evsel_open(&evsels[count++], "instructions:D", NULL));
	while (count < SMI_MAX_REGISTERS && !selfmon_evsel_read(evsels[count - 1], &value));
	for (size_t i = 0; i < count; i++)
		selfmon_evsel_close(evsels[i]);
	return count - 1;
}
