/* SPDX-License-Identifier: MIT */
#include "cli/watch/running.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/stat.h"
#include "base/sysfs.h"

static pid_t process_of(pid_t tid)
{
	char status[1024];
	const char *line = smi_sysfs_read(status, sizeof(status), "/proc/%d/status", tid) > 0
				   ? strstr(status, "\nTgid:")
				   : NULL;

	return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : tid;
}

int cli_running_open(struct cli_running *running, pid_t pid)
{
	char *arguments = running->arguments;
	int error;

	running->pid = pid = process_of(pid);
	error = selfmon_machine_open_live(&running->machine, pid, false);
	if (error)
		return error;
	running->directory = smi_descriptor_of_file(smi_sysfs_open("/proc/%d", pid));
	if (smi_sysfs_read(arguments, sizeof(running->arguments) - 1, "/proc/%d/cmdline", pid) <= 0)
		smi_sysfs_read(arguments, sizeof(running->arguments) - 1, "/proc/%d/comm", pid);
	return 0;
}

static int add_thread(pid_t tid, const char *name __attribute__((unused)), void *context)
{
	struct cli_threads *threads = context;

	if (!SMI_RESERVE(&threads->ids, 1))
		return smi_no_memory();
	threads->ids.items[threads->ids.count++] = tid;
	return 0;
}

static int by_id(const void *a, const void *b)
{
	return SMI_COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

int cli_running_list(const struct cli_running *running, struct cli_threads *threads)
{
	struct cli_threads now = { .running = true };
	int result = selfmon_machine_for_each_thread(running->machine, add_thread, &now);

	if (result) {
		free(now.ids.items);
		return result;
	}
	smi_sort(now.ids.items, now.ids.count, sizeof(pid_t), by_id);
	for (size_t i = 0; i < now.ids.count; i++)
		result += !threads->ids.count || !bsearch(&now.ids.items[i], threads->ids.items,
							  threads->ids.count, sizeof(pid_t), by_id);
	free(threads->ids.items);
	*threads = now;
	return result;
}

void cli_running_look(struct cli_running *running)
{
	uint64_t *accounts = running->last.accounts;
	struct smi_process_stat stat;
	struct timespec used;
	clockid_t clock;

	running->looked_ns = smi_clock_ns(CLOCK_MONOTONIC);
	running->ended = running->ended || clock_getcpuclockid(running->pid, &clock) ||
			 clock_gettime(clock, &used) ||
			 !smi_process_is_alive(smi_descriptor_get(&running->directory), &stat);
	if (running->ended)
		return;
	accounts[SMI_CPU_TIME] = smi_timespec_ns(used);
	accounts[SMI_MINOR_FAULTS] = stat.minor_faults;
	accounts[SMI_MAJOR_FAULTS] = stat.major_faults;
	accounts[SMI_FAULTS] = stat.minor_faults + stat.major_faults;
	running->last.user_ticks = stat.user_time;
	running->last.system_ticks = stat.system_time;
}

void cli_running_close(struct cli_running *running)
{
	selfmon_machine_close(running->machine);
	smi_descriptor_close(&running->directory);
}
