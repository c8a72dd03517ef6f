/* SPDX-License-Identifier: MIT */
/* selfmon's own readers. */
#include "bench/read/readers.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"

#ifdef HAVE_LIBPERF
#include <perf/evsel.h>
#include <selfmon/libperf.h>
#endif

static bool add_event(struct subject *s, const char *name)
{
	struct selfmon_event_list *list;
	bool works;

	if (selfmon_event_list_parse(&list, name, 0))
		return false;
	works = !s->hardware || !selfmon_event_probe(selfmon_event_list_at(list, 0));
	if (works) {
		s->attrs[s->n] = *selfmon_event_list_at(list, 0)->attrs;
		/* Unprivileged, the peers could not open the two kernel events otherwise. */
		s->attrs[s->n].exclude_kernel = 1;
		if (s->hardware)
			smi_arch_request_access(&s->attrs[s->n]);
		stpcpy(stpcpy(s->names + strlen(s->names), s->n++ ? "," : ""), name);
	}
	selfmon_event_list_free(list);
	return works;
}

bool subject_init(struct subject *s, bool hardware, size_t n)
{
	static const char *const names[2][7] = {
		{ "task-clock", "context-switches", "cpu-migrations", "page-faults" },
		{ "instructions", "cycles", "branches", "branch-misses", "stalled-cycles-frontend",
		  "stalled-cycles-backend" },
	};

	*s = (struct subject){ .hardware = hardware, .papi = -1, .fds = { -1, -1, -1, -1 } };
	for (const char *const *name = names[hardware]; *name && s->n < n; name++)
		add_event(s, *name);
	return s->n == n;
}

void subject_close(struct subject *s)
{
	selfmon_set_close(s->set);
	selfmon_evsel_close(s->evsel);
	close_peers(s);
}

static void crowd_the_pmu(void)
{
	struct selfmon_set *crowds[4] = { NULL };

	for (int i = 0; i < 4; i++)
		selfmon_set_open(&crowds[i], "cycles:D,cycles:D,cycles:D,cycles:D", NULL);
	for (volatile int i = 0; i < 2000000; i++)
		continue;
	for (int i = 0; i < 4; i++)
		selfmon_set_close(crowds[i]);
	/* The kernel hands the counters back at the next switch. */
	usleep(1000);
}

static bool open_set(struct subject *s)
{
	return !selfmon_set_open(&s->set, s->names, NULL);
}

static bool open_fenced(struct subject *s)
{
	const struct selfmon_opts opts = { .size = sizeof(opts), .fenced = true };

	return !selfmon_set_open(&s->set, s->names, &opts);
}

static bool open_syscall_only(struct subject *s)
{
	const struct selfmon_opts opts = { .size = sizeof(opts), .syscall_only = true };

	return !selfmon_set_open(&s->set, s->names, &opts);
}

/* Two hardware and two software events, or one of each. */
static bool open_both_kinds(struct subject *s)
{
	return s->hardware && s->n > 1 &&
	       !selfmon_set_open(&s->set,
				 s->n == 2 ? "instructions,task-clock"
					   : "instructions,cycles,task-clock,cs",
				 NULL);
}

static bool open_evsel(struct subject *s)
{
	return !selfmon_evsel_open(&s->evsel, s->names, NULL) && !selfmon_evsel_mmap(s->evsel, 0);
}

static bool open_multiplexed(struct subject *s)
{
	uint64_t value;

	if (!s->hardware || !open_evsel(s))
		return false;
	crowd_the_pmu();
	return selfmon_evsel_read(s->evsel, &value) == SELFMON_MULTIPLEXED;
}

/* The exported twin, as another language would call it. */
static int (*exported_set_read)(struct selfmon_set *set, uint64_t *values, size_t n);

static bool open_exported(struct subject *s)
{
	exported_set_read = dlsym(RTLD_DEFAULT, "selfmon_set_read");
	return exported_set_read && open_set(s);
}

READ_LOOP(empty_loop, (void)s, false, times)

#define SET_LOOP(name, n)                                                                          \
	READ_LOOP(name, struct selfmon_set *set = s->set;                                          \
		  uint64_t values[n], selfmon_set_read(set, values, n) < 0, values)
#define TWIN_LOOP(name, n)                                                                         \
	READ_LOOP(name, struct selfmon_set *set = s->set;                                          \
		  uint64_t values[n], exported_set_read(set, values, n) < 0, values)
#define COUNT_LOOP(name, n)                                                                        \
	READ_LOOP(name, struct selfmon_set *set = s->set;                                          \
		  struct selfmon_count counts[n], selfmon_set_count(set, counts, n), counts)
FOR_1_2_4(SET_LOOP, set)
FOR_1_2_4(TWIN_LOOP, twin)
FOR_1_2_4(COUNT_LOOP, count)

/* clang-format off */
static READ_LOOP(evsel_read, struct selfmon_evsel *evsel = s->evsel; uint64_t value,
		 selfmon_evsel_read(evsel, &value) < 0, value)
static READ_LOOP(evsel_count, struct selfmon_evsel *evsel = s->evsel; struct selfmon_count count,
		 selfmon_evsel_count(evsel, &count), &count)

#ifdef HAVE_LIBPERF
static bool open_bridge(struct subject *s)
{
	libperf_init(NULL);
	s->libperf[0] = perf_evsel__new(s->attrs);
	return !selfmon_libperf_open(&s->bridge, s->libperf[0], 0);
}

static READ_LOOP(bridge_read, struct selfmon_libperf *reader = s->bridge; uint64_t value,
		 selfmon_libperf_read(reader, &value) < 0, value)
#endif

const struct reader selfmon_readers[] = {
	{ "selfmon_set_read", open_set, LOOPS_1_2_4(set), .on_played_cores = true },
	{ "selfmon_evsel_read", open_evsel, { evsel_read }, .on_played_cores = true },
#ifdef HAVE_LIBPERF
	{ "selfmon_libperf_read", open_bridge, .loops = { bridge_read } },
#endif
	{ "selfmon_evsel_read, multiplexed", open_multiplexed, .loops = { evsel_read } },
	{ "selfmon_evsel_count", open_evsel, { evsel_count }, .on_played_cores = true },
	{ "selfmon_evsel_count, multiplexed", open_multiplexed, .loops = { evsel_count } },
	{ "selfmon_set_count", open_set, LOOPS_1_2_4(count), .on_played_cores = true },
	{ "selfmon_set_read, half software", open_both_kinds, .loops = LOOPS_1_2_4(set) },
	{ "selfmon_set_read, exported", open_exported, .loops = LOOPS_1_2_4(twin) },
	{ "selfmon_set_read, fenced", open_fenced, LOOPS_1_2_4(set), .on_played_cores = true },
	{ "selfmon_set_read, syscall_only", open_syscall_only, LOOPS_1_2_4(set), .enters_kernel = true },
	{ 0 },
};
/* clang-format on */
