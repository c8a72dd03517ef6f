/* SPDX-License-Identifier: MIT */
/* The names that mean the same on every machine. Finding one reads no file. */
#include <stdio.h>
#include <string.h>

#include "event/names.h"

struct generic {
	uint32_t type, config;
	const char *name, *alias, *description;
};

#define HW(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SW(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct generic generics[] = {
	{ HW(CPU_CYCLES), "cycles", "cpu-cycles", "Core clock cycles" },
	{ HW(INSTRUCTIONS), "instructions", "", "Instructions retired" },
	{ HW(CACHE_REFERENCES), "cache-references", "",
	  "Cache accesses; the CPU decides the level" },
	{ HW(CACHE_MISSES), "cache-misses", "", "Misses among cache-references" },
	{ HW(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches retired" },
	{ HW(BRANCH_MISSES), "branch-misses", "", "Mispredicted branches" },
	{ HW(BUS_CYCLES), "bus-cycles", "", "Bus clock cycles" },
	{ HW(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles with no instruction to issue" },
	{ HW(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles spent waiting for data or a unit" },
	{ HW(REF_CPU_CYCLES), "ref-cycles", "", "Cycles at a constant frequency" },
	{ SW(TASK_CLOCK), "task-clock", "", "Time on a CPU, by the scheduler's clock" },
	{ SW(CPU_CLOCK), "cpu-clock", "", "Time on a CPU, by that CPU's clock" },
	{ SW(PAGE_FAULTS), "page-faults", "faults", "Page faults" },
	{ SW(PAGE_FAULTS_MIN), "minor-faults", "", "Page faults served from memory" },
	{ SW(PAGE_FAULTS_MAJ), "major-faults", "", "Page faults that waited for storage" },
	{ SW(CONTEXT_SWITCHES), "context-switches", "cs", "Times that the thread left its CPU" },
	{ SW(CPU_MIGRATIONS), "cpu-migrations", "migrations", "Moves to another CPU" },
	{ SW(CGROUP_SWITCHES), "cgroup-switches", "", "Switches to a task of another cgroup" },
	{ SW(ALIGNMENT_FAULTS), "alignment-faults", "", "Unaligned accesses fixed by the kernel" },
	{ SW(EMULATION_FAULTS), "emulation-faults", "", "Instructions emulated by the kernel" },
	{ SW(DUMMY), "dummy", "", "Counts nothing" },
	{ SW(BPF_OUTPUT), "bpf-output", "", "Carries a BPF program's records; counts nothing" },
};

enum {
	SPELLINGS = 5,
	LOAD = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORE = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCH = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each table is in the order of the kernel's enum. */
static const char *const caches[][SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const unsigned cache_operations[SMI_LENGTH(caches)] = { LOAD | STORE | PREFETCH,
							       LOAD | PREFETCH,
							       LOAD | STORE | PREFETCH,
							       LOAD | STORE | PREFETCH,
							       LOAD,
							       LOAD,
							       LOAD | STORE | PREFETCH };
static const char *const operations[][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[][SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Moves past a word of the table and the hyphen after it. Returns its row, or -1. */
static int take_word(const char **text, const char *const table[][SPELLINGS], size_t rows)
{
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < SPELLINGS && table[row][i]; i++) {
			size_t length = strlen(table[row][i]);
			const char *end;

			if (strncasecmp(*text, table[row][i], length) != 0)
				continue;
			end = *text + length;
			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = *end ? end + 1 : end;
			return (int)row;
		}
	}
	return -1;
}

static bool find_cache(const char *name, struct perf_event_attr *attr)
{
	int cache = take_word(&name, caches, SMI_LENGTH(caches));
	int result = take_word(&name, results, SMI_LENGTH(results));
	int operation = take_word(&name, operations, SMI_LENGTH(operations));

	if (result < 0)
		result = take_word(&name, results, SMI_LENGTH(results));
	if (operation < 0)
		operation = PERF_COUNT_HW_CACHE_OP_READ;
	if (cache < 0 || *name || !(cache_operations[cache] & 1U << operation))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = (unsigned)(cache | operation << 8 | (result > 0) << 16);
	return true;
}

static bool cache_name(uint64_t config, char *name, size_t size)
{
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, misses = config >> 16;

	if (cache >= SMI_LENGTH(caches) || operation >= SMI_LENGTH(operations) || misses > 1 ||
	    !(cache_operations[cache] & 1U << operation))
		return false;
	snprintf(name, size, "%s-%s%s", caches[cache][0], operations[operation][!misses],
		 misses ? "-misses" : "");
	return true;
}

bool smi_generic_find(const char *name, struct perf_event_attr *attr)
{
	for (const struct generic *at = generics; *name && at < generics + SMI_LENGTH(generics);
	     at++) {
		if (!strcasecmp(name, at->name) || !strcasecmp(name, at->alias)) {
			attr->type = at->type;
			attr->config = at->config;
			return true;
		}
	}
	return find_cache(name, attr);
}

bool smi_raw_find(const char *name, struct perf_event_attr *attr)
{
	uint64_t config;

	if ((*name != 'r' && *name != 'R') || !smi_parse_number(name + 1, 16, &config))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = config;
	return true;
}

bool smi_generic_name(const struct perf_event_attr *attr, char *name, size_t size)
{
	uint64_t config =
		attr->type == PERF_TYPE_SOFTWARE ? attr->config : attr->config & PERF_HW_EVENT_MASK;

	for (const struct generic *at = generics; at < generics + SMI_LENGTH(generics); at++)
		if (at->type == attr->type && at->config == config)
			return snprintf(name, size, "%s", at->name) > 0;
	return attr->type == PERF_TYPE_HW_CACHE && cache_name(config, name, size);
}

static int for_each_of_type(uint32_t type, enum selfmon_event_source source,
			    selfmon_event_visitor *visit, void *context)
{
	int result = 0;

	for (const struct generic *at = generics; !result && at < generics + SMI_LENGTH(generics);
	     at++)
		if (at->type == type)
			result = visit(&(struct selfmon_event_name){ at->name, at->alias,
								     at->description, source },
				       context);
	return result;
}

static int for_each_cache(selfmon_event_visitor *visit, void *context)
{
	char name[64];
	const struct selfmon_event_name entry = { name, "", "", SELFMON_SOURCE_CACHE };
	int result = 0;

	for (uint64_t cache = 0; cache < SMI_LENGTH(caches); cache++)
		for (uint64_t operation = 0; operation < SMI_LENGTH(operations); operation++)
			for (uint64_t misses = 0; misses < 2 && !result; misses++)
				if (cache_name(cache | operation << 8 | misses << 16, name,
					       sizeof(name)))
					result = visit(&entry, context);
	return result;
}

int smi_generic_for_each(unsigned sources, selfmon_event_visitor *visit, void *context)
{
	int result = 0;

	if (sources & SELFMON_SOURCE_HARDWARE)
		result = for_each_of_type(PERF_TYPE_HARDWARE, SELFMON_SOURCE_HARDWARE, visit,
					  context);
	if (!result && sources & SELFMON_SOURCE_CACHE)
		result = for_each_cache(visit, context);
	if (!result && sources & SELFMON_SOURCE_SOFTWARE)
		result = for_each_of_type(PERF_TYPE_SOFTWARE, SELFMON_SOURCE_SOFTWARE, visit,
					  context);
	return result;
}
