/* SPDX-License-Identifier: MIT */
#include "base/stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/number.h"

/* It reads "PID (NAME) STATE NUMBER...", and the name may hold anything. */
bool smi_parse_stat(char *line, struct smi_process_stat *stat)
{
	/* The fields are numbered as in proc(5). */
	uint64_t *const fields[] = {
		[4] = &stat->parent,        [5] = &stat->group,         [7] = &stat->terminal,
		[10] = &stat->minor_faults, [12] = &stat->major_faults, [14] = &stat->user_time,
		[15] = &stat->system_time,  [20] = &stat->threads,      [22] = &stat->start_time,
	};
	char *name = strchr(line, '('), *rest = name ? strrchr(name, ')') : NULL;

	if (!rest || rest[1] != ' ')
		return false;
	*rest = '\0';
	rest += strlen(") ");
	snprintf(stat->name, sizeof(stat->name), "%s", name + 1);
	stat->state = *strsep(&rest, " ");
	for (size_t i = 4; i < SMI_LENGTH(fields); i++) {
		const char *word = strsep(&rest, " ");

		if (!word || (fields[i] && !smi_scan_number(word, 10, fields[i])))
			return false;
	}
	return true;
}

bool smi_process_stat(int fd, struct smi_process_stat *stat)
{
	char text[1024];

	return smi_read_and_close(fd, text, sizeof(text)) > 0 && smi_parse_stat(text, stat);
}

/* A main thread that exits before the others is a zombie too. */
bool smi_process_is_alive(int directory, struct smi_process_stat *stat)
{
	return smi_process_stat(openat(directory, "stat", O_RDONLY | O_CLOEXEC), stat) &&
	       (!smi_thread_has_ended(stat) || stat->threads > 1);
}
