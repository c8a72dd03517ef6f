/* SPDX-License-Identifier: MIT */
/*
 * Tasks: an event loop serves several requests at once, a step at a time. Each request's CPU time
 *is its own, and its wall time includes the waits.
 *
 *	cc -O2 tasks.c $(pkg-config --cflags --libs selfmon) -o tasks && ./tasks
 */
#include <stdio.h>

#include <selfmon/selfmon.h>

enum {
	REQUESTS = 8,
	STEPS = 3
};

struct request {
	struct selfmon_task *task;
	unsigned checksum;
};

static void step(struct request *request)
{
	SELFMON_REGION("step");
	for (unsigned i = 0; i < 100000; i++)
		request->checksum = request->checksum * 31 + i;
}

int main(void)
{
	struct request requests[REQUESTS] = { { 0 } };

	for (int i = 0; i < REQUESTS; i++) {
		requests[i].task = selfmon_task_begin("request");
		selfmon_task_suspend(requests[i].task);
	}
	for (int turn = 0; turn < REQUESTS * STEPS; turn++) {
		struct request *request = &requests[turn % REQUESTS];

		selfmon_task_resume(request->task);
		step(request);
		selfmon_task_suspend(request->task);
	}
	for (int i = 0; i < REQUESTS; i++)
		selfmon_task_end(requests[i].task);
	printf("checksum %u\n", requests[0].checksum);
	return 0;
}
