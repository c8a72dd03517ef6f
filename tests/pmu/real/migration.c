/* SPDX-License-Identifier: MIT */
/* Reads while another thread moves the reader between two CPUs. */
#include <sys/syscall.h>

#include "counter/rseq.h"
#include "counter/state.h"
#include "tests/pmu/real/fixture.h"
#include "tests/pmu/step.h"

enum {
	MIGRATIONS = 60,
	ENOUGH_ABORTS = 3,
	SMALL = 10 /* the type of the second replayed PMU */
};

static int cpus[2];
static bool two_core_types;

int __real_smi_open_event(const struct selfmon_event *event, struct perf_event_attr *attr,
			  int leader);
int __wrap_smi_open_event(const struct selfmon_event *event, struct perf_event_attr *attr,
			  int leader);

/* An event that is bound to one CPU behaves like one that only that CPU's PMU has. */
int __wrap_smi_open_event(const struct selfmon_event *event, struct perf_event_attr *attr,
			  int leader)
{
	struct perf_event_attr own = *attr;
	long fd;

	if (!two_core_types || attr->type != PERF_TYPE_HARDWARE)
		return __real_smi_open_event(event, attr, leader);
	own.config &= UINT32_MAX;
	fd = syscall(SYS_perf_event_open, &own, 0, cpus[attr->config >> 32 == SMALL], leader,
		     PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

static void move_reader(void *reader)
{
	static unsigned turn;

	move_thread(*(pthread_t *)reader, cpus[++turn % 2]);
}

static void read_while_migrating(struct selfmon_set *set)
{
	pthread_t reader = pthread_self();
	struct companion mover = { .function = move_reader, .argument = &reader };
	struct stress stress = { 0 };

	companion_start(&mover);
	while (SMI_LOAD(mover.calls) < MIGRATIONS)
		read_a_batch(set, &stress);
	companion_stop(&mover);
	unpin();
	print_message("%lu reads; a page changed in %lu batches\n", stress.reads,
		      stress.lock_changes);
	assert_int_equal(stress.wrong, 0);
	assert_int_equal(stress.inexact, 0);
	assert_true(stress.lock_changes);
}

TEST(smp_reads_are_right_under_forced_migrations)
{
	struct selfmon_set *set;

	need_two_cpus(cpus);
	assert_ok(selfmon_set_open(&set, "instructions,cycles", NULL));
	read_while_migrating(set);
	selfmon_set_close(set);
}

static struct selfmon_set *open_on_two_core_types(void)
{
	struct selfmon_set *set;
	int result;

	move_thread(pthread_self(), cpus[0]);
	replay_intel_hybrid();
	two_core_types = true;
	result = selfmon_set_open(&set, "instructions,cycles", NULL);
	two_core_types = false;
	assert_ok(result);
	return set;
}

TEST(smp_two_core_types_are_summed_and_the_kernel_aborts_reads)
{
	struct selfmon_evsel *aborts;
	struct selfmon_set *set;

	need_two_cpus(cpus);
	if (!smi_rseq_word() || smi_core_type_count() > 1)
		skip_because("it needs rseq, and one PMU to make two of");
	need_event("rseq:rseq_ip_fixup");
	assert_ok(selfmon_evsel_open(&aborts, "rseq:rseq_ip_fixup", NULL));
	set = open_on_two_core_types();
	for (int round = 0; round < 100 && value_of(aborts) < ENOUGH_ABORTS; round++) {
		read_while_migrating(set);
		move_thread(pthread_self(), cpus[0]);
	}
	print_message("%llu aborts\n", (unsigned long long)value_of(aborts));
	assert_true(value_of(aborts) >= ENOUGH_ABORTS);
	for (int type = 0; type < 2; type++) {
		move_thread(pthread_self(), cpus[type]);
		assert_int_equal(path_of(set), SELFMON_PATH_REGISTER);
		assert_true(set->state->members[0].counters[type].page->index);
		assert_false(set->state->members[0].counters[!type].page->index);
	}
	unpin();
	selfmon_set_close(set);
	selfmon_evsel_close(aborts);
}

static struct selfmon_evsel *stepped;

static void read_stepped(void *value)
{
	assert_ok(selfmon_evsel_read(stepped, value));
}

static void *disable_stepped(void *result)
{
	*(int *)result = selfmon_evsel_disable(stepped);
	return NULL;
}

static void disable_and_migrate(ucontext_t *context)
{
	pthread_t thread;
	int result = -1;

	(void)context;
	assert_int_equal(pthread_create(&thread, NULL, disable_stepped, &result), 0);
	pthread_join(thread, NULL);
	assert_int_equal(result, 0);
	move_thread(pthread_self(), cpus[1]);
}

/* An event without user access leaves the registers of the second CPU closed. */
static void close_second_cpu(void)
{
	const struct selfmon_opts opts = { .size = sizeof(opts), .syscall_only = true };
	struct selfmon_evsel *evsel;

	move_thread(pthread_self(), cpus[1]);
	assert_ok(selfmon_evsel_open(&evsel, "instructions", &opts));
	selfmon_evsel_close(evsel);
	move_thread(pthread_self(), cpus[0]);
}

/*
 * Each step is a signal, which would abort an rseq section and send the read the long way. So the
 * kernel is given another word to look at meanwhile; the thread is pinned and needs none.
 */
static size_t trace_read(uintptr_t trace[static 1000])
{
	struct smi_plan *plan = &((struct selfmon_set *)stepped)->plan;
	uint64_t *word = plan->rseq_word, stand_in = 0, value;
	size_t length;

	plan->rseq_word = word ? &stand_in : NULL;
	length = step_trace(read_stepped, &value, trace, 1000);
	plan->rseq_word = word;
	return length;
}

TEST(smp_another_thread_disables_at_every_instruction_of_a_read)
{
	size_t length, reached = 0;
	uintptr_t trace[1000];
	uint64_t value, last;

	need_two_cpus(cpus);
	if (step_start())
		skip_because(step_start());
	move_thread(pthread_self(), cpus[0]);
	stepped = open_mapped("instructions");
	/* Once more if a context switch sent it the long way. */
	for (int tries = 0; (length = trace_read(trace)) > 100; tries++)
		assert_true(tries < 100);
	for (size_t i = 0; i < length; i++) {
		selfmon_evsel_close(stepped);
		close_second_cpu();
		stepped = open_mapped("instructions");
		last = value_of(stepped);
		reached += step_interrupt(read_stepped, &value, trace[i], 1, disable_and_migrate);
		assert_in_range(value, last, kernel_total(stepped, 0));
	}
	assert_true(reached > length / 2);
	unpin();
	selfmon_evsel_close(stepped);
}
