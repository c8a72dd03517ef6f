/* SPDX-License-Identifier: MIT */
/* Interrupts a read at every instruction boundary, and judges what it returns. */
#ifndef TESTS_PMU_PLAYED_INJECT_H
#define TESTS_PMU_PLAYED_INJECT_H

#include <selfmon/status.h>

#include "tests/pmu/step.h"

enum {
	MAX_MEMBERS = 9
};

#define SOFTWARE_EVENTS "task-clock,context-switches,page-faults"

/* The argument of a reader, which fills either the values or the counts. */
struct reading {
	void *handle;
	size_t size; /* of the set */
	int result;
	uint64_t values[MAX_MEMBERS];
	struct selfmon_count counts[MAX_MEMBERS];
};

extern const struct inline_readers {
	step_function *evsel, *four;
} shipped, no_first_check, no_last_check, no_member_check;

/* Readers that call the library's own functions. */
step_function exported_evsel, exported_set, count_evsel, count_set;

/* no_member_check takes this member's lock to be what it was before the read. */
extern struct unchecked {
	size_t member;
	uint32_t lock;
} unchecked;

/* What can happen in the middle of a read. Those of one mask happen in this order. */
enum {
	SWITCH = 1 << 0,     /* out, and in on other registers */
	MIGRATE = 1 << 1,    /* to the other core type */
	MOVE = 1 << 2,       /* of one member, to another register */
	WRAP = 1 << 3,       /* of one member's register, with the interrupt still to come */
	OVERFLOW = 1 << 4,   /* of one member */
	TAKE_OFF = 1 << 5,   /* multiplexing out */
	PUT_BACK = 1 << 6,   /* and in again */
	RESET = 1 << 7,      /* as by another thread */
	DISABLE = 1 << 8,    /* likewise */
	SLEEP = 1 << 9,      /* a real one, with a real page fault, for the software events */
	READ_AGAIN = 1 << 10 /* in a signal handler */
};

struct experiment {
	step_function *reader;
	/* For a region's edge: these run before and after the reader, and are not interrupted. */
	step_function *open_call, *close_call;
	void *handle; /* of raw_events(), and then SOFTWARE_EVENTS if software is set */
	bool software;
	bool one_type;    /* the events are on the first core type alone */
	bool starts_span; /* the reader is a region's begin */
	bool counts;      /* the reader fills the counts */
	bool stale;       /* it is the first read after a switch */
	bool multiplexed; /* the set has been off the PMU before */
	bool everywhere;  /* even in the guest */
	unsigned first_register, width;
	unsigned injection, member;
};

struct outcome {
	unsigned long boundaries, reached, wrong;
	bool may_stray; /* from the traced path, so that not every boundary is reached */
	char first_wrong[200];
};

/* Runs one read for each boundary, and adds to the outcome. */
void inject_everywhere(const struct experiment *experiment, struct outcome *outcome);

/* Does that for one injection, with another register and width each time. */
void try_injection(struct experiment experiment, unsigned injection, struct outcome *outcome);

/* Does it for every injection that applies, and asserts that no read was wrong. */
void prove(struct experiment experiment);
#define PROVE(...) prove((struct experiment){ .reader = __VA_ARGS__ })

void assert_right(const struct outcome *outcome);

#endif
