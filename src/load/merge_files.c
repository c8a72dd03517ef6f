/* SPDX-License-Identifier: MIT */
/*
 * Parsing takes nearly all the time of a merge, so several threads do it. Each adds its file when
 * its turn comes, which keeps the result independent of timing and the memory bounded.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include <selfmon/report.h>

#include "base/error.h"
#include "base/thread.h"
#include "load/load.h"
#include "load/read.h"

enum {
	MAX_THREADS = 8
};

struct job {
	struct smi_merge merge;
	const char *const *paths;
	size_t count;
	size_t taken; /* atomic */
	pthread_mutex_t lock;
	pthread_cond_t moved;
	size_t turn;
	int error;
	char *sentence; /* the last error of the thread that failed */
};

/* Returns whether to go on. */
static bool add_file(struct job *job, size_t index)
{
	struct selfmon_result *result;
	int error = smi_report_load_sums(&result, job->paths[index]);

	pthread_mutex_lock(&job->lock);
	while (job->turn != index)
		pthread_cond_wait(&job->moved, &job->lock);
	if (!error && !job->error) {
		error = smi_merge_add(&job->merge, result, job->paths[index]);
		if (error)
			smi_clean_error(smi_fail_in(error, "cannot merge %s", job->paths[index]));
	}
	if (error && !job->error) {
		job->error = error;
		job->sentence = strdup(selfmon_last_error());
	}
	error = job->error;
	job->turn++;
	pthread_cond_broadcast(&job->moved);
	pthread_mutex_unlock(&job->lock);
	selfmon_result_free(result);
	return !error;
}

static void *work(void *argument)
{
	struct job *job = argument;
	size_t index;

	do
		index = __atomic_fetch_add(&job->taken, 1, __ATOMIC_RELAXED);
	while (index < job->count && add_file(job, index));
	return NULL;
}

static void run(struct job *job)
{
	SMI_UNCANCELLED;
	size_t wanted = 1, started = 0;
	pthread_t threads[MAX_THREADS];
	sigset_t all, before;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		wanted = (size_t)CPU_COUNT(&cpus);
	/* The host's signals are not for these threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	while (started + 1 < wanted && started + 1 < MAX_THREADS && started + 1 < job->count &&
	       !pthread_create(&threads[started], NULL, work, job))
		started++;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	work(job);
	while (started)
		pthread_join(threads[--started], NULL);
}

int selfmon_report_merge(struct selfmon_result **out, const char *const *paths, size_t count)
{
	struct job job = { .paths = paths,
			   .count = count,
			   .lock = PTHREAD_MUTEX_INITIALIZER,
			   .moved = PTHREAD_COND_INITIALIZER };

	if (count == 1)
		return selfmon_report_load(out, *paths);
	job.error = count ? smi_merge_begin(&job.merge)
			  : smi_fail(EINVAL, "there are no files to merge");
	if (job.error)
		return smi_merge_end(&job.merge, job.error, out);
	run(&job);
	if (job.error)
		smi_set_error(-job.error, "%s", job.sentence ? job.sentence : "out of memory");
	free(job.sentence);
	return smi_merge_end(&job.merge, job.error, out);
}
