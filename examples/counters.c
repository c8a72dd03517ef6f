/* SPDX-License-Identifier: MIT */
/* Reads a set of counters around a loop. The argument, if any, is the list of events. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <selfmon/core.h>

int main(int argc, char **argv)
{
	uint64_t before[SELFMON_MAX_EVENTS], after[SELFMON_MAX_EVENTS];
	const size_t bytes = 4 << 20;
	struct selfmon_set *set;
	char *volatile memory;
	int status;
	size_t n;

	if (selfmon_set_open(&set, argc > 1 ? argv[1] : "task-clock,page-faults", NULL)) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		return 1;
	}
	n = selfmon_set_size(set);
	memory = malloc(bytes);

	status = selfmon_set_read(set, before, n);
	if (memory)
		memset(memory, 1, bytes);
	/* A status lasts until a reset, so the second one covers the whole span. */
	if (status >= 0)
		status = selfmon_set_read(set, after, n);

	for (size_t i = 0; i < n && status >= 0; i++) {
		struct selfmon_info info;

		if (!selfmon_set_info(set, i, &info))
			printf("%12" PRIu64 " %-18s %s, by %s\n", after[i] - before[i], info.name,
			       selfmon_status_name(info.status), selfmon_path_name(info.path));
	}
	free(memory);
	selfmon_set_close(set);
	return status < 0;
}
