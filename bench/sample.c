/* SPDX-License-Identifier: MIT */
/* The pipeline's speed and memory, on records whose addresses lie all over the C library. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <selfmon/machine.h>

#include "bench/cpu_time.h"
#include "tests/sample/records.h"

enum {
	RECORDS = 1 << 16, /* which are played over and over */
	ROUNDS = 15,
	CALLERS = 4
};

struct shape {
	const char *title;
	unsigned addresses; /* that are distinct */
	unsigned depth;     /* of each stack, or 0 */
	unsigned keys;
};

static struct selfmon_map code;

/* What the benchmarks work on. */
static struct {
	const struct shape *shape;
	char *records;
	size_t size;
	struct selfmon_profile *profile;
} subject;

static void check(int error)
{
	if (error) {
		fprintf(stderr, "%s\n", selfmon_last_error());
		exit(1);
	}
}

static int find_code(const struct selfmon_map *map, void *unused __attribute__((unused)))
{
	if (map->protection & PROT_EXEC && strstr(map->path, "/libc."))
		code = *map;
	return 0;
}

static uint64_t address_number(uint64_t number)
{
	return code.start + 1 + number * 2654435761U % (code.end - code.start - 1);
}

/* As in a real program, stacks share their outer half, and the inner frames vary. */
static char *make_records(const struct shape *shape, size_t *size)
{
	char *records = NULL;
	FILE *out = open_memstream(&records, size);

	for (unsigned i = 0; out && i < RECORDS; i++) {
		uint64_t pick = (uint64_t)random() % shape->addresses;
		struct record record;

		record_sample(&record, PERF_RECORD_MISC_USER, (uint32_t)getpid(),
			      (uint32_t)getpid(), address_number(pick), 1);
		if (shape->depth) {
			record_word(&record, shape->depth + 1);
			record_word(&record, PERF_CONTEXT_USER);
			record_word(&record, address_number(pick));
		}
		for (unsigned frame = 1; frame < shape->depth; frame++)
			record_word(&record, address_number(frame * CALLERS +
							    (pick >> 2 * frame) % CALLERS));
		fwrite(&record, record.header.size, 1, out);
	}
	if (!out || fclose(out))
		exit(1);
	return records;
}

static struct selfmon_profile *open_profile(void)
{
	struct perf_event_attr attr = { .sample_period = 1, .sample_type = RECORD_SAMPLE_TYPE };
	struct selfmon_sample_opts opts = { .size = sizeof(opts), .keys = subject.shape->keys };
	struct selfmon_event event = { .name = "played" };
	struct selfmon_profile *profile;

	attr.sample_type |= subject.shape->depth ? PERF_SAMPLE_CALLCHAIN : 0;
	check(selfmon_profile_open(&profile, &event, &attr, &opts));
	return profile;
}

static void play(struct selfmon_profile *profile)
{
	for (const char *at = subject.records; at < subject.records + subject.size;) {
		const struct perf_event_header *record = (const void *)at;

		check(selfmon_profile_add(profile, record));
		at += record->size;
	}
}

SELFMON_BENCH(cold, b)
{
	struct selfmon_profile *fresh = NULL;

	SELFMON_LOOP(b) {
		selfmon_bench_pause(b);
		selfmon_profile_close(fresh);
		fresh = open_profile();
		selfmon_bench_resume(b);
		play(fresh);
	}
	selfmon_profile_close(fresh);
}

SELFMON_BENCH(warm, b)
{
	SELFMON_LOOP(b)
		play(subject.profile);
}

static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void measure(const struct shape *shape)
{
	size_t empty, first, later;
	double cold, warm;

	subject.shape = shape;
	subject.records = make_records(shape, &subject.size);
	empty = heap_bytes();
	subject.profile = open_profile();
	play(subject.profile);
	first = heap_bytes() - empty;
	for (int round = 0; round < ROUNDS; round++)
		play(subject.profile);
	later = heap_bytes() - empty;
	warm = RECORDS * 1e3 / cpu_ns("warm");
	selfmon_profile_close(subject.profile);
	cold = RECORDS * 1e3 / cpu_ns("cold");
	printf("%-38s %7.1f %7.1f %9zu %9zu\n", shape->title, cold, warm, first >> 10, later >> 10);
	free(subject.records);
}

int main(void)
{
	static const struct shape shapes[] = {
		{ "100 instructions", 100, 0, 0 },
		{ "10,000 instructions", 10000, 0, 0 },
		{ "50,000 instructions", 50000, 0, 0 },
		{ "10,000, by instruction and thread", 10000, 0,
		  SELFMON_KEY_INSTRUCTION | SELFMON_KEY_THREAD },
		{ "100 stacks of 16 frames", 100, 16, 0 },
		{ "1,000 stacks of 16 frames", 1000, 16, 0 },
	};
	struct selfmon_machine *machine;

	check(selfmon_machine_open_live(&machine, 0, false));
	check(selfmon_machine_for_each_map(machine, find_code, NULL));
	if (!code.end) {
		puts("skipped: the C library is not mapped");
		return 0;
	}
	printf("\nMillion samples resolved and added a second, and the heap in "
	       "KiB\n"
	       "after %d and %d samples\n%-38s %7s %7s %9s %9s\n",
	       RECORDS, RECORDS * (ROUNDS + 1), "", "cold", "warm", "heap", "later");
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
		measure(&shapes[i]);
	selfmon_machine_close(machine);
	return 0;
}
