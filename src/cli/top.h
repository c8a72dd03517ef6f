/* SPDX-License-Identifier: MIT */
/* What the command `top` shares with its screen. */
#ifndef SELFMON_CLI_TOP_H
#define SELFMON_CLI_TOP_H

#include "cli/cli.h"

/* The last interval, and how the user wants to see it. */
struct cli_top_view {
	struct selfmon_result *window, *flat_window; /* NULL until the first interval is over */
	size_t key;                                  /* see enum smi_top_key */
	bool flat;
};

static inline const struct selfmon_result *cli_top_shown(const struct cli_top_view *view)
{
	return view->flat ? view->flat_window : view->window;
}

/* Takes over the terminal. Returns false, and changes nothing, if it cannot show a screen. */
bool cli_screen_open(void);

/*
 * Shows a view and follows the keys until a time of CLOCK_MONOTONIC. Returns 0 then, -ECANCELED if
 * the user or a signal asks to stop, or another negative errno.
 */
int cli_screen_show(struct cli_top_view *view, uint64_t until_ns);

/* Restores the terminal. If a signal asked to stop, the program then dies of it. */
void cli_screen_close(void);

#endif
