/* SPDX-License-Identifier: MIT */
/* Properties of the record parser, over random layouts and contents. */
#include <stdlib.h>

#include "common.h"
#include "record_bounds.h"
#include "records.h"

static uint64_t random_word(void)
{
	static uint64_t state = 0x2545f4914f6cdd1d;

	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

static const void *add_random_words(struct record *record, size_t count)
{
	const void *start = (const char *)record + record->header.size;

	while (count--)
		record_word(record, random_word());
	return start;
}

static uint64_t add_if(struct record *record, uint64_t wanted)
{
	return wanted ? *(const uint64_t *)add_random_words(record, 1) : 0;
}

static struct perf_event_attr random_attr(void)
{
	uint64_t known = ((PERF_SAMPLE_STACK_USER << 1) - 1) | PERF_SAMPLE_IDENTIFIER;

	return (struct perf_event_attr){
		.sample_type = random_word() & known & ~(uint64_t)PERF_SAMPLE_BRANCH_STACK,
		.read_format = random_word() % (PERF_FORMAT_LOST << 1),
		.sample_regs_user = random_word() >> 31,
		.sample_period = 77,
		.sample_id_all = 1,
	};
}

static void add_counts(struct record *record, uint64_t format)
{
	uint64_t events = format & PERF_FORMAT_GROUP ? random_word() % 4 : 1;

	if (format & PERF_FORMAT_GROUP)
		record_word(record, events);
	add_if(record, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	add_if(record, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	while (events--) {
		add_if(record, 1);
		add_if(record, format & PERF_FORMAT_ID);
		add_if(record, format & PERF_FORMAT_LOST);
	}
}

static void add_user_state(struct record *record, const struct perf_event_attr *attr,
			   struct smi_sample *sample)
{
	size_t words = random_word() % 5;

	if (attr->sample_type & PERF_SAMPLE_RAW) {
		record_pair(record, (uint32_t)(4 + 8 * words), 0);
		add_random_words(record, words);
	}
	record_word(record, sample->abi = random_word() % 3);
	if (sample->abi)
		sample->registers = add_random_words(
			record, (size_t)__builtin_popcountll(attr->sample_regs_user));
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	words = random_word() % 20;
	record_word(record, 8 * words);
	if (words) {
		sample->stack = add_random_words(record, words);
		record_word(record, sample->stack_size = random_word() % (8 * words + 1));
	}
}

/* Returns the sample's time. */
static uint64_t make_sample(struct record *record, const struct perf_event_attr *attr,
			    struct smi_record *truth)
{
	struct smi_sample *sample = &truth->sample;
	uint64_t type = attr->sample_type, time;

	memset(truth, 0, sizeof(*truth));
	truth->mode = (enum selfmon_cpu_mode)(random_word() % 6);
	record_begin(record, PERF_RECORD_SAMPLE, truth->mode | PERF_RECORD_MISC_EXACT_IP);
	add_if(record, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = add_if(record, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		truth->pid = (uint32_t)random_word();
		truth->tid = (uint32_t)random_word();
		record_pair(record, truth->pid, truth->tid);
	}
	time = add_if(record, type & PERF_SAMPLE_TIME);
	sample->data_address = add_if(record, type & PERF_SAMPLE_ADDR);
	add_if(record, type & PERF_SAMPLE_ID);
	add_if(record, type & PERF_SAMPLE_STREAM_ID);
	add_if(record, type & PERF_SAMPLE_CPU);
	sample->period = type & PERF_SAMPLE_PERIOD ? add_if(record, 1) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		add_counts(record, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		record_word(record, sample->chain_length = random_word() % 30);
		sample->chain = add_random_words(record, sample->chain_length);
	}
	if (type & PERF_SAMPLE_REGS_USER)
		add_user_state(record, attr, sample);
	return time;
}

/* Parses a copy of exactly the record's size, so that a sanitizer sees any read past it. */
static bool parse_copy(const struct record *record, const struct perf_event_attr *attr)
{
	size_t size = record->header.size < 8 ? 8 : record->header.size;
	struct perf_event_header *copy = malloc(size);
	struct smi_record parsed;
	bool accepted;

	memcpy(copy, record, size);
	smi_record_time(attr, copy);
	accepted = smi_record_parse(&parsed, attr, copy);
	assert_true(!accepted || stays_inside(&parsed, attr, copy));
	free(copy);
	return accepted;
}

TEST(record_of_any_layout_parses_to_what_was_written)
{
	for (int round = 0; round < (in_guest(NULL) ? 2000 : 50000); round++) {
		struct perf_event_attr attr = random_attr();
		struct smi_record truth, parsed;
		struct record record;
		uint64_t time = make_sample(&record, &attr, &truth);

		assert_true(smi_record_parse(&parsed, &attr, &record.header));
		assert_int_equal(smi_record_time(&attr, &record.header), time);
		assert_int_equal(parsed.mode, truth.mode);
		assert_int_equal(parsed.pid, truth.pid);
		assert_int_equal(parsed.tid, truth.tid);
		assert_memory_equal(&parsed.sample, &truth.sample, sizeof(truth.sample));
	}
}

TEST(record_cut_anywhere_is_refused)
{
	for (int round = 0; round < (in_guest(NULL) ? 50 : 1000); round++) {
		struct perf_event_attr attr = random_attr();
		struct smi_record truth;
		struct record record;

		make_sample(&record, &attr, &truth);
		while (record.header.size--)
			assert_false(parse_copy(&record, &attr));
	}
}

TEST(record_with_any_word_changed_stays_in_bounds)
{
	static const uint32_t types[] = {
		PERF_RECORD_SAMPLE, PERF_RECORD_SAMPLE, PERF_RECORD_MMAP2,
		PERF_RECORD_COMM,   PERF_RECORD_FORK,   PERF_RECORD_LOST
	};
	int rounds = in_guest(NULL) ? 2000 : 100000, accepted = 0;

	for (int round = 0; round < rounds; round++) {
		struct perf_event_attr attr = random_attr();
		struct smi_record truth;
		struct record record;

		make_sample(&record, &attr, &truth);
		record.header.type = types[random_word() % 6];
		record.header.misc ^= random_word() & (PERF_RECORD_MISC_MMAP_BUILD_ID | 2);
		record.words[random_word() % (record.header.size / 8)] =
			random_word() >> random_word() % 64;
		accepted += parse_copy(&record, &attr);
	}
	assert_in_range(accepted, rounds / 10, rounds - rounds / 10);
}

TEST(record_that_is_no_sample_has_its_time_at_the_end)
{
	for (int round = 0; round < 500; round++) {
		struct perf_event_attr attr = random_attr();
		struct record record;
		uint64_t time;

		record_begin(&record, PERF_RECORD_COMM, 0);
		add_random_words(&record, random_word() % 9);
		add_if(&record, attr.sample_type & PERF_SAMPLE_TID);
		time = add_if(&record, attr.sample_type & PERF_SAMPLE_TIME);
		add_if(&record, attr.sample_type & PERF_SAMPLE_ID);
		add_if(&record, attr.sample_type & PERF_SAMPLE_STREAM_ID);
		add_if(&record, attr.sample_type & PERF_SAMPLE_CPU);
		add_if(&record, attr.sample_type & PERF_SAMPLE_IDENTIFIER);
		assert_int_equal(smi_record_time(&attr, &record.header), time);
	}
}
