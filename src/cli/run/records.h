/* SPDX-License-Identifier: MIT */
/* What the processes of a command have recorded. Each is added to one result when it ends. */
#ifndef SELFMON_CLI_RECORDS_H
#define SELFMON_CLI_RECORDS_H

#include "cli/run/server.h"
#include "load/load.h"

/* This is what follows SMI_WANT_VIEW. If the process is in the session, the answer is one byte and
 * then cli_slabs_send(). */
struct cli_view_request {
	uint64_t layout, pid;
};

struct cli_records {
	pthread_mutex_t lock;
	struct cli_recording *first; /* of the processes that have not been seen to end */
	int deaths, stop;            /* an epoll of their pidfds, and an eventfd in it */
	pthread_t watcher;
	bool is_watching;

	struct selfmon_result *only; /* while there is just one result, which keeps its threads */
	struct smi_merge merge;
	size_t result_count;
	struct selfmon_result *remarks; /* holds only notes */
};

/* Returns 0 or a negative errno. */
int cli_records_open(struct cli_records *records);
void cli_records_answer(struct cli_records *records, enum smi_session_request request, int socket,
			const struct ucred *peer);
/* Makes one result of them all, and releases the records. Call it after the server was closed. */
int cli_records_collect(struct cli_records *records, struct selfmon_result **out);

#endif
