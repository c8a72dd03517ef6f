/* SPDX-License-Identifier: MIT */
/* Event names, as written for `perf stat -e`, and the attributes that they stand for. */
#ifndef SELFMON_EVENT_H
#define SELFMON_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

#define SELFMON_MAX_EVENTS 64       /* in one list */
#define SELFMON_MAX_EVENT_TEXT 8192 /* bytes in one list */
#define SELFMON_MAX_EVENT_NAME 511  /* bytes in one event, with its terms and modifiers */
#define SELFMON_MAX_CORE_TYPES 4

/* In a result, elapsed time is an event like the others, in "ns" and with both modes. */
#define SELFMON_WALL_TIME "wall-time"

/* What an event counts, which decides how it can be read. */
enum selfmon_event_kind {
	SELFMON_EVENT_CORE,       /* takes a counter of the CPU's own PMU */
	SELFMON_EVENT_TOPDOWN,    /* Intel's slots and the fractions that need it as their leader */
	SELFMON_EVENT_CLOCK,      /* task-clock, cpu-clock */
	SELFMON_EVENT_SWITCHES,   /* context-switches */
	SELFMON_EVENT_MIGRATIONS, /* cpu-migrations */
	SELFMON_EVENT_FAULTS,     /* the software events that count faults */
	SELFMON_EVENT_TRACEPOINT, /* a tracepoint that adds 1 each time */
	SELFMON_EVENT_OTHER       /* anything else, the sched_stat tracepoints among it */
};

struct selfmon_event {
	const char *name; /* as written, without spaces around it; or its name= term */
	const char *unit; /* the unit of count * scale: "ns", sysfs's unit, or "" */
	double scale;
	enum selfmon_event_kind kind;
	unsigned modes;     /* mask of enum selfmon_mode */
	bool modes_written; /* a modifier chose the modes */
	bool guest_written; /* the modifier G or H chose whether a guest's work is counted */
	unsigned group;     /* 0, or the number from 1 of the {group} that holds it */
	/*
	 * There is one attribute for each kind of core that has the event, and their counts are to
	 * be added up. Only the fields that the name determines are set: size, type, config*,
	 * exclude_*, and the bits of modifiers and terms. The attributes are attrs->size bytes
	 * apart, which may not be your sizeof, so read them with selfmon_event_attr().
	 */
	unsigned attr_count;
	struct perf_event_attr *attrs;
	unsigned core_types[SELFMON_MAX_CORE_TYPES]; /* of each attribute; 0 on a uniform machine */
	enum selfmon_status status;                  /* why attr_count is 0, or SELFMON_EXACT */
	const char *reason;                          /* why attr_count is 0, as a sentence; or "" */
	const char *cause; /* the end of that sentence, which does not name the event */
	uint64_t reserved[4];
};

/*
 * Copies one of an event's attributes into yours, which has this size. That works even if your
 * kernel headers are not the library's. Fails with -E2BIG if your struct lacks a field that is set.
 */
SELFMON_API int selfmon_event_attr(const struct selfmon_event *event, unsigned index,
				   struct perf_event_attr *attr, size_t size);

enum selfmon_parse_flag {
	SELFMON_PARSE_KERNEL = 1, /* a name without a modifier includes the kernel */
	SELFMON_PARSE_KEEP = 2,   /* keep an event that cannot be encoded here, with no attribute */
	SELFMON_PARSE_SAMPLING = 4, /* a clock has the modes asked for, as its samples do */
	SELFMON_PARSE_WALL_TIME =
		8 /* accept wall-time and leave it out, as the caller measures it */
};

struct selfmon_event_list;

/*
 * Parses a comma-separated list. A name that is valid but cannot be encoded here (a tracepoint
 * while tracefs is unreadable, say) fails with -EACCES or -EOPNOTSUPP; a bad name with -EINVAL;
 * a list past the limits above with -E2BIG.
 */
SELFMON_API int selfmon_event_list_parse(struct selfmon_event_list **out, const char *text,
					 unsigned flags);
SELFMON_API size_t selfmon_event_list_size(const struct selfmon_event_list *list);
/* Returns the event at an index. It belongs to the list. */
SELFMON_API const struct selfmon_event *selfmon_event_list_at(const struct selfmon_event_list *list,
							      size_t index);
SELFMON_API void selfmon_event_list_free(struct selfmon_event_list *list);

enum selfmon_event_source {
	SELFMON_SOURCE_HARDWARE = 1,
	SELFMON_SOURCE_CACHE = 2,
	SELFMON_SOURCE_SOFTWARE = 4,
	SELFMON_SOURCE_SYSFS = 8,
	SELFMON_SOURCE_VENDOR = 16,
	SELFMON_SOURCE_TRACEPOINT = 32,
	SELFMON_SOURCE_ALL = 63
};

/* One name that the machine knows. The strings last until the visitor returns. */
struct selfmon_event_name {
	const char *name;
	const char *alias;       /* another spelling, or "" */
	const char *description; /* may be "" */
	enum selfmon_event_source source;
};

typedef int selfmon_event_visitor(const struct selfmon_event_name *name, void *context);

/*
 * Visits the names from a mask of sources, whether or not they can be counted here. A visitor
 * that returns non-zero ends the walk, and that value is returned.
 */
SELFMON_API int selfmon_event_for_each(unsigned sources, selfmon_event_visitor *visit,
				       void *context);

/*
 * Opens the perf event on the calling thread and closes it again. Returns 0 if that worked for any
 * kind of core, and otherwise as selfmon_event_explain() does.
 */
SELFMON_API int selfmon_event_probe(const struct selfmon_event *event);

/*
 * Finds out why perf_event_open gave this positive errno for the event, and makes that the last
 * error. Returns SELFMON_DENIED or SELFMON_UNSUPPORTED; or -error when a resource ran out.
 */
SELFMON_API int selfmon_event_explain(const struct selfmon_event *event, int error);

SELFMON_END_DECLS

#endif
