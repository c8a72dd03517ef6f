/* SPDX-License-Identifier: MIT */
#include "cli/watch/keeper.h"

#include <perf/mmap.h>

#include "base/thread.h"
#include "machine/machine.h"

enum {
	RING_BYTES = 16 << 10,
	POLL_MS = 50
};

/* A PERF_RECORD_MMAP. */
struct mapped {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	char path[];
};

static void keep_files(struct perf_mmap *map)
{
	const struct mapped *record;

	perf_mmap__read_init(map);
	while ((record = (const void *)perf_mmap__read_event(map))) {
		/* The kernel calls anonymous memory "//anon". */
		if (record->header.type == PERF_RECORD_MMAP && record->path[0] == '/' &&
		    record->path[1] != '/')
			smi_kept_add((pid_t)record->pid, record->path);
		perf_mmap__consume(map);
	}
	perf_mmap__read_done(map);
}

static void *run(void *context)
{
	struct cli_keeper *keeper = context;
	bool hung_up = false;

	while (!SMI_LOAD(keeper->stopping)) {
		struct perf_mmap *map;

		cli_evlist_wait(keeper->evlist, &hung_up, POLL_MS);
		perf_evlist__for_each_mmap(keeper->evlist, map, false)
			keep_files(map);
	}
	return NULL;
}

/* A ring has one threshold for waking its reader, so the samples' rings cannot serve. */
void cli_keeper_start(struct cli_keeper *keeper, const struct cli_threads *threads)
{
	SMI_UNINTERRUPTED; /* so that the thread takes no signals */
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	struct perf_event_attr attr = cli_dummy_event;
	int pages = RING_BYTES / getpagesize();

	attr.mmap = attr.watermark = 1;
	attr.wakeup_watermark = 1;
	if (cli_evlist_open(&keeper->evlist, &attr, 1, cpus, threads) ||
	    perf_evlist__mmap(keeper->evlist, pages ? pages : 1) ||
	    pthread_create(&keeper->thread, NULL, run, keeper)) {
		cli_evlist_close(keeper->evlist);
		keeper->evlist = NULL;
	}
	perf_cpu_map__put(cpus);
}

void cli_keeper_stop(struct cli_keeper *keeper)
{
	SMI_STORE(keeper->stopping, true);
}

void cli_keeper_close(struct cli_keeper *keeper)
{
	if (!keeper->evlist)
		return;
	cli_keeper_stop(keeper);
	pthread_join(keeper->thread, NULL);
	cli_evlist_close(keeper->evlist);
	smi_kept_close();
}
