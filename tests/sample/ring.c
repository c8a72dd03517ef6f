/* SPDX-License-Identifier: MIT */
/* A ring that the test fills in the kernel's place. */
#include <errno.h>

#include "replay.h"
#include "sample/ring.h"

enum {
	CAPACITY = 128
};

static struct {
	struct perf_event_mmap_page page;
	unsigned char data[CAPACITY];
} ring;
static uint64_t scratch[SMI_LONGEST_RECORD / sizeof(uint64_t)];

static struct selfmon_profile *begin_at(uint64_t position)
{
	struct selfmon_profile *profile = replay_open((struct selfmon_sample_opts){ 0 }, 0);

	replay_map(profile, PID, 0);
	ring.page.data_offset = sizeof(ring.page);
	ring.page.data_size = CAPACITY;
	ring.page.data_head = ring.page.data_tail = position;
	return profile;
}

static void produce(uint64_t period, uint16_t claimed_size)
{
	struct record record;

	record_sample(&record, PERF_RECORD_MISC_USER, PID, PID, ADDRESS(work_heavy), period);
	record.header.size = claimed_size;
	for (size_t i = 0; i < 32; i++)
		ring.data[ring.page.data_head++ % CAPACITY] = ((unsigned char *)&record)[i];
}

TEST(ring_wraps_at_every_offset_and_past_the_end_of_its_counter)
{
	for (uint64_t back = 0; back < 32; back += 8) {
		struct selfmon_profile *profile = begin_at(0 - (CAPACITY + back));
		struct selfmon_result *result;

		for (uint64_t period = 1; period <= 12; period++) {
			produce(period, 32);
			if (period % 4 == 0) /* when it is full to the last byte */
				assert_ok(smi_ring_drain(&ring.page, profile, scratch));
		}
		assert_int_equal(smi_ring_used(&ring.page), 0);
		result = replay_finish(profile);
		assert_int_equal(samples_of(result, "work_heavy"), 12);
		assert_int_equal(result->profile->weight, 78);
		selfmon_result_free(result);
	}
}

TEST(ring_with_an_impossible_size_fails_and_recovers)
{
	static const uint16_t sizes[] = { 0, 4, 33, 40, 65528 };
	struct selfmon_profile *profile = begin_at(0);
	struct selfmon_result *result;

	for (size_t i = 0; i < 5; i++) {
		produce(1, sizes[i]);
		assert_int_equal(smi_ring_drain(&ring.page, profile, scratch), -EBADMSG);
		produce(1, 32);
		assert_ok(smi_ring_drain(&ring.page, profile, scratch));
	}
	result = replay_finish(profile);
	assert_int_equal(result->profile->samples, 5);
	selfmon_result_free(result);
}
