/* SPDX-License-Identifier: MIT */
/*
 * Says in one sentence what accounts for a region's tail.
 *
 * A few very slow calls can dominate the tail's means, so causes are looked for twice: in a typical
 * call of the tail, and then in the means. A typical call has no more of an event than the tail's
 * mean, and no more than the histogram leaves for half of the tail's calls. A saved file keeps both
 * figures, so it gives the same sentence as the process did.
 */
#include <math.h>

#include "write/table.h"
#include "write/writer.h"

#define MARKEDLY 1.25    /* a figure below this multiple of the rest's is about the same */
#define SHARE (1.0 / 3)  /* the part of the extra time that a cause has to account for */
#define HALF 0.5         /* an extra count per call below this cannot be in most calls */
#define FAULT_NS 100000. /* the most time that one page fault is taken to cost */

/* The events that have a meaning here. OTHER is the one of all the others that rose most. */
enum role {
	WALL,
	CLOCK,
	SWITCHES,
	FAULTS,
	INSTRUCTIONS,
	CYCLES,
	OTHER,
	ROLES
};

static const struct {
	const char *name;
	enum role role;
	bool suggested;
} known[] = {
	{ SELFMON_WALL_TIME, WALL, false },
	{ "page-faults", FAULTS, true },
	{ "minor-faults", FAULTS, false },
	{ "task-clock", CLOCK, true },
	{ "context-switches", SWITCHES, false },
	{ "instructions", INSTRUCTIONS, true },
	{ "cycles", CYCLES, true },
	{ "cache-misses", OTHER, true },
};

/* In the order in which the sentence names them. */
enum cause {
	OFF_CPU,
	MORE_FAULTS,
	MORE_INSTRUCTIONS,
	LOWER_IPC,
	MORE_OTHER
};

#define DEFINITE (SMI_BIT(OFF_CPU) | SMI_BIT(MORE_FAULTS) | SMI_BIT(MORE_INSTRUCTIONS))

/* The figures are per role and per call. They are NaN, and so fail every test, if not counted. */
struct evidence {
	double mean[ROLES], typical[ROLES], rest[ROLES];
	const struct selfmon_result_event *other;
	bool has_ipc;   /* instructions and cycles cover the same modes */
	uint64_t tried; /* a mask over known[], of those that were counted or cannot be */
};

static bool rose(double value, double rest)
{
	return value - rest >= HALF && value >= MARKEDLY * rest;
}

static enum role role_of(struct evidence *evidence, const char *name, enum selfmon_status status)
{
	struct smi_spelling spelling = smi_spelling_of(smi_or_empty(name));

	for (size_t i = 0; i < SMI_LENGTH(known); i++) {
		if (!smi_spelling_is(&spelling, known[i].name))
			continue;
		evidence->tried |= status == SELFMON_NOT_COUNTED ? 0 : SMI_BIT(i);
		return known[i].role;
	}
	return OTHER;
}

static void add_event(struct evidence *evidence, const struct smi_writer *writer,
		      const struct smi_tail *tail, size_t index)
{
	const struct selfmon_result_event *event = &writer->result->events[index];
	const struct selfmon_result_measure *measure = &tail->region->measures[index];
	enum role role = role_of(evidence, event->name, measure->status);
	double middle = 100 - 50 * (double)tail->calls / (double)(tail->calls + tail->rest_calls);
	struct selfmon_tail means;
	double typical;

	if (!smi_tail_event(tail, index, &means))
		return;
	typical = fmin(means.mean, selfmon_measure_percentile(measure, middle));
	if (role == OTHER) {
		if (!rose(typical, means.rest) ||
		    typical * evidence->rest[OTHER] <= evidence->typical[OTHER] * means.rest)
			return;
		evidence->other = event;
	} else if (!isnan(evidence->mean[role])) {
		return;
	}
	evidence->mean[role] = means.mean;
	evidence->typical[role] = typical;
	evidence->rest[role] = means.rest;
}

static void gather(struct evidence *evidence, const struct smi_writer *writer,
		   const struct smi_tail *tail)
{
	*evidence = (struct evidence){ 0 };
	for (enum role role = 0; role < ROLES; role++)
		evidence->mean[role] = evidence->typical[role] = evidence->rest[role] = NAN;
	for (size_t i = 0; i < writer->result->event_count; i++)
		add_event(evidence, writer, tail, i);
	for (size_t i = 0; i < writer->metric_count; i++)
		evidence->has_ipc |= !strcmp(writer->metrics[i].metric->name, "ipc");
}

static double off_cpu(const double *call)
{
	return fmax(call[WALL] - call[CLOCK], 0);
}

static bool waited(const double *call, const double *rest)
{
	return !isnan(call[CLOCK]) &&
	       off_cpu(call) - off_cpu(rest) >= SHARE * (call[WALL] - rest[WALL]);
}

/* Returns a mask of what makes a call slower than those of the rest. */
static uint64_t causes_of(const struct evidence *evidence, const double *call)
{
	const double *rest = evidence->rest;
	double needed = SHARE * (call[WALL] - rest[WALL]), busy = fmin(rest[CLOCK], rest[WALL]);
	double work = call[INSTRUCTIONS] / rest[INSTRUCTIONS];
	uint64_t causes = 0;

	if (call[WALL] <= MARKEDLY * rest[WALL])
		return 0;
	if (waited(call, rest) || rose(call[SWITCHES], rest[SWITCHES]))
		causes |= SMI_BIT(OFF_CPU);
	if (rose(call[FAULTS], rest[FAULTS]) && FAULT_NS * (call[FAULTS] - rest[FAULTS]) >= needed)
		causes |= SMI_BIT(MORE_FAULTS);
	if (busy * (work - 1) >= needed)
		causes |= SMI_BIT(MORE_INSTRUCTIONS);
	if (evidence->has_ipc && busy * (call[CYCLES] / rest[CYCLES] - work) >= needed)
		causes |= SMI_BIT(LOWER_IPC);
	if (causes & DEFINITE)
		return causes;
	/* Faults that seemed too few for the time are still the best lead. */
	if (rose(call[FAULTS], rest[FAULTS]))
		return causes | SMI_BIT(MORE_FAULTS);
	return causes | (evidence->other ? SMI_BIT(MORE_OTHER) : 0);
}

/* Returns the causes that only a few calls have, if those add markedly to the tail's time. */
static uint64_t rare_causes(const struct evidence *evidence)
{
	const double *mean = evidence->mean;
	uint64_t causes = causes_of(evidence, mean) & ~SMI_BIT(MORE_OTHER);

	if (mean[WALL] <= MARKEDLY * evidence->typical[WALL])
		return 0;
	if (isnan(mean[CLOCK]) && mean[SWITCHES] > 2 * evidence->rest[SWITCHES])
		causes |= SMI_BIT(OFF_CPU);
	return causes;
}

static void put_pair(struct smi_text *text, const char *what, double mean, double rest,
		     const char *unit)
{
	smi_putf(text, " (%s%s, against %s)", smi_human(mean, unit).text, what,
		 smi_human(rest, unit).text);
}

static void put_figures(struct smi_text *text, const struct evidence *evidence, enum cause cause)
{
	const double *mean = evidence->mean, *rest = evidence->rest;
	enum role role = cause == MORE_FAULTS ? FAULTS : INSTRUCTIONS;

	if (cause == OFF_CPU && waited(evidence->typical, rest))
		put_pair(text, " a call", off_cpu(mean), off_cpu(rest), "ns");
	else if (cause == OFF_CPU)
		put_pair(text, " context switches a call", mean[SWITCHES], rest[SWITCHES], "");
	else if (cause == LOWER_IPC)
		put_pair(text, "", mean[INSTRUCTIONS] / mean[CYCLES],
			 rest[INSTRUCTIONS] / rest[CYCLES], "");
	else if (cause == MORE_OTHER)
		put_pair(text, " a call", mean[OTHER] * smi_event_scale(evidence->other),
			 rest[OTHER] * smi_event_scale(evidence->other), evidence->other->unit);
	else
		put_pair(text, " a call", mean[role], rest[role], "");
}

static void put_causes(struct smi_text *text, const struct evidence *evidence, uint64_t causes,
		       bool with_figures)
{
	static const char *const phrases[] = { "were off the CPU", "took page faults",
					       "ran more instructions", "had a lower IPC",
					       "had more " };
	const char *gap = "";

	SMI_FOR_EACH_BIT(cause, causes) {
		smi_putf(text, "%s%s%s", gap, phrases[cause],
			 cause == MORE_OTHER ? smi_or_empty(evidence->other->name) : "");
		if (with_figures)
			put_figures(text, evidence, (enum cause)cause);
		gap = " and ";
	}
}

static void put_advice(struct smi_text *text, const struct evidence *evidence)
{
	bool any = false;

	for (size_t i = 0; i < SMI_LENGTH(known); i++) {
		if (!known[i].suggested || (evidence->tried & SMI_BIT(i)))
			continue;
		smi_putf(text, "%s%s", any ? "," : "; try SELFMON_EVENTS=", known[i].name);
		any = true;
	}
	smi_put(text, any ? " next" : "");
}

static void put_findings(struct smi_text *text, const struct evidence *evidence)
{
	uint64_t common = causes_of(evidence, evidence->typical);
	uint64_t rare = rare_causes(evidence) & ~common;
	bool most_are_slow = evidence->typical[WALL] > MARKEDLY * evidence->rest[WALL];

	if (common)
		smi_put(text, "; most of them ");
	else if (most_are_slow)
		smi_putf(text, "; nothing that was counted accounts for %s",
			 rare ? "most of them" : "that");
	else
		smi_putf(text, "; most of them are hardly slower than the rest%s",
			 rare ? "" : ", and nothing that was counted accounts for the others");
	put_causes(text, evidence, common, true);
	smi_put(text, rare ? ", and a few " : "");
	put_causes(text, evidence, rare, false);
	if (!((most_are_slow ? common : rare) & DEFINITE))
		put_advice(text, evidence);
}

const char *smi_explain_tail(struct smi_writer *writer, const struct smi_tail *tail)
{
	struct smi_text *text = &writer->sentence;
	struct evidence evidence;

	gather(&evidence, writer, tail);
	smi_putf(text, "The slowest 1%% of calls took %s on average, against %s",
		 smi_human(evidence.mean[WALL], "ns").text,
		 smi_human(evidence.rest[WALL], "ns").text);
	if (evidence.mean[WALL] > MARKEDLY * evidence.rest[WALL])
		put_findings(text, &evidence);
	else
		smi_put(text, ", and so are hardly slower than the rest");
	smi_put_char(text, '.');
	return smi_text_take(text);
}
