/* SPDX-License-Identifier: MIT */
#include "cli/run/records.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/report.h>

int cli_records_open(struct cli_records *records)
{
	char path[64];

	strcpy(records->directory, "/tmp/selfmon-XXXXXX");
	snprintf(path, sizeof(path), "%s/%%p.json", mkdtemp(records->directory));
	return setenv("SELFMON_OUTPUT", path, 1);
}

void cli_records_answer(struct cli_records *records, enum smi_session_request request, int socket,
			const struct ucred *peer)
{
	(void)records, (void)request, (void)socket, (void)peer;
}

int cli_records_collect(struct cli_records *records, struct selfmon_result **out)
{
	char pattern[64];
	glob_t files;
	int error;

	snprintf(pattern, sizeof(pattern), "%s/*.json", records->directory);
	glob(pattern, 0, NULL, &files);
	error = files.gl_pathc ? selfmon_report_merge(out, (const char *const *)files.gl_pathv,
						      files.gl_pathc)
			       : selfmon_result_new(out);
	for (size_t i = 0; i < files.gl_pathc; i++)
		unlink(files.gl_pathv[i]);
	globfree(&files);
	rmdir(records->directory);
	return error;
}
