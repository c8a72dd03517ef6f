/* SPDX-License-Identifier: MIT */
/* Tries what a counter needs, one thing at a time, to see which obstacles are really there. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "event/causes.h"
#include "event/names.h"

enum {
	LOOP_STEPS = 1000000,
	/* What a few threads with a handful of events each would take. */
	WANTED_EVENTS = 16
};

static int open_dummy(bool includes_kernel)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_DUMMY,
					      .disabled = 1,
					      .exclude_kernel = !includes_kernel };

	return smi_open_attribute(&attr, -1);
}

static bool is_denied(bool includes_kernel)
{
	int fd = open_dummy(includes_kernel);

	if (fd >= 0)
		close(fd);
	return fd == -EACCES || fd == -EPERM;
}

static bool check_permission(struct selfmon_finding *finding)
{
	if (smi_cause_blocked_call(finding))
		return true;
	if (is_denied(false))
		return smi_cause_denial(finding, false);
	return is_denied(true) && smi_cause_denial(finding, true);
}

static bool check_descriptors(struct selfmon_finding *finding)
{
	int fds[WANTED_EVENTS], count = 0, fd = 0;

	while (count < WANTED_EVENTS && (fd = open_dummy(false)) >= 0)
		fds[count++] = fd;
	while (count)
		close(fds[--count]);
	return smi_cause_descriptors(finding, -fd);
}

static bool check_locked_memory(struct selfmon_finding *finding)
{
	size_t size = (WANTED_EVENTS + 1) * (size_t)sysconf(_SC_PAGESIZE);
	int fd = open_dummy(false);
	void *pages;
	bool refused;

	if (fd < 0)
		return false;
	pages = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	refused = pages == MAP_FAILED && errno == EPERM;
	if (pages != MAP_FAILED)
		munmap(pages, size);
	close(fd);
	return refused && smi_cause_locked_memory(finding);
}

/* The test proves nothing if the thread is on another kind of core, or if no counter is free. */
static bool miscounts(struct selfmon_finding *finding, struct perf_event_attr attr)
{
	struct {
		uint64_t value, enabled, running;
	} before, after;
	bool complete;
	int fd;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = smi_open_attribute(&attr, -1);
	if (fd < 0)
		return false;
	complete = read(fd, &before, sizeof(before)) == sizeof(before);
	for (unsigned step = 0; step < LOOP_STEPS; step++)
		__asm__ volatile("" : "+r"(step));
	complete = complete && read(fd, &after, sizeof(after)) == sizeof(after);
	close(fd);
	return complete && after.running - before.running >= after.enabled - before.enabled &&
	       smi_cause_dead_pmu(finding, after.value - before.value, LOOP_STEPS);
}

/*
 * An emulator may offer only cycles. That is a missing event, which the open reports, and no broken
 * PMU.
 */
static bool check_pmu_counts(struct selfmon_finding *finding)
{
	struct selfmon_event_list *list;
	const struct selfmon_event *event;
	bool dead = false;

	if (selfmon_event_list_parse(&list, "instructions", 0))
		return false;
	event = selfmon_event_list_at(list, 0);
	for (unsigned i = 0; i < event->attr_count && !dead; i++)
		dead = miscounts(finding, event->attrs[i]);
	selfmon_event_list_free(list);
	return dead;
}

static bool check_watchdog(struct selfmon_finding *finding)
{
	return smi_core_type_count() && smi_nmi_watchdog_is_on() &&
	       smi_found(finding, SELFMON_OBSTACLE_NMI_WATCHDOG,
			 "run `sudo sysctl kernel.nmi_watchdog=0`",
			 "the NMI watchdog holds one hardware counter, so a group that needs them "
			 "all never runs");
}

static bool check_tracefs(struct selfmon_finding *finding)
{
	const char *events;
	long id;
	int error = smi_tracefs_find(&events);

	/* Its directories may be open to all while its files are not. */
	if (!error && smi_sysfs_read_long(&id, "%s/sched/sched_switch/id", events) == -EACCES)
		error = -EACCES;
	return error && !smi_is_shortage(error) && smi_cause_tracefs(finding, -error);
}

static const struct {
	const char *name;
	bool (*check)(struct selfmon_finding *finding);
} obstacles[SELFMON_OBSTACLE_COUNT] = {
	[SELFMON_OBSTACLE_NO_PERF] = { "no-perf", smi_cause_blocked_call },
	[SELFMON_OBSTACLE_SECCOMP] = { "seccomp", smi_cause_blocked_call },
	[SELFMON_OBSTACLE_PARANOID] = { "paranoid", check_permission },
	[SELFMON_OBSTACLE_SECURITY_MODULE] = { "security-module", check_permission },
	[SELFMON_OBSTACLE_DESCRIPTORS] = { "descriptors", check_descriptors },
	[SELFMON_OBSTACLE_LOCKED_MEMORY] = { "locked-memory", check_locked_memory },
	[SELFMON_OBSTACLE_NO_PMU] = { "no-pmu", smi_cause_no_pmu },
	[SELFMON_OBSTACLE_DEAD_PMU] = { "dead-pmu", check_pmu_counts },
	[SELFMON_OBSTACLE_USER_ACCESS] = { "user-access", smi_cause_user_access },
	[SELFMON_OBSTACLE_NMI_WATCHDOG] = { "nmi-watchdog", check_watchdog },
	[SELFMON_OBSTACLE_TRACEFS] = { "tracefs", check_tracefs },
};

const char *selfmon_obstacle_name(enum selfmon_obstacle obstacle)
{
	return (unsigned)obstacle < SELFMON_OBSTACLE_COUNT ? obstacles[obstacle].name : "unknown";
}

int selfmon_obstacle_check(enum selfmon_obstacle obstacle, struct selfmon_finding *finding)
{
	SMI_UNCANCELLED;
	struct selfmon_finding found = { 0 };

	if ((unsigned)obstacle >= SELFMON_OBSTACLE_COUNT)
		return smi_fail(EINVAL, "there is no obstacle number %d", (int)obstacle);
	if (!obstacles[obstacle].check(&found) || found.obstacle != obstacle)
		return 0;
	smi_set_error(0, "%s; %s", found.problem, found.fix);
	if (finding)
		*finding = found;
	return 1;
}
