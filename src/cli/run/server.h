/* SPDX-License-Identifier: MIT */
/* The socket of a session, on which `selfmon run` answers the processes of its command. */
#ifndef SELFMON_CLI_SERVER_H
#define SELFMON_CLI_SERVER_H

#include <pthread.h>

#include "base/session.h"

/*
 * Answers one request. Requests are answered one at a time, on the server's thread, and the socket
 * is closed afterwards. A peer that stalls makes a send or a receive fail after a few seconds.
 */
typedef void cli_answer(void *context, enum smi_session_request request, int socket,
			const struct ucred *peer);

/* The name of every session starts with this. */
#define CLI_SESSION_PREFIX "selfmon-run-"

struct cli_server {
	char name[SMI_SESSION_NAME_BYTES];
	int socket;
	cli_answer *answer;
	void *context;
	pthread_t thread;
	bool running;
};

/* Opens the socket, and puts its name into the environment. Returns 0 or a negative errno. */
int cli_server_open(struct cli_server *server, cli_answer *answer, void *context);

/* Starts to answer. Call it after the fork. */
int cli_server_start(struct cli_server *server);

/* Waits for the answer that is under way, and refuses all later requests. */
void cli_server_close(struct cli_server *server);

/* Whether a process is this one's child, or the child of one, and so on. */
bool cli_is_descendant(pid_t pid);

#endif
