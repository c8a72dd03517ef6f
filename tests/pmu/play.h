/* SPDX-License-Identifier: MIT */
/*
 * A played PMU, and the kernel around it, for one thread.
 *
 * The program's syscall(), read(), ioctl() and close() are interposed, a memfd stands in for each
 * hardware event's page, and the counter instruction traps into a signal handler. So the shipped
 * machine code runs unchanged, as does libperf. Software events still go to the real kernel.
 * Nothing counts or moves unless the test says so.
 */
#ifndef TESTS_PMU_PLAY_H
#define TESTS_PMU_PLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <ucontext.h>

#include "base/perf.h"

enum {
	PLAY_CORE_TYPES = 2,
	PLAY_MAX_EVENTS = 80
};

/* Zero means the default. After a change to play.machine, play_switch() rewrites the pages. */
struct play_machine {
	unsigned counters;  /* how many events fit at once: 6 */
	unsigned width;     /* 48 */
	uint32_t index;     /* what the pages say, instead of the register that is in use */
	bool watchdog;      /* holds a counter, which the check of a new group overlooks */
	bool no_rdpmc;      /* cap_user_rdpmc is 0 */
	bool user_time;     /* cap_user_time */
	bool short_time;    /* cap_user_time_short */
	bool still_time;    /* the events' times grow by play_time() alone */
	bool dear_trap;     /* the counter instruction costs more than read(2), not less */
	bool forked;        /* a child process keeps every event that is closed */
	bool mediated;      /* refuses events that do not exclude guests */
	bool ibs;           /* refuses precise events that do */
	uint64_t excess_ns; /* is added to every running time */
	struct play_core {
		uint32_t type;      /* of its PMU in sysfs; set both for mixed cores */
		unsigned registers; /* those from this number on fault: all there can be */
		uint64_t lacks;     /* a mask of the generic events that it refuses */
	} cores[PLAY_CORE_TYPES];
};

struct play_event {
	struct perf_event_attr attr;
	struct play_event *leader;
	struct perf_event_mmap_page *page; /* NULL while the entry is free */
	ino_t inode;                       /* of its memfd */
	uint64_t id;
	unsigned core;
	bool enabled, failed, active;
	unsigned reg;   /* while it is active */
	uint64_t count; /* the truth */
	uint64_t wrap;  /* the count at which its register passes zero */
	uint64_t enabled_ns, running_ns;
};

extern struct play {
	struct play_machine machine;
	struct play_event events[PLAY_MAX_EVENTS]; /* each open takes the first free entry */
	unsigned core;                             /* the type that the thread is on */
	unsigned long traps, reads;                /* counter instructions, and read(2) calls */
	unsigned long faults;                      /* reads of a register that the core lacks */
	unsigned long strays;                      /* reads of one that has no event on it */
	unsigned long aborts;                      /* of rseq critical sections */
} play;

/* Returns NULL, or why a PMU cannot be played here. machine may be NULL. */
const char *play_start(const struct play_machine *machine);
/* Call it with all played events closed. */
void play_stop(void);

/* How many registers the architecture can have. */
unsigned play_registers(void);

/* Each event on the PMU counts amount * (1 + the low byte of its config). */
void play_work(uint64_t amount);
/* Lets time pass in an instant, as if the thread had been switched in at the end of it. */
void play_time(uint64_t ns);
/* The clock of the enabled and running times. */
uint64_t play_now(void);

/* A switch out and in, after which the events are on the registers from this one up. */
void play_switch(unsigned first_register);
/* The same on another type of core. */
void play_migrate(unsigned core);
/* One event moves alone, to the next free register. */
void play_move(struct play_event *event);
/* One event counts until its register is just past zero, with the interrupt still to come. */
void play_wrap(struct play_event *event);
/* The same with the interrupt, which reprograms it. */
void play_overflow(struct play_event *event);
/* x86 restarts a sampled event without reloading it, which leaves its offset 2^width too low. */
void play_restart(struct play_event *event);
/* Other users' pinned events take this many counters, and give back those they had. */
void play_take_counters(unsigned count);
/* The multiplexing tick: the next group has the first pick. */
void play_rotate(void);

/* What the kernel does to an rseq critical section when it preempts or signals the thread. */
void play_preempt(ucontext_t *context);

#endif
