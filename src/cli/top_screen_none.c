/* SPDX-License-Identifier: MIT */
/* Without ncurses there is no screen, and `top` prints plain tables on a terminal too. */
#include <errno.h>

#include "cli/top.h"

bool cli_screen_open(void)
{
	return false;
}

int cli_screen_show(struct cli_top_view *view, uint64_t until_ns)
{
	(void)view;
	(void)until_ns;
	return -ECANCELED;
}

void cli_screen_close(void)
{
}
