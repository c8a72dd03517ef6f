/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "machine/machine.h"
#include "tests/machine/fixture.h"

TEST(live_lists_mappings_with_their_build_ids)
{
	struct selfmon_machine *machine = open_self();
	struct selfmon_map map;
	struct plugin plugin;
	char *id;

	plugin_load(&plugin, "alpha", "a.so");
	map = map_at(machine, plugin.hidden);
	assert_ok(selfmon_build_id_read(&id, plugin.path));
	assert_string_equal(map.path, plugin.path);
	assert_string_equal(map.build_id, id);
	assert_int_equal(strlen(id), 40);
	assert_int_equal(map.protection, PROT_READ | PROT_EXEC);
	assert_string_equal(map_at(machine, plugin.bss).build_id, "");
	free(id);
	dlclose(plugin.handle);
	selfmon_machine_close(machine);
	selfmon_machine_close(NULL);
}

TEST(live_loads_symbols_only_when_asked)
{
	struct selfmon_machine *machine = open_self();
	int loaded = 0;

	map_at(machine, ADDRESS(open_self));
	assert_symbol(machine, ADDRESS(open_self), "open_self");
	for (const struct smi_image *image = machine->family->images.all; image;
	     image = image->next)
		loaded += image->symbols_loaded + image->dwarf_loaded;
	assert_int_equal(loaded, 1);
	assert_false(machine->family->kernel.loaded);
	selfmon_machine_close(machine);
}

static void swap_libraries(bool without_query, const char *second_file)
{
	struct selfmon_machine *machine = open_self();
	struct plugin first, second;
	const char *old_name;

	plugin_load(&first, "alpha", "a.so");
	old_name = resolved(machine, first.hidden).symbol;
	/* Before Linux 6.11 the query fails, as it does on any other file. */
	if (without_query)
		assert_true(dup2(machine->directory.number, machine->maps.number) >= 0);
	dlclose(first.handle);
	plugin_load(&second, "omega", second_file);
	assert_symbol(machine, second.hidden, "hidden_omega");
	assert_string_equal(old_name, "hidden_alpha");
	dlclose(second.handle);
	assert_null(resolved(machine, second.hidden).symbol);
	selfmon_machine_close(machine);
}

TEST(live_follows_dlopen_and_dlclose)
{
	swap_libraries(false, "b.so");
	swap_libraries(true, "b.so");
}

TEST(live_does_not_put_off_a_check_for_time_spent_off_the_cpu)
{
	struct smi_recheck recheck = { 0 };
	uint64_t meter = smi_recheck_meter();

	smi_recheck_epoch(&recheck);
	usleep(50000);
	smi_recheck_charge(&recheck, meter);
	assert_true(smi_recheck_can_reread(&recheck));
	smi_recheck_charge(&recheck, smi_recheck_meter() - 10ULL * SMI_CREDIT_NS);
	assert_false(smi_recheck_can_reread(&recheck));
}

TEST(live_follows_a_library_that_is_rebuilt_in_place)
{
	swap_libraries(false, "a.so");
}

struct census {
	pid_t leader;
	bool has_leader, has_survivor;
};

static int note_thread(pid_t tid, const char *name, void *context)
{
	struct census *census = context;

	census->has_leader |= tid == census->leader;
	census->has_survivor |= !strcmp(name, "odd) Z (name");
	return 0;
}

static void *outlive(void *unused)
{
	prctl(PR_SET_NAME, "odd) Z (name");
	(void)unused;
	for (;;)
		pause();
	return NULL;
}

static void exit_thread(int signal)
{
	(void)signal;
	syscall(SYS_exit, 0);
}

static void start_survivor(void)
{
	pthread_t thread;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = exit_thread }, NULL);
	assert_int_equal(pthread_create(&thread, NULL, outlive, NULL), 0);
}

TEST(live_works_after_the_first_thread_has_exited)
{
	pid_t child = child_start(start_survivor);
	struct selfmon_machine *machines[2];
	struct census census = { 0 };

	assert_ok(selfmon_machine_open_live(&machines[0], child, false));
	assert_int_equal(syscall(SYS_tgkill, child, child, SIGUSR1), 0);
	for (int tries = 0; (census.has_leader || !census.has_survivor) && tries < 10000; tries++) {
		usleep(1000);
		census = (struct census){ .leader = child };
		assert_ok(selfmon_machine_for_each_thread(machines[0], note_thread, &census));
	}
	assert_true(census.has_survivor && !census.has_leader);
	assert_ok(selfmon_machine_open_live(&machines[1], child, false));
	for (int i = 0; i < 2; i++) {
		char text[8];

		assert_symbol(machines[i], ADDRESS(outlive), "outlive");
		/* The stack is in no file, so this needs the memory. */
		assert_int_equal(selfmon_machine_fetch(machines[i],
						       ADDRESS(program_invocation_name), text, 4,
						       NULL),
				 4);
		assert_memory_equal(text, program_invocation_name, 4);
		selfmon_machine_close(machines[i]);
	}
	child_stop(child);
}

TEST(live_keeps_its_mappings_when_the_process_ends)
{
	pid_t child = child_start(NULL);
	struct selfmon_machine *machine, *late;
	siginfo_t info;

	assert_ok(selfmon_machine_open_live(&machine, child, false));
	kill(child, SIGKILL);
	assert_int_equal(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT), 0);
	assert_int_equal(selfmon_machine_open_live(&late, child, false), -ESRCH);
	child_stop(child);
	assert_int_equal(selfmon_machine_open_live(&late, child, false), -ESRCH);
	assert_contains(selfmon_last_error(), "has exited");
	assert_null(late);
	assert_symbol(machine, ADDRESS(open_self), "open_self");
	assert_int_equal(selfmon_machine_refresh(machine), -ESRCH);
	assert_int_equal(map_at(machine, ADDRESS(open_self)).protection, PROT_READ | PROT_EXEC);
	selfmon_machine_close(machine);
}

static pid_t guarded;

static void forbid_reading(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}

static void open_guarded(void)
{
	struct selfmon_machine *machine;

	become_nobody();
	assert_int_equal(selfmon_machine_open_live(&machine, guarded, false), -EACCES);
	assert_contains(selfmon_last_error(), "CAP_SYS_PTRACE");
}

TEST(live_explains_a_forbidden_process)
{
	test_directory();
	guarded = child_start(forbid_reading);
	test_in_child(open_guarded);
	child_stop(guarded);
}

static void *resolve_often(void *machine)
{
	for (int i = 0; i < 300; i++) {
		struct selfmon_location location;
		struct selfmon_source frame;

		if (selfmon_machine_resolve(machine, ADDRESS(resolve_often), &location) ||
		    !location.symbol || strcmp(location.symbol, "resolve_often") != 0 ||
		    selfmon_machine_source(machine, &location, &frame, 1) < 0 ||
		    (i % 50 == 0 && selfmon_machine_refresh(machine)))
			return machine;
	}
	return NULL;
}

TEST(live_is_shared_by_threads)
{
	struct selfmon_machine *machine = open_self();
	pthread_t threads[4];
	void *failed;

	for (size_t i = 0; i < 4; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, resolve_often, machine), 0);
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(pthread_join(threads[i], &failed), 0);
		assert_null(failed);
	}
	selfmon_machine_close(machine);
}

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += fcntl(fd, F_GETFD) >= 0 ? 1 + 1000 * !fcntl(fd, F_GETFD) : 0;
	return count;
}

static int resolve_start(const struct selfmon_map *map, void *machine)
{
	if (map->protection & PROT_EXEC)
		resolved(machine, map->start);
	return 0;
}

TEST(live_descriptors_close_on_exec_and_with_the_machine)
{
	int before = count_descriptors();
	struct selfmon_machine *machine = open_self();

	assert_ok(selfmon_machine_for_each_map(machine, resolve_start, machine));
	assert_in_range(count_descriptors() - before, 3, 130);
	selfmon_machine_close(machine);
	assert_int_equal(count_descriptors(), before);
}

static void lose_descriptors(void)
{
	struct selfmon_machine *machine = open_self();
	struct plugin first, second;
	unsigned descriptors;
	int taken;

	plugin_load(&first, "alpha", "a.so");
	assert_symbol(machine, first.hidden, "hidden_alpha");
	taken = take_over_descriptors();
	/* The program may even open the very file that the machine had open. */
	assert_true(dup2(open("/proc/self/maps", O_RDONLY | O_CLOEXEC), machine->maps.number) >= 0);
	descriptors = open_descriptors();
	plugin_load(&second, "omega", "b.so");
	assert_ok(selfmon_machine_refresh(machine));
	assert_symbol(machine, second.hidden, "hidden_omega");
	assert_symbol(machine, first.hidden, "hidden_alpha");
	selfmon_machine_close(machine);
	assert_untouched(taken, descriptors);
}

TEST(live_goes_on_after_the_program_took_its_descriptors)
{
	test_directory();
	test_in_child(lose_descriptors);
}
