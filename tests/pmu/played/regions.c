/* SPDX-License-Identifier: MIT */
/*
 * The single-step proof for the two edges of a region. Each is judged by the count that it implies.
 */
#include "counter/counter.h"
#include "counter/state.h"
#include "region/recorder.h"
#include "tests/pmu/played/fixture.h"
#include "tests/pmu/played/inject.h"

static struct smi_node *node;
static struct selfmon_site site;
static size_t hardware;
static bool mixed;

/* The node's sums before the call, and the truth at the edge that is not interrupted. */
static uint64_t sums[MAX_MEMBERS], missed_ns, truths[MAX_MEMBERS];

static void begin(void *unused)
{
	(void)unused;
	node = selfmon_site_begin(&site, "stepped")->node;
}

static void end(void *unused)
{
	(void)unused;
	selfmon_scope_end(&node->own);
}

static uint64_t missed_so_far(void)
{
	return node->rest->slots[1].enabled - node->rest->slots[1].running;
}

static void note_truths(void)
{
	for (unsigned i = 0; i < hardware; i++)
		truths[i] = truth_of(i + 1);
}

/* Makes the next edge a fast one, with the time to be stepped through. */
static void settle(void *unused)
{
	smi_recorder->clock.horizon = SMI_BIT(29);
	for (int i = 0; i < 2; i++) {
		begin(unused);
		end(unused);
	}
	/* A call that is stepped would be among the slowest, which the fast path leaves alone. */
	node->series[SMI_QUIET].window = SMI_BIT(28);
	for (size_t i = 0; i < hardware; i++)
		sums[i] = node->series[1 + i].sum;
	missed_ns = missed_so_far();
}

static void settle_and_begin(void *unused)
{
	settle(unused);
	begin(unused);
	note_truths();
}

static void imply(struct reading *reading, int direction)
{
	for (size_t i = 0; i < hardware; i++)
		reading->values[i] =
			truths[i] + (uint64_t)direction * (node->series[1 + i].sum - sums[i]);
	reading->result = missed_so_far() == missed_ns ? SELFMON_EXACT : SELFMON_MULTIPLEXED;
	assert_int_equal(node->rest->slots[1].failure, SELFMON_EXACT);
}

static void imply_end(void *reading)
{
	imply(reading, 1);
}

static void end_and_imply_begin(void *reading)
{
	play_take_counters(0);
	play_work(50);
	note_truths();
	end(reading);
	imply(reading, -1);
}

static struct experiment start(void)
{
	char events[64];

	step_or_skip();
	if (mixed)
		replay_intel_hybrid();
	PLAY(.user_time = true,
	     .cores = { { .type = mixed ? 4 : 0 }, { .type = mixed ? 10 : 0, .registers = 4 } });
	snprintf(events, sizeof(events), "%s,task-clock", raw_events(hardware));
	setenv("SELFMON_EVENTS", events, 1);
	SELFMON_BEGIN("outer");
	if (!smi_recorder->armed)
		skip_because("regions have no fast path here: nothing shows context switches");
	assert_int_equal(smi_set_descriptor_count(smi_recorder->set), 0);
	return (struct experiment){ .reader = end,
				    .open_call = settle_and_begin,
				    .close_call = imply_end,
				    .handle = smi_recorder->set };
}

static void prove_both_edges(void)
{
	struct experiment experiment = start();

	prove(experiment);
	experiment.reader = begin;
	experiment.open_call = settle;
	experiment.close_call = end_and_imply_begin;
	experiment.starts_span = true;
	prove(experiment);
}

/* Regions read the environment once, so each set of events needs a process. */
static void in_child(void (*body)(void), size_t events, bool mixed_cores)
{
	hardware = events;
	mixed = mixed_cores;
	close_opened();
	play_stop();
	selfmon_set_system_root(NULL);
	test_directory();
	test_in_child(body);
}

TEST(step_regions_with_one_to_five_hardware_events)
{
	for (size_t events = 1; events <= 5; events++)
		in_child(prove_both_edges, events, false);
}

TEST(step_regions_on_mixed_cores)
{
	in_child(prove_both_edges, 2, true);
	in_child(prove_both_edges, 3, true);
}

/* The same as a fast path without its lock check. */
static void begin_and_freeze_locks(void *unused)
{
	static uint32_t frozen;

	settle_and_begin(unused);
	frozen = *smi_recorder->plan->locks[0];
	smi_recorder->plan->locks[0] = &frozen;
}

static void thaw_and_imply_end(void *reading)
{
	smi_plan_spoil_registers(smi_recorder->plan);
	imply_end(reading);
}

static void miss_a_switch(void)
{
	struct experiment experiment = start();
	struct outcome outcome = { 0 };

	experiment.open_call = begin_and_freeze_locks;
	experiment.close_call = thaw_and_imply_end;
	experiment.everywhere = true;
	try_injection(experiment, SWITCH, &outcome);
	assert_contains(outcome.first_wrong, "the value is wrong");
}

TEST(step_catches_a_region_without_the_lock_check)
{
	in_child(miss_a_switch, 1, false);
}
