/* SPDX-License-Identifier: MIT */
#include "tests/pmu/played/inject.h"

#include "counter/state.h"
#include "tests/pmu/played/fixture.h"
#include "tests/pmu/played/software.h"

/* Time goes on for real as well, so what is played has to dwarf it. */
#define TIME_OFF (1000000 * MS)
#define TIME_SLACK (10000 * MS)

enum {
	MAX_TRACE = 16384,
	TRACES = 10,
	LONG_TRACE = 1500,
	SHORT_TRACE = 64,
	STRIDE = 12,
	WORK = 13
};

/* The truth at one moment, since the last reset. */
struct moment {
	uint64_t values[MAX_MEMBERS], enabled_ns;
	int status;
};

struct unchecked unchecked;

static struct trial {
	const struct experiment *experiment;
	struct reading reading;
	size_t size; /* the hardware events */
	struct moment zero, before, after;
	const char *wrong; /* about the signal handler's read */
	bool unsettled;    /* an injection has changed the status */
} trial;

static struct moment truth(int status)
{
	struct moment now = { .enabled_ns = play.events[0].enabled_ns - trial.zero.enabled_ns,
			      .status = status };

	for (unsigned i = 0; i < trial.size; i++)
		now.values[i] = truth_of(i + 1) - trial.zero.values[i];
	return now;
}

static void reset(void)
{
	assert_ok(selfmon_set_reset(trial.experiment->handle));
	trial.zero = (struct moment){ 0 };
	trial.zero = truth(SELFMON_EXACT);
}

static struct play_event *member_event(size_t member)
{
	struct play_event *event = play.events;

	while ((event->attr.config & 0xff) != member + 1 || event->core != play.core)
		event++;
	return event;
}

static const char *judge_times(const struct selfmon_count *count, const struct moment *before,
			       const struct moment *after)
{
	uint64_t gap = count->enabled_ns - count->running_ns;

	if (trial.experiment->injection & RESET)
		return NULL;
	if (count->enabled_ns + TIME_SLACK < before->enabled_ns ||
	    count->enabled_ns > after->enabled_ns + TIME_SLACK)
		return "the enabled time is wrong";
	if (count->running_ns > count->enabled_ns ||
	    (gap + TIME_SLACK) % TIME_OFF > 2 * TIME_SLACK || !count->status != !gap)
		return "the running time is wrong";
	return NULL;
}

static const char *judge_value(uint64_t value, int status, uint64_t before, uint64_t after)
{
	/* The count went on before a reset; and the core types of a sum are read one by one. */
	bool between = trial.experiment->injection & (MIGRATE | RESET) &&
		       value - before <= WORK * (MAX_MEMBERS + 1);

	if (value != before && value != after && !between)
		return "the value is wrong";
	if (status != trial.before.status && status != trial.after.status)
		return "the status is wrong";
	if (status == SELFMON_EXACT && trial.after.status &&
	    value != (trial.experiment->starts_span ? after : before))
		return "a value from the other side of the multiplexing is called exact";
	return NULL;
}

/* A complete reading began after all that was injected. */
static const char *judge(const struct reading *reading, const struct moment *before, bool complete)
{
	const char *wrong = play.faults ? "it read a register that the core lacks" : NULL;

	for (size_t i = 0; !wrong && i < trial.size; i++) {
		const struct selfmon_count *count = &reading->counts[i];

		if (!trial.experiment->counts)
			wrong = judge_value(reading->values[i], reading->result, before->values[i],
					    trial.after.values[i]);
		else if (reading->result)
			wrong = "it failed";
		else if (!(wrong = judge_times(count, before, &trial.after)))
			wrong = judge_value(count->value, (int)count->status, before->values[i],
					    trial.after.values[i]);
	}
	if (!wrong && trial.experiment->software)
		wrong = software_judge(reading, trial.experiment->counts, complete);
	return wrong;
}

static void take_off(void)
{
	play_take_counters(play.machine.counters);
	play_time(TIME_OFF);
}

static void act_as_kernel(unsigned injection, const struct experiment *experiment)
{
	if (injection & SWITCH)
		play_switch(experiment->first_register + 1);
	if (injection & MIGRATE)
		play_migrate(!play.core);
	if (injection & MOVE)
		play_move(member_event(experiment->member));
	if (injection & WRAP)
		play_wrap(member_event(experiment->member));
	if (injection & OVERFLOW)
		play_overflow(member_event(experiment->member));
	if (injection & TAKE_OFF)
		take_off();
	if (injection & PUT_BACK)
		play_take_counters(0);
}

static void inject(ucontext_t *context)
{
	const struct experiment *experiment = trial.experiment;
	unsigned injection = experiment->injection;
	struct reading again = { .handle = experiment->handle, .size = trial.reading.size };

	/* An interrupt alone aborts no rseq section. */
	if (injection & ~(unsigned)(MOVE | WRAP | OVERFLOW))
		play_preempt(context);
	play_work(WORK);
	act_as_kernel(injection, experiment);
	if (injection & (MIGRATE | PUT_BACK))
		play_work(WORK);
	if (injection & SLEEP)
		software_disturb();
	if (injection & RESET)
		reset();
	if (injection & DISABLE)
		assert_ok(selfmon_set_disable(experiment->handle));
	trial.after = truth(injection & TAKE_OFF || experiment->one_type ? SELFMON_MULTIPLEXED
			    : injection & RESET                          ? SELFMON_EXACT
									 : trial.before.status);
	trial.unsettled = injection & (TAKE_OFF | RESET | DISABLE) || experiment->one_type;
	if (injection & READ_AGAIN) {
		experiment->reader(&again);
		trial.wrong = judge(&again, &trial.after, true);
	}
}

static void prepare(void)
{
	const struct experiment *experiment = trial.experiment;
	struct selfmon_set *set = experiment->handle;

	/*
	 * Stepping is so slow that the clock would pass its horizon, and the read take another way.
	 */
	set->plan.clock.horizon = SMI_BIT(40);
	smi_clock_anchor(&set->plan.clock);
	play.machine.width = experiment->width;
	play.core = 0;
	play_take_counters(0);
	play_switch(experiment->first_register);
	if (trial.unsettled && !experiment->open_call) {
		assert_ok(selfmon_set_enable(set));
		reset();
		play_time(MS);
		if (experiment->multiplexed) {
			take_off();
			play_take_counters(0);
		}
	}
	play_work(1000);
	/* An anchor that was stepped through lags by the time that the stepping took. */
	if (experiment->software) {
		smi_plan_outdate(set);
		software_mark();
	}
	if (experiment->open_call)
		experiment->open_call(&trial.reading);
	else
		experiment->reader(&trial.reading);
	if (experiment->software)
		software_note(&trial.reading, experiment->counts);
	if (experiment->stale)
		play_switch(experiment->first_register);
	if (experiment->stale && experiment->software)
		software_disturb();
	play_work(1);
	if (trial.size)
		unchecked.lock = member_event(unchecked.member % trial.size)->page->lock;
	trial.before = truth(experiment->multiplexed ? SELFMON_MULTIPLEXED : SELFMON_EXACT);
	trial.wrong = NULL;
	trial.unsettled = false;
	play.faults = play.strays = 0;
}

static void note(struct outcome *outcome, size_t boundary, size_t length)
{
	const struct experiment *experiment = trial.experiment;
	const char *wrong = trial.wrong ? trial.wrong
					: judge(&trial.reading, &trial.before,
						!boundary && experiment->software);

	/* What the interrupted read left behind must not spoil the next one. */
	if (!wrong && experiment->software) {
		experiment->reader(&trial.reading);
		wrong = judge(&trial.reading, &trial.after, true);
	}
	/* The thread may have lost the right to read registers at all. */
	if (!wrong && !boundary && play.strays && !(experiment->injection & MOVE))
		wrong = "it read a register that was given up before it began";
	outcome->reached++;
	if (wrong && !outcome->wrong++)
		snprintf(outcome->first_wrong, sizeof(outcome->first_wrong),
			 "%s%s: injection 0x%x, member %u, register %u, width %u, boundary %zu of "
			 "%zu",
			 trial.wrong ? "in the handler, " : "", wrong, experiment->injection,
			 experiment->member, experiment->first_register, experiment->width,
			 boundary, length);
}

/* On a long path the injections share out the boundaries, unless told. A guest is slower still. */
static size_t stride_for(size_t length)
{
	size_t longest = in_guest(NULL) ? SHORT_TRACE : LONG_TRACE;

	return length > longest && !getenv("SELFMON_TEST_THOROUGH") ? STRIDE : 1;
}

static size_t hardware_of(const struct experiment *experiment)
{
	return (size_t)__builtin_popcountll(
		((struct selfmon_set *)experiment->handle)->state->register_members);
}

static void close_call(void)
{
	if (trial.experiment->close_call)
		trial.experiment->close_call(&trial.reading);
}

/* The real scheduler can send such a read another way than the traced one. */
static bool may_stray(const struct experiment *experiment)
{
	return experiment->software || experiment->open_call;
}

/* A real context switch sends a read the long way, so the shortest of a few traces is taken. */
static size_t trace_reader(uintptr_t trace[static MAX_TRACE])
{
	static uintptr_t other[MAX_TRACE];
	size_t least = MAX_TRACE;

	for (int i = 0; i < TRACES; i++) {
		size_t length;

		prepare();
		length = step_trace(trial.experiment->reader, &trial.reading, other, MAX_TRACE);
		close_call();
		if (length < least)
			memcpy(trace, other, (least = length) * sizeof(*other));
		if (!may_stray(trial.experiment) || (trial.experiment->stale && i))
			break;
	}
	assert_in_range(least, 1, MAX_TRACE - 1);
	return least;
}

void inject_everywhere(const struct experiment *experiment, struct outcome *outcome)
{
	static uintptr_t trace[MAX_TRACE];
	static size_t turn;
	size_t length, stride, size = selfmon_set_size(experiment->handle);
	bool reached;

	trial = (struct trial){ .experiment = experiment,
				.reading = { .handle = experiment->handle, .size = size },
				.size = hardware_of(experiment),
				.unsettled = true };
	/* The first time off the PMU changes the way that later reads take. */
	if (experiment->injection & TAKE_OFF)
		take_off();
	length = trace_reader(trace);
	stride = experiment->everywhere ? 1 : stride_for(length);
	for (size_t boundary = turn++ % stride; boundary < length; boundary += stride) {
		unsigned nth = 0;

		for (size_t i = 0; i <= boundary; i++)
			nth += trace[i] == trace[boundary];
		prepare();
		reached = step_interrupt(experiment->reader, &trial.reading, trace[boundary], nth,
					 inject);
		close_call();
		/* While it is traced, a refresh retries what it otherwise does once. */
		outcome->boundaries += reached || nth == 1 || !may_stray(experiment);
		if (reached)
			note(outcome, boundary, length);
	}
	outcome->may_stray |= may_stray(experiment);
}

void try_injection(struct experiment experiment, unsigned injection, struct outcome *outcome)
{
	static const unsigned widths[] = { 32, 40, 48, 64 };
	static unsigned turn;
	size_t members = injection & (MOVE | WRAP | OVERFLOW) ? hardware_of(&experiment) : 1;

	experiment.injection = injection;
	for (experiment.member = 0; experiment.member < members; experiment.member++) {
		experiment.width = widths[++turn % SMI_LENGTH(widths)];
		experiment.first_register = play_registers() - 1 - turn / 4 % play_registers();
		if (play.machine.cores[1].type)
			experiment.first_register = play_registers() - 2;
		inject_everywhere(&experiment, outcome);
	}
}

void assert_right(const struct outcome *outcome)
{
	print_message("%lu injections of %lu\n", outcome->reached, outcome->boundaries);
	if (outcome->wrong)
		fail_msg("%lu were wrong; %s", outcome->wrong, outcome->first_wrong);
	assert_in_range(outcome->reached, outcome->boundaries * (outcome->may_stray ? 3 : 4) / 4,
			outcome->boundaries);
}

void prove(struct experiment experiment)
{
	static const unsigned injections[] = {
		SWITCH,
		OVERFLOW,
		TAKE_OFF,
		SWITCH | READ_AGAIN,
		TAKE_OFF | PUT_BACK | READ_AGAIN,
		READ_AGAIN,
		OVERFLOW | READ_AGAIN,
		TAKE_OFF | READ_AGAIN,
		TAKE_OFF | PUT_BACK,
		MOVE,
		WRAP,
		RESET,
		DISABLE,
		MIGRATE,
		MIGRATE | READ_AGAIN,
		SWITCH | SLEEP,
		SWITCH | SLEEP | READ_AGAIN,
	};
	struct outcome outcome = { 0 };
	unsigned excluded = play.machine.cores[1].type ? 0 : MIGRATE;

	excluded |= experiment.software ? RESET : SLEEP;
	excluded |= hardware_of(&experiment) ? 0 : TAKE_OFF;
	/*
	 * Nothing but its own thread touches a region's set, and a handler's regions are dropped.
	 */
	excluded |= experiment.open_call ? RESET | DISABLE | READ_AGAIN : 0;
	for (size_t i = 0; i < SMI_LENGTH(injections); i++)
		if (!(injections[i] & excluded))
			try_injection(experiment, injections[i], &outcome);
	assert_right(&outcome);
}
