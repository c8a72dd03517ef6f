/* SPDX-License-Identifier: MIT */
#include "tests/region/fixture.h"

static struct selfmon_result *latest;

void run_with_events(void (*body)(void), const char *events)
{
	struct selfmon_set *set = NULL;

	if (events && strcmp(events, "none") != 0 && selfmon_set_open(&set, events, NULL))
		skip_because(selfmon_last_error());
	selfmon_set_close(set);
	test_directory();
	unsetenv("SELFMON_EVENTS");
	if (events)
		setenv("SELFMON_EVENTS", events, 1);
	test_in_child(body);
}

const struct selfmon_result *snapshot(void)
{
	selfmon_result_free(latest);
	assert_ok(selfmon_regions_snapshot(&latest));
	return latest;
}

const struct selfmon_result_region *find_region(const char *path)
{
	size_t parent = SELFMON_NO_PARENT;

	for (size_t i = 0; i < latest->tree.count; i++) {
		const struct selfmon_result_region *region = &latest->tree.regions[i];
		size_t length = strcspn(path, "/");

		if (region->parent != parent || strlen(region->name) != length ||
		    strncmp(region->name, path, length) != 0)
			continue;
		if (!path[length])
			return region;
		path += length + 1;
		parent = i;
	}
	return NULL;
}

const struct selfmon_result_region *region_at(const char *path)
{
	if (!find_region(path))
		fail_msg("there is no region %s", path);
	return find_region(path);
}

const struct selfmon_result_measure *measure_of(const char *path, const char *event)
{
	int index = selfmon_result_find_event(latest, event);

	assert_true(index >= 0);
	return &region_at(path)->measures[index];
}

uint64_t dropped(const char *part_of_name)
{
	for (size_t i = 0; i < latest->dropped_count; i++)
		if (strstr(latest->dropped[i].name, part_of_name))
			return latest->dropped[i].count;
	return 0;
}

uint64_t bucket_total(const struct selfmon_result_measure *measure)
{
	uint64_t total = 0;

	for (size_t i = 0; i < measure->bucket_count; i++)
		total += measure->buckets[i].count;
	return total;
}

void take_faults(size_t count)
{
	static _Thread_local char *next;
	static _Thread_local size_t left;

	if (left < count) {
		left = count + 10000;
		next = map_fresh_pages(left);
	}
	touch_pages(next, count);
	next += count * (size_t)getpagesize();
	left -= count;
}

/* A new thread or a deeper stack may take a few faults of its own. */
void assert_faults(uint64_t counted, uint64_t made)
{
	assert_in_range(counted, made, SANITIZED ? 2 * made + 500 : made + 8);
}

void assert_calls(const char *path, uint64_t calls, uint64_t abandoned)
{
	assert_int_equal(region_at(path)->calls, calls);
	assert_int_equal(region_at(path)->abandoned_calls, abandoned);
	assert_int_equal(region_at(path)->open_calls, 0);
}
