/* SPDX-License-Identifier: MIT */
#include "harness/harness.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "event/event.h"

/* The answer goes through memory, since the program may ignore SIGCHLD or reap every child. */
void smi_survive_filter(void)
{
	volatile bool *survived;
	pid_t child;

	if (!smi_is_filtered())
		return;
	survived = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = survived == MAP_FAILED ? -1 : fork();
	if (!child) {
		signal(SIGSYS, SIG_DFL);
		prctl(PR_SET_DUMPABLE, 0);
		smi_perf_call_error();
		*survived = true;
		_exit(0);
	}
	if (child > 0)
		SMI_RETRY(waitpid(child, NULL, 0));
	if (child < 0 || !*survived)
		smi_avoid_perf();
	if (survived != MAP_FAILED)
		munmap((void *)survived, 1);
}
