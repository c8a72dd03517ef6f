/* SPDX-License-Identifier: MIT */
/* Each case is chosen by its name. The tests wrap the functions whose names start with w_. */
#include "subject.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <selfmon/region.h>

static volatile int one = 1;
static const char *argument;

static WHOLE int w_leaf(int n)
{
	errno += n;
	return n + one;
}

static WHOLE long w_many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
			 long j)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

static WHOLE long double w_sum(long double sum, int count, ...)
{
	va_list list;

	va_start(list, count);
	while (count--)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

static void arguments(void)
{
	for (int i = 0; i < 100; i++) {
		errno = 7;
		CHECK(w_leaf(i) == i + 1 && errno == 7 + i);
		CHECK(w_many(1, 2, 3, 4, 5, 6, 7, 8, 9, i) == 285 + 10 * i);
		CHECK(w_sum(i, 10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.) == 55 + i);
	}
}

/* NOLINTBEGIN(misc-no-recursion): recursion is what these test */
static WHOLE int w_deep(int depth)
{
	volatile int below = depth ? w_deep(depth - 1) : 0;

	return below + 1;
}

/* NOLINTEND(misc-no-recursion) */

static void recursion(void)
{
	CHECK(w_deep(1999) == 2000);
}

static jmp_buf target;

static WHOLE void w_jump(void)
{
	if (one)
		longjmp(target, 1);
}

static WHOLE void w_left(void)
{
	w_jump();
	CHECK(!one);
}

static void jumps(void)
{
	for (volatile int i = 0; i < 100; i++)
		if (!setjmp(target))
			w_left();
	w_leaf(0);
}

static WHOLE void w_with_region(void)
{
	SELFMON_REGION("inner");

	w_leaf(0);
}

static void nesting(void)
{
	for (int i = 0; i < 10; i++) {
		SELFMON_REGION("outer");

		w_with_region();
	}
}

static volatile sig_atomic_t handled;

static WHOLE void w_handler(int signal)
{
	handled += signal == SIGALRM;
}

static void signals(void)
{
	signal(SIGALRM, w_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	while (handled < 100)
		check_registers();
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("%d\n", handled);
}

static WHOLE pid_t w_fork(void)
{
	pid_t pid = fork();

	w_leaf(0);
	return pid;
}

static void forks(void)
{
	pid_t pid = w_fork();
	int status;

	if (pid)
		CHECK(waitpid(pid, &status, 0) == pid && !status);
}

static void *allocate(void *unused)
{
	for (int i = 0; unused && i < 100; i++) {
		void *volatile memory = malloc(100);

		free(memory);
	}
	return NULL;
}

/* The lowest free descriptor shows whether ended threads have left counters open. */
static void threads(void)
{
	int lowest = 0;

	for (int i = 0; i < 20; i++) {
		pthread_t thread;
		int fd;

		CHECK(!pthread_create(&thread, NULL, allocate, i % 2 ? &lowest : NULL));
		CHECK(!pthread_join(thread, NULL));
		close(fd = dup(0));
		CHECK(!i || fd == lowest);
		lowest = fd;
	}
}

static ucontext_t home, fiber;

static WHOLE int w_switch(ucontext_t *from, const ucontext_t *to, int value)
{
	CHECK(!swapcontext(from, to));
	return value;
}

static void run_fiber(void)
{
	for (int i = 0; i < 10; i++)
		CHECK(w_switch(&fiber, &home, -i) == -i);
}

static void fibers(void)
{
	static char stack[16384];

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	fiber.uc_link = &home;
	makecontext(&fiber, run_fiber, 0);
	for (int i = 0; i < 11; i++)
		CHECK(w_switch(&home, &fiber, i) == i);
}

static WHOLE int w_trace(const void *wanted)
{
	void *frames[32];
	int count = backtrace(frames, 32);

	while (count && frames[count - 1] != wanted)
		count--;
	return count;
}

static WHOLE void backtraces(void)
{
	CHECK(w_trace(__builtin_return_address(0)));
}

static WHOLE void *w_caller_with_region(void)
{
	SELFMON_REGION("inner");

	return __builtin_return_address(0);
}

static void callers(void)
{
	Dl_info own, other;

	CHECK(dladdr((void *)callers, &own) && dladdr(w_caller_with_region(), &other));
	CHECK(own.dli_fbase == other.dli_fbase);
}

static void plugin(void)
{
	for (int i = 0; i < 3; i++) {
		void *library = dlopen(argument, RTLD_NOW);
		int (*work)(int) = library ? (int (*)(int))dlsym(library, "plugin_work") : NULL;

		CHECK(work && work(i) == i + 2);
		dlclose(library);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "arguments", arguments },
		      { "backtraces", backtraces },
		      { "callers", callers },
		      { "fibers", fibers },
		      { "forks", forks },
		      { "jumps", jumps },
		      { "nesting", nesting },
		      { "plugin", plugin },
		      { "odd", check_odd_functions },
		      { "recursion", recursion },
		      { "registers", check_registers },
		      { "signals", signals },
		      { "threads", threads } };

	CHECK(argc > 1);
	argument = argv[2];
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
