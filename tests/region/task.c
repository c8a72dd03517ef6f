/* SPDX-License-Identifier: MIT */
/* Tasks count their own work alone, wherever they run. */
#include <fcntl.h>
#include <pthread.h>

#include "region/recorder.h"
#include "tests/region/fixture.h"

REGION_TEST(a_task_counts_only_while_it_runs, FAULTS ",task-clock")
{
	struct selfmon_task *light, *heavy;

	take_faults(1);
	SELFMON_BEGIN("loop");
	light = selfmon_task_begin("light");
	take_faults(10);
	selfmon_task_suspend(light);
	heavy = selfmon_task_begin("heavy");
	take_faults(200);
	spin_ns(20000000);
	selfmon_task_suspend(heavy);
	take_faults(50);
	selfmon_task_resume(light);
	take_faults(20);
	selfmon_task_end(light);
	selfmon_task_end(heavy);
	SELFMON_END("loop");
	assert_int_equal(snapshot()->tree.count, 3);
	assert_calls("light", 1, 0);
	assert_int_equal(measure_of("light", FAULTS)->status, SELFMON_EXACT);
	assert_faults(measure_of("light", FAULTS)->sum, 30);
	assert_faults(measure_of("heavy", FAULTS)->sum, 200);
	assert_faults(measure_of("loop", FAULTS)->sum, 280);
	assert_faults(measure_of("loop", FAULTS)->self, 50);
	assert_true(measure_of("light", WALL)->sum >= 19000000);
	assert_true(measure_of("light", "task-clock")->sum + 19000000 <=
		    measure_of("light", WALL)->sum);
}

REGION_TEST(short_runs_of_a_task_add_up, NULL)
{
	struct selfmon_task *task = selfmon_task_begin("task");
	const struct selfmon_result_measure *own, *loop;

	selfmon_task_suspend(task);
	SELFMON_BEGIN("loop");
	for (int i = 0; i < 300; i++) {
		selfmon_task_resume(task);
		for (volatile int k = 0; k < 2000; k++)
			continue;
		selfmon_task_suspend(task);
	}
	SELFMON_END("loop");
	selfmon_task_end(task);
	snapshot();
	own = measure_of("task", "task-clock");
	loop = measure_of("loop", "task-clock");
	assert_true(loop->sum - loop->self > 300 * 200);
	assert_true(own->sum >= loop->sum - loop->self);
	assert_true(own->sum <= measure_of("task", WALL)->sum + 100000);
}

static void *go_on(void *task)
{
	take_faults(100);
	selfmon_task_resume(task);
	take_faults(20);
	SELFMON_ITEMS(2);
	SELFMON_BEGIN("decode");
	take_faults(10);
	SELFMON_END("decode");
	SELFMON_END("read");
	take_faults(40);
	return NULL;
}

REGION_TEST(a_task_takes_its_regions_to_another_thread, FAULTS)
{
	struct selfmon_task *task = (take_faults(1), selfmon_task_begin("request"));

	SELFMON_BEGIN("read");
	SELFMON_ITEMS(1);
	take_faults(30);
	selfmon_task_suspend(task);
	snapshot();
	assert_int_equal(region_at("request")->open_calls, 1);
	assert_int_equal(region_at("request/read")->open_calls, 1);
	usleep(5000);
	/* That thread ends with the task running, which suspends it. */
	in_thread(go_on, task);
	selfmon_task_end(task);
	assert_int_equal(snapshot()->tree.count, 3);
	assert_int_equal(snapshot()->unmatched_count + snapshot()->dropped_count, 0);
	assert_calls("request", 1, 0);
	assert_calls("request/read", 1, 0);
	assert_int_equal(region_at("request/read")->items, 3);
	assert_faults(measure_of("request", FAULTS)->sum, 100);
	assert_faults(measure_of("request", FAULTS)->self, 40);
	assert_faults(measure_of("request/read", FAULTS)->self, 50);
	assert_true(measure_of("request/read", WALL)->sum >= 5000000);
	assert_int_equal(measure_of("request", WALL)->self,
			 measure_of("request", WALL)->sum - measure_of("request/read", WALL)->sum);
}

REGION_TEST(a_task_waits_while_another_runs_on_its_thread, FAULTS)
{
	struct selfmon_task *first = (take_faults(1), selfmon_task_begin("same")), *second, *third;

	SELFMON_BEGIN("inside");
	second = selfmon_task_begin("same");
	take_faults(100);
	third = selfmon_task_begin("third");
	take_faults(30);
	selfmon_task_suspend(second);
	selfmon_task_end(third);
	take_faults(10);
	SELFMON_END("inside");
	selfmon_task_end(second);
	selfmon_task_end(first);
	assert_int_equal(snapshot()->dropped_count, 0);
	assert_calls("same", 2, 0);
	assert_faults(measure_of("same/inside", FAULTS)->sum, 10);
	assert_faults(measure_of("same", FAULTS)->max, 100);
	assert_faults(measure_of("third", FAULTS)->sum, 30);
}

REGION_TEST(the_region_around_a_task_may_end_first, NULL)
{
	struct selfmon_task *task;

	for (int i = 0; i < 10; i++) {
		{
			SELFMON_REGION("accept");
			task = selfmon_task_begin("accept");
		}
		SELFMON_END("accept");
		SELFMON_BEGIN("child");
		SELFMON_END("child");
		selfmon_task_end(task);
	}
	assert_int_equal(snapshot()->unmatched->count, 10);
	assert_calls("accept", 20, 0);
	assert_calls("accept/child", 10, 0);
}

static NOINLINE void callback(struct selfmon_task *task)
{
	selfmon_task_resume(task);
	SELFMON_REGION("on read");
	SELFMON_REGION("parse");
	take_faults(5);
	selfmon_task_suspend(task);
}

REGION_TEST(a_scope_may_end_just_after_its_task_was_suspended, FAULTS)
{
	struct selfmon_task *task = (take_faults(1), selfmon_task_begin("request"));

	for (int i = 0; i < 10; i++)
		callback(task);
	selfmon_task_end(task);
	assert_int_equal(snapshot()->tree.count, 3);
	assert_int_equal(snapshot()->unmatched_count + snapshot()->dropped_count, 0);
	assert_calls("request/on read/parse", 10, 0);
	assert_faults(measure_of("request/on read", FAULTS)->sum, 50);
	assert_faults(measure_of("request", FAULTS)->self, 0);
}

REGION_TEST(a_call_that_outlives_its_task_keeps_the_time_that_it_was_suspended, NULL)
{
	struct selfmon_task *task = selfmon_task_begin("task");

	SELFMON_BEGIN("wait");
	selfmon_task_suspend(task);
	usleep(5000);
	selfmon_task_end(task);
	SELFMON_END("wait");
	snapshot();
	assert_true(measure_of("wait", WALL)->sum >= 5000000);
	assert_int_equal(measure_of("task", "task-clock")->status, SELFMON_EXACT);
}

static void *end_task(void *task)
{
	selfmon_task_end(task);
	return NULL;
}

static void *misuse(void *task)
{
	selfmon_task_resume(task);
	selfmon_task_suspend(task);
	selfmon_task_end(task);
	return NULL;
}

static struct selfmon_task *inherited;

static void use_in_child(void)
{
	selfmon_task_suspend(inherited);
	selfmon_task_end(inherited);
	assert_int_equal(snapshot()->tree.count, 0);
}

REGION_TEST(a_wrong_use_of_a_task_spoils_nothing, NULL)
{
	errno = EDOM;
	misuse(NULL);
	inherited = selfmon_task_begin(NULL);
	selfmon_task_resume(inherited);
	assert_int_equal(errno, EDOM);
	in_thread(misuse, inherited);
	test_in_child(use_in_child);
	selfmon_regions_enable(false);
	assert_null(selfmon_task_begin("off"));
	selfmon_task_suspend(inherited);
	selfmon_task_suspend(inherited);
	in_thread(end_task, inherited);
	assert_int_equal(snapshot()->tree.count, 1);
	assert_calls("(null)", 1, 0);
	assert_int_equal(dropped("another thread"), 3);
}

static int queue[2];

static void *end_all(void *unused)
{
	for (struct selfmon_task *task; read(queue[0], &task, sizeof(void *)) > 0;) {
		selfmon_task_resume(task);
		SELFMON_END("queued");
		selfmon_task_end(task);
	}
	return unused;
}

REGION_TEST(tasks_that_end_elsewhere_give_their_memory_back, NULL)
{
	const int tasks = in_guest(NULL) ? 10000 : 100000;
	pthread_t consumer;

	assert_int_equal(pipe(queue), 0);
	fcntl(queue[1], F_SETPIPE_SZ, 4096);
	assert_int_equal(pthread_create(&consumer, NULL, end_all, NULL), 0);
	for (int i = 0; i < tasks; i++) {
		struct selfmon_task *task = selfmon_task_begin("job");

		SELFMON_BEGIN("queued");
		selfmon_task_suspend(task);
		assert_int_equal(write(queue[1], &task, sizeof(void *)), sizeof(void *));
		if (i % 2000 == 0)
			snapshot();
	}
	close(queue[1]);
	pthread_join(consumer, NULL);
	assert_true(smi_recorder->mapped_bytes < 1 << 20);
	snapshot();
	assert_calls("job", (uint64_t)tasks, 0);
	assert_calls("job/queued", (uint64_t)tasks, 0);
}

static void check_instructions(void)
{
	struct selfmon_task *task = selfmon_task_begin("task");

	for (int i = 0; i < 100; i++) {
		__asm__ volatile(".rept 5000\n\tnop\n\t.endr");
		selfmon_task_suspend(task);
		__asm__ volatile(".rept 5000\n\tnop\n\t.endr");
		selfmon_task_resume(task);
	}
	selfmon_task_end(task);
	snapshot();
	assert_in_range((uint64_t)selfmon_measure_net(measure_of("task", "instructions")), 495000,
			510000);
}

TEST(a_task_counts_its_own_instructions)
{
	if (!in_guest(NULL))
		skip_because("only the guest counts instructions exactly");
	run_with_events(check_instructions, "cycles,instructions");
}
