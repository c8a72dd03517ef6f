/* SPDX-License-Identifier: MIT */
/* The time to turn names into attributes, beside libpfm4's for the same events. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <perfmon/pfmlib_perf_event.h>

/* libpfm4's header has declared the kernel's types already. */
#define _LINUX_PERF_EVENT_H /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
#include <selfmon/bench.h>
#include <selfmon/event.h>

#define SOFTWARE "task-clock,context-switches,cpu-migrations,page-faults"
#define HARDWARE "cycles,instructions,branches,branch-misses"
#define FOUR_TIMES(text) text "," text "," text "," text

static const struct {
	const char *title, *text;
	bool is_valid;
} lists[] = {
	{ "4 software events", SOFTWARE, true },
	{ "4 hardware events", HARDWARE, true },
	{ "64 software events", FOUR_TIMES(FOUR_TIMES(SOFTWARE)), true },
	{ "msr/tsc/", "msr/tsc/", true },
	{ "a misspelling (selfmon finds the nearest)", "cycels", false },
};

#define LISTS ((int)(sizeof(lists) / sizeof(*lists)))

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int by_selfmon(const char *text)
{
	struct selfmon_event_list *list;
	int result = selfmon_event_list_parse(&list, text, 0);

	selfmon_event_list_free(list);
	return result;
}

/* libpfm4 takes one name at a time. */
static int by_libpfm(const char *text)
{
	int result = pfm_initialize();

	for (; text && !result; text = strchr(text, ',')) {
		struct perf_event_attr attr = { 0 };
		pfm_perf_encode_arg_t argument = { .attr = &attr, .size = sizeof(argument) };
		char name[64];

		text += *text == ',';
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(text, ","), text);
		result = pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
	}
	return result;
}

static void repeat(struct selfmon_bench *b, int (*parse)(const char *text))
{
	int64_t list = selfmon_bench_argument(b);

	if (parse(lists[list].text) && lists[list].is_valid)
		selfmon_bench_skip(b, "not supported");
	SELFMON_LOOP(b)
		SELFMON_KEEP(parse(lists[list].text));
}

SELFMON_BENCH_WITH(selfmon, b, SELFMON_STEPS(0, LISTS - 1, 1))
{
	repeat(b, by_selfmon);
}

SELFMON_BENCH_WITH(libpfm, b, SELFMON_STEPS(0, LISTS - 1, 1))
{
	repeat(b, by_libpfm);
}

/* A first call happens once, so the harness cannot time it. */
static double once_us(int (*parse)(const char *text), const char *text)
{
	double start = now_us();

	return parse(text) ? NAN : now_us() - start;
}

static double median_us(const struct selfmon_result_benchmark *benchmark)
{
	return benchmark->error ? NAN : benchmark->series->median / 1e3;
}

static void print_row(const char *title, const char *suffix, double ours, double theirs)
{
	const double figures[] = { ours, theirs };

	printf("%s%-*s", title, 42 - (int)strlen(title), suffix);
	for (int i = 0; i < 2; i++)
		if (isnan(figures[i]))
			printf(" %10s", "-");
		else
			printf(" %10.1f", figures[i]);
	putchar('\n');
}

int main(void)
{
	const struct selfmon_bench_opts opts = { .size = sizeof(opts), .events = "" };
	struct selfmon_result *result;

	printf("%-42s %10s %10s\n", "Parsing event names, microseconds", "selfmon", "libpfm4");
	for (int i = 0; i < 2; i++) {
		double ours = once_us(by_selfmon, lists[i].text);

		print_row(lists[i].title, ", first call", ours, once_us(by_libpfm, lists[i].text));
	}
	if (selfmon_bench_run(&result, &opts)) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		return 1;
	}
	for (int i = 0; i < LISTS; i++)
		print_row(lists[i].title, "", median_us(&result->benchmarks[i]),
			  median_us(&result->benchmarks[LISTS + i]));
	selfmon_result_free(result);
	return 0;
}
