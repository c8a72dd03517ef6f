/* SPDX-License-Identifier: MIT */
/* What the processes of a command have recorded. */
#ifndef SELFMON_CLI_RECORDS_H
#define SELFMON_CLI_RECORDS_H

#include <selfmon/result.h>

#include "cli/run/server.h"

struct cli_records {
	char directory[32];
};

/* Prepares the environment of the command. Returns 0 or a negative errno. */
int cli_records_open(struct cli_records *records);
void cli_records_answer(struct cli_records *records, enum smi_session_request request, int socket,
			const struct ucred *peer);
/* Makes one result of them all, and releases the records. Call it after the server was closed. */
int cli_records_collect(struct cli_records *records, struct selfmon_result **out);

#endif
