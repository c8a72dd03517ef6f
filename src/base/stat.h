/* SPDX-License-Identifier: MIT */
/* Reading /proc/PID/stat. Nothing here sets the last error. */
#ifndef SMI_STAT_H
#define SMI_STAT_H

#include "base/base.h"

/* Of a process or a thread. Times are in ticks. */
struct smi_process_stat {
	char name[64], state;
	uint64_t parent, group, terminal, minor_faults, major_faults, user_time, system_time,
		threads, start_time;
};

/* This changes the line. */
bool smi_parse_stat(char *line, struct smi_process_stat *stat);

/* Reads and closes the file "stat" of a process or a thread. fd may be negative. */
SMI_SHARED bool smi_process_stat(int fd, struct smi_process_stat *stat);

/* Reads that file of an open /proc/PID, and returns whether any of its threads still runs. */
SMI_SHARED bool smi_process_is_alive(int directory, struct smi_process_stat *stat);

static inline bool smi_thread_has_ended(const struct smi_process_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

#endif
