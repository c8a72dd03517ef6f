/* SPDX-License-Identifier: MIT */
/* The screen of `top`: drawing with ncurses, the keys, and signals. */
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/top.h"

enum {
	TITLE_LINE = 2,
	FRAME_LINES = 4, /* the heading, an empty line, the titles and the keys */
	CONTROL_L = '\f'
};

static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static volatile sig_atomic_t stop_signal;

static struct {
	SCREEN *terminal;
	sigset_t mask; /* as it was before; signals are let in only while waiting */
	int input;     /* -1 if there is no keyboard */
	int first_row, page_rows;
} screen;

static void note_signal(int number)
{
	stop_signal = number;
}

/* A signal that is ignored, as under nohup, stays so. */
static void handle_stop_signals(void (*handler)(int))
{
	for (size_t i = 0; i < SMI_LENGTH(stop_signals); i++)
		if (signal(stop_signals[i], handler) == SIG_IGN)
			signal(stop_signals[i], SIG_IGN);
}

void cli_screen_close(void)
{
	if (screen.terminal) {
		endwin();
		delscreen(screen.terminal);
	}
	handle_stop_signals(SIG_DFL);
	sigprocmask(SIG_SETMASK, &screen.mask, NULL);
	if (stop_signal)
		raise(stop_signal);
}

bool cli_screen_open(void)
{
	sigset_t held;

	/* Like every other table, this one is in UTF-8 whatever the user's locale. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	sigemptyset(&held);
	sigaddset(&held, SIGWINCH);
	for (size_t i = 0; i < SMI_LENGTH(stop_signals); i++)
		sigaddset(&held, stop_signals[i]);
	sigprocmask(SIG_BLOCK, &held, &screen.mask);
	handle_stop_signals(note_signal);
	screen.terminal = newterm(NULL, stdout, stdin);
	if (!screen.terminal || !tigetstr("cup")) {
		cli_screen_close();
		return false;
	}
	screen.input = isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	curs_set(0);
	return true;
}

static const char *next_line(const char *text)
{
	text = strchrnul(text, '\n');
	return text + (*text == '\n');
}

/* Counts the lines up to the next empty one. */
static int count_lines(const char *text)
{
	int count = 0;

	for (; *text && *text != '\n'; text = next_line(text))
		count++;
	return count;
}

static void draw_line(int y, const char *text, attr_t style)
{
	size_t columns, length = strcspn(text, "\n");

	mvaddnstr(y, 0, text, (int)smi_least(length, smi_text_fit(text, (size_t)COLS, &columns)));
	mvchgat(y, 0, -1, style, 0, NULL);
}

/* Of a table that is too wide, the screen shows the part with the sorted column. */
static const char *sorted_part(const char *table)
{
	for (const char *part = table; part; part = strstr(part, "\n\n")) {
		part += strspn(part, "\n");
		if (memchr(part, '[', strcspn(part, "\n")))
			return part;
	}
	return table;
}

static int within(int value, int most)
{
	value = value < most ? value : most;
	return value > 0 ? value : 0;
}

static void draw_text(const struct smi_top_text *text)
{
	const char *line = sorted_part(text->table);
	int rows = count_lines(line) - 1, legend = within(count_lines(text->legend), LINES / 4);
	char place[64];

	screen.page_rows = within(LINES - FRAME_LINES - legend, LINES);
	screen.first_row = within(screen.first_row, rows - screen.page_rows);
	draw_line(0, text->heading, A_BOLD);
	if (rows > screen.page_rows) {
		snprintf(place, sizeof(place), "Rows %d to %d of %d", screen.first_row + 1,
			 screen.first_row + screen.page_rows, rows);
		draw_line(1, place, A_NORMAL);
	}
	draw_line(TITLE_LINE, line, rows ? A_REVERSE : A_NORMAL);
	for (int row = 0; row < rows && row < screen.first_row + screen.page_rows; row++) {
		line = next_line(line);
		if (row >= screen.first_row)
			draw_line(TITLE_LINE + 1 + row - screen.first_row, line, A_NORMAL);
	}
	for (line = text->legend; legend; legend--, line = next_line(line))
		draw_line(LINES - 1 - legend, line, A_NORMAL);
}

/* ncurses would put $LINES and $COLUMNS first. Its handler of SIGWINCH only ends the wait here. */
static void follow_size(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && is_term_resized(size.ws_row, size.ws_col)) {
		resize_term(size.ws_row, size.ws_col);
		clearok(curscr, true);
	}
}

static int draw(const struct cli_top_view *view)
{
	struct smi_top_text text = { "Waiting for the first interval.", "selfmon", "" };
	struct smi_arena arena = { 0 };
	int error;

	follow_size();
	error = view->window ? smi_top_format(&text, &arena, cli_top_shown(view), view->key,
					      (unsigned)COLS)
			     : 0;
	if (!error) {
		erase();
		draw_text(&text);
		draw_line(LINES - 1,
			  view->flat ? "q quit   < > sort   f tree   Up Down scroll"
				     : "q quit   < > sort   f flat   Up Down scroll",
			  A_REVERSE);
		refresh();
	}
	smi_arena_free(&arena);
	return error;
}

static void move_key(struct cli_top_view *view, bool right)
{
	size_t count = SMI_TOP_COUNTERS;

	while (view->window && smi_top_key_name(view->window, count))
		count++;
	view->key = (view->key + (right ? 1 : count - 1)) % count;
	screen.first_row = 0;
}

/* Returns false if the key asks to stop. */
static bool follow_key(struct cli_top_view *view, int key)
{
	if (key == '<' || key == KEY_LEFT)
		move_key(view, false);
	else if (key == '>' || key == KEY_RIGHT)
		move_key(view, true);
	else if (key == 'f')
		view->flat = !view->flat;
	else if (key == KEY_UP || key == KEY_DOWN)
		screen.first_row += key == KEY_UP ? -1 : 1;
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		screen.first_row += key == KEY_PPAGE ? -screen.page_rows : screen.page_rows;
	else if (key == KEY_HOME)
		screen.first_row = 0;
	else if (key == CONTROL_L)
		clearok(curscr, true);
	return key != 'q';
}

int cli_screen_show(struct cli_top_view *view, uint64_t until_ns)
{
	for (;;) {
		struct pollfd input = { screen.input, POLLIN, 0 };
		int error = draw(view);
		struct timespec left =
			smi_timespec_of(smi_growth(smi_clock_ns(CLOCK_MONOTONIC), until_ns));
		int ready = error ? 0 : ppoll(&input, 1, &left, &screen.mask);

		if (stop_signal || input.revents & (POLLHUP | POLLERR | POLLNVAL))
			return -ECANCELED;
		if (!ready)
			return error;
		for (int key; screen.input >= 0 && (key = getch()) != ERR;)
			if (!follow_key(view, key))
				return -ECANCELED;
	}
}
