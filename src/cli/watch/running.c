/* SPDX-License-Identifier: MIT */
#include "cli/watch/running.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sysfs.h"

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STATE = 3,
	MINOR_FAULTS = 10,
	MAJOR_FAULTS = 12,
	USER_TICKS = 14,
	SYSTEM_TICKS = 15,
	THREADS = 20
};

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
	running->stat = smi_descriptor_of_file(smi_sysfs_open("/proc/%d/stat", pid));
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

/* The name, which may hold brackets, comes before the state. Returns false if the process ended. */
static bool read_fields(const struct cli_running *running, uint64_t fields[THREADS + 1])
{
	char text[1024] = "", *at, state;

	if (pread(smi_descriptor_get(&running->stat), text, sizeof(text) - 1, 0) <= 0)
		return false;
	at = strrchr(text, ')');
	if (!at || strlen(at) < strlen(") S"))
		return false;
	state = at[2];
	at += strlen(") S");
	for (int i = STATE + 1; i <= THREADS; i++)
		fields[i] = strtoull(at, &at, 10);
	/* A main thread that exits before the others is a zombie too. */
	return (state != 'Z' && state != 'X') || fields[THREADS] > 1;
}

void cli_running_look(struct cli_running *running)
{
	uint64_t fields[THREADS + 1], *accounts = running->last.accounts;
	struct timespec used;
	clockid_t clock;

	running->ended = running->ended || clock_getcpuclockid(running->pid, &clock) ||
			 clock_gettime(clock, &used) || !read_fields(running, fields);
	if (running->ended)
		return;
	accounts[SMI_CPU_TIME] = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
	accounts[SMI_MINOR_FAULTS] = fields[MINOR_FAULTS];
	accounts[SMI_MAJOR_FAULTS] = fields[MAJOR_FAULTS];
	accounts[SMI_FAULTS] = fields[MINOR_FAULTS] + fields[MAJOR_FAULTS];
	running->last.user_ticks = fields[USER_TICKS];
	running->last.system_ticks = fields[SYSTEM_TICKS];
}

void cli_running_close(struct cli_running *running)
{
	selfmon_machine_close(running->machine);
	smi_descriptor_close(&running->stat);
}
