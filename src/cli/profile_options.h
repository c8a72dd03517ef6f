/* SPDX-License-Identifier: MIT */
#ifndef SELFMON_CLI_PROFILE_OPTIONS_H
#define SELFMON_CLI_PROFILE_OPTIONS_H

#include <selfmon/sample.h>

#include "cli/watch/watch.h"

struct cli_profile_options {
	struct cli_watch watch;
	const char *event; /* or NULL */
	struct selfmon_sample_opts sample;
};

/* Exits on a usage error. */
void cli_profile_options_parse(struct cli_profile_options *options, int argc, char **argv);

#endif
