/* SPDX-License-Identifier: MIT */
/*
 * Regions under a budget, and in many threads. Regions read the environment once, so each
 * measurement has a process of its own, which leaves its figures in shared memory.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

enum {
	BODY_NS = 200,
	ROUNDS = 41,
	ROUND_CALLS = 50000,
	RUNS = 40,
	RUN_CALLS = 500000,
	THREADS = 2000,
	THREAD_REGIONS = 50,
	THREAD_CALLS = 100
};

static double *figures;
static unsigned body_steps, period;
static pthread_barrier_t gate;

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Each step waits for the one before it. */
static __attribute__((noinline)) void work(unsigned steps)
{
	static uint64_t state = 1;
	uint64_t x = state;

	for (unsigned i = 0; i < steps; i++) {
		x *= 6364136223846793005U;
		__asm__ volatile("" : "+r"(x));
	}
	state = x;
}

/* With a period, one call in so many does ten times the work. */
static unsigned steps_of(unsigned call, unsigned steps)
{
	return period && call % period == 0 ? 10 * steps : steps;
}

static __attribute__((noinline)) double time_bare(unsigned calls, unsigned steps)
{
	double start = now_ns();

	for (unsigned i = 0; i < calls; i++)
		work(steps_of(i, steps));
	return (now_ns() - start) / calls;
}

static __attribute__((noinline)) double time_regions(unsigned calls, unsigned steps)
{
	double start = now_ns();

	for (unsigned i = 0; i < calls; i++) {
		SELFMON_REGION("body");
		work(steps_of(i, steps));
	}
	return (now_ns() - start) / calls;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

static void measure_empty(void)
{
	double times[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		double start = now_ns();

		for (int call = 0; call < ROUND_CALLS; call++) {
			SELFMON_REGION("empty");
		}
		times[i] = (now_ns() - start) / ROUND_CALLS;
	}
	figures[0] = median(times, ROUNDS);
}

/* The bare rounds are short, as the budget saves up during them. */
static void measure_slowdown(void)
{
	double ratios[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		double bare = time_bare(ROUND_CALLS / 10, body_steps);

		ratios[i] = time_regions(ROUND_CALLS, body_steps) / bare;
	}
	figures[0] = median(ratios, ROUNDS);
}

/* The truth is the time of as many bare calls, half of them before and half after. */
static void measure_estimate(void)
{
	const struct selfmon_result_measure *wall;
	struct selfmon_result *result;
	double truth = time_bare(RUN_CALLS / 2, body_steps);

	time_regions(RUN_CALLS, body_steps);
	truth = (truth + time_bare(RUN_CALLS / 2, body_steps)) / 2 * RUN_CALLS;
	if (selfmon_regions_snapshot(&result))
		return;
	wall = result->tree.regions->measures;
	figures[0] = selfmon_measure_net(wall) / truth - 1;
	figures[1] = wall->margin / truth;
}

static void *run_regions(void *unused)
{
	char name[16];

	for (int i = 0; i < THREAD_REGIONS * THREAD_CALLS; i++) {
		snprintf(name, sizeof(name), "region %d", i % THREAD_REGIONS);
		SELFMON_REGION(name);
		work((unsigned)i % 97);
	}
	pthread_barrier_wait(&gate);
	return unused;
}

static double peak_megabytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (double)usage.ru_maxrss * 1024 / 1e6;
}

static void measure_threads(void)
{
	static pthread_t threads[THREADS];

	pthread_barrier_init(&gate, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, run_regions, NULL))
			return;
	pthread_barrier_wait(&gate);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	figures[0] = peak_megabytes();
	selfmon_regions_report("/dev/null");
	figures[1] = peak_megabytes();
}

static double run(void (*measure)(void), const char *budget)
{
	pid_t child;

	figures[0] = figures[1] = NAN;
	child = fork();
	if (!child) {
		setenv("SELFMON_BUDGET", budget, 1);
		measure();
		_exit(0);
	}
	waitpid(child, NULL, 0);
	return figures[0];
}

static void show_estimates(const char *what, unsigned work_period)
{
	double errors[RUNS], margins[RUNS], middle;
	int inside = 0;

	period = work_period;
	for (int i = 0; i < RUNS; i++) {
		errors[i] = fabs(run(measure_estimate, "2%"));
		margins[i] = figures[1];
		inside += errors[i] <= margins[i];
	}
	middle = median(errors, RUNS);
	printf("%-34s %8.1f %% off, at worst %.1f%%; within its margin of %.1f%% in %d of %d "
	       "runs\n",
	       what, 100 * middle, 100 * errors[RUNS - 1], 100 * median(margins, RUNS), inside,
	       RUNS);
}

int main(void)
{
	double exact, skipped, step_ns = INFINITY;

	figures = mmap(NULL, 2 * sizeof(*figures), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (figures == MAP_FAILED)
		return 1;
	for (int i = 0; i < ROUNDS; i++)
		step_ns = fmin(step_ns, time_bare(1000, 1000) / 1000);
	body_steps = (unsigned)(BODY_NS / step_ns);
	exact = run(measure_empty, "0");
	skipped = run(measure_empty, "0.1%");
	printf("%-34s %8.1f ns %6.2f of an exact one\n", "a call that the budget skips", skipped,
	       skipped / exact);
	printf("%-34s %8.1f %% slower\n", "bodies of 200 ns, exact",
	       100 * (run(measure_slowdown, "0") - 1));
	printf("%-34s %8.1f %% slower\n", "  under a budget of 2%",
	       100 * (run(measure_slowdown, "2%") - 1));
	show_estimates("  their estimated total", 0);
	show_estimates("  with every 16th ten times longer", 16);
	run(measure_threads, "0");
	printf("%-34s %8.0f MB at the peak; %.0f MB with a report\n",
	       "2,000 threads with 50 regions each", figures[0], figures[1]);
	return 0;
}
