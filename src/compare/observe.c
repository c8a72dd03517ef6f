/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <math.h>

#include "compare/observe.h"
#include "result/result.h"

#define MAX_RIVALS 3    /* the most programs assumed to compete for the CPU */
#define MAX_WAIT_NS 2e7 /* the longest wait for a CPU: a few time slices */
#define FEW_CALLS 5
#define HICCUP_NS 2e5      /* what interrupts and a cold start may add to a run */
#define BUCKET_ERROR 0.016 /* half the width of a bucket */
/* The interval of p99 reaches this many percentiles, over the root of the calls, to each side. */
#define P99_REACH 20

const char *const smi_figure_names[SMI_FIGURES] = { "", "calls", "total", "mean", "p99" };

int smi_quantity_find(struct smi_quantity *quantity, const struct selfmon_result *run,
		      const char *name)
{
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];
	size_t count = selfmon_metric_find(run, uses);

	*quantity =
		(struct smi_quantity){ .run = run, .event = selfmon_result_find_event(run, name) };
	for (size_t i = 0; quantity->event < 0 && i < count; i++)
		if (!strcmp(uses[i].metric->name, name))
			quantity->use = uses[i];
	for (enum smi_figure figure = SMI_CALLS; quantity->event < 0 && figure < SMI_FIGURES;
	     figure++) {
		if (!strcmp(smi_figure_names[figure], name)) {
			quantity->figure = figure;
			quantity->event = selfmon_result_find_event(run, SELFMON_WALL_TIME);
		}
	}
	return quantity->event >= 0 || quantity->use.metric ? 0 : -ENOENT;
}

const char *smi_quantity_unit(const struct smi_quantity *quantity)
{
	if (quantity->figure == SMI_CALLS)
		return "";
	return smi_or_empty(quantity->use.metric ? quantity->use.metric->unit
						 : quantity->run->events[quantity->event].unit);
}

static const char *event_difference(const struct selfmon_result_event *a,
				    const struct selfmon_result_event *b)
{
	if (strcmp(smi_event_source(a), smi_event_source(b)) != 0 ||
	    !strcmp(smi_event_source(a), SMI_FROM_SEVERAL))
		return "counted by different sources";
	if (a->modes != b->modes || !smi_same_text(a->unit, b->unit))
		return "counted in other modes or units";
	return !smi_same_text(a->cores, b->cores) ? "counted on other kinds of core" : NULL;
}

const char *smi_quantity_difference(const struct smi_quantity *a, const struct smi_quantity *b)
{
	const struct selfmon_result_event *as = a->run->events, *bs = b->run->events;
	const char *difference;

	if (a->use.metric != b->use.metric)
		return "it means something else on the other CPU";
	if (!a->use.metric)
		return event_difference(&as[a->event], &bs[b->event]);
	difference = event_difference(&as[a->use.numerator], &bs[b->use.numerator]);
	return difference ? difference
			  : event_difference(&as[a->use.denominator], &bs[b->use.denominator]);
}

/* These count what the program does. All others depend on the machine's state too. */
static bool is_steady(const struct selfmon_result_event *event)
{
	const char *name = smi_or_empty(event->name);
	struct smi_spelling spelling = smi_spelling_of(name);

	/*
	 * A vendor's name has a unit mask after the event, and a tracepoint a name after its
	 * system.
	 */
	spelling.length = smi_least(spelling.length, strcspn(spelling.name, ":."));
	if (smi_spelling_is(&spelling, "instructions") || smi_spelling_is(&spelling, "branches"))
		return !(event->modes & SELFMON_MODE_KERNEL); /* where interrupts are counted too */
	return smi_spelling_is(&spelling, "page-faults") ||
	       smi_spelling_is(&spelling, "minor-faults") || smi_spelling_is(&spelling, "syscalls");
}

static struct smi_observation exactly(double value, const char *remark)
{
	return (struct smi_observation){ value, .remark = remark, .low = value, .high = value };
}

static struct smi_observation nothing(const char *why)
{
	return exactly(NAN, why);
}

static struct smi_observation of_benchmark(const struct selfmon_result_benchmark *benchmark,
					   const struct selfmon_result_event *event, size_t index,
					   double noise)
{
	const struct selfmon_result_series *series;
	struct smi_observation seen;
	double subtracted;

	if (benchmark->error || !benchmark->series)
		return nothing(benchmark->skipped ? "skipped" : "failed");
	series = &benchmark->series[index];
	if (!smi_has_value(series->status))
		return nothing(selfmon_status_name(series->status));
	seen = (struct smi_observation){ series->median, .low = fmin(series->low, series->median),
					 .high = fmax(series->high, series->median) };
	if (series->status != SELFMON_EXACT)
		seen.remark = selfmon_status_name(series->status);
	/* A simulation warns only of threads, whose turns vary. */
	if (series->status == SELFMON_SIMULATED && benchmark->warning)
		seen.remark = "simulated, with threads";
	if (benchmark->optimized_away)
		seen.remark = "optimised away";
	if (series->status == SELFMON_SIMULATED ? !benchmark->warning : is_steady(event))
		return seen;
	/* The overhead that was subtracted drifts too, and may be most of what was measured. */
	subtracted = fmax(series->subtracted, 0);
	seen.drift = noise * (seen.value + subtracted);
	seen.resolution = subtracted / 2;
	seen.pace = fmax(benchmark->pace_ns, 0);
	return seen;
}

/* Takes the calls for a sample of those that the region might have had. */
static void add_error(struct smi_observation *seen, const struct selfmon_result_measure *measure,
		      double calls)
{
	double count = 0, mean = 0, squares = 0;

	for (size_t i = 0; i < measure->bucket_count; i++) {
		double weight = (double)measure->buckets[i].count;
		double deviation =
			(double)smi_bucket_middle(measure, measure->buckets[i].index) - mean;

		if (weight == 0)
			continue;
		count += weight;
		mean += deviation * weight / count;
		squares += deviation * deviation * weight * (1 - weight / count);
	}
	seen->freedom = count - 1;
	seen->error = count > 1 ? calls * sqrt(squares / (count - 1) / count) : 0;
}

/*
 * A region drifts more than a benchmark, as it is not pinned, warmed up or repeated. With few calls
 * it drifts still more.
 */
static double drift_of(double raw, double calls, double noise)
{
	return noise * (2 + 10 / sqrt(calls)) * raw;
}

static struct smi_observation total_of(const struct selfmon_result_region *region,
				       const struct selfmon_result_event *event, size_t index,
				       double noise)
{
	const struct selfmon_result_measure *measure = &region->measures[index];
	struct smi_observation seen = exactly(selfmon_measure_net(measure), NULL);
	double calls = (double)region->calls;

	if (!region->calls)
		return nothing("no call ended");
	if (measure->status != SELFMON_EXACT)
		seen.remark = selfmon_status_name(measure->status);
	seen.resolution = measure->noise;
	if (is_steady(event) && !seen.remark) {
		/* The addresses of the stack and heap vary, which can add or save a page or two. */
		seen.drift = 2;
		return seen;
	}
	add_error(&seen, measure, calls);
	seen.drift = drift_of(selfmon_measure_total(measure), calls, noise) +
		     (smi_same_text(event->unit, "ns") ? HICCUP_NS : 5 * sqrt(seen.value + 1));
	return seen;
}

static struct smi_observation p99_of(const struct selfmon_result_region *region, size_t wall,
				     double noise)
{
	const struct selfmon_result_measure *measure = &region->measures[wall];
	double measured = (double)smi_measured_calls(region), reach = P99_REACH / sqrt(measured);
	struct smi_observation seen = exactly(selfmon_measure_percentile(measure, 99), NULL);

	seen.low = selfmon_measure_percentile(measure, 99 - fmax(reach, 200 / measured));
	seen.high = selfmon_measure_percentile(measure, 99 + reach);
	seen.drift = drift_of(seen.value, measured / 100 + 1, noise);
	seen.resolution = BUCKET_ERROR * seen.value;
	return seen;
}

/*
 * Time off the CPU belongs to the region if it slept, and is noise if it was preempted. One run
 * cannot tell the two apart, but preemption is bounded by the time on the CPU.
 */
static void add_waiting(struct smi_observation *wall, const struct selfmon_result *run,
			const struct selfmon_result_region *region)
{
	int clock = selfmon_result_find_event(run, SMI_CPU_TIME_EVENT);
	double cpu = clock < 0 ? NAN : selfmon_measure_net(&region->measures[clock]);

	if (!(wall->value > cpu))
		return;
	wall->waiting = wall->value - cpu;
	/* The speed of the CPU, which is half of the drift, does not change a sleep. */
	wall->drift -= (wall->drift - HICCUP_NS) / 2 * wall->waiting / wall->value;
	wall->preemptible = MAX_RIVALS * cpu + (region->calls < FEW_CALLS ? MAX_WAIT_NS : 0);
	if (!wall->remark && wall->waiting > 0.1 * cpu + wall->resolution)
		wall->remark = "partly off the CPU";
}

double smi_subject_amount(const struct smi_subject *subject, enum smi_basis basis)
{
	const struct selfmon_result_benchmark *benchmark = subject->benchmark;

	if (basis == SMI_PER_ITEM)
		return benchmark ? benchmark->items : (double)subject->region->items;
	if (basis == SMI_PER_BYTE)
		return benchmark ? benchmark->bytes : 0;
	return basis == SMI_PER_CALL && !benchmark ? (double)subject->region->calls : 1;
}

static struct smi_observation of_event(const struct selfmon_result *run, size_t index,
				       const struct smi_subject *subject, enum smi_basis basis,
				       double noise)
{
	const struct selfmon_result_event *event = &run->events[index];
	struct smi_observation seen =
		subject->benchmark ? of_benchmark(subject->benchmark, event, index, noise)
				   : total_of(subject->region, event, index, noise);
	double *figures[] = { &seen.value, &seen.resolution, &seen.low,     &seen.high,
			      &seen.error, &seen.drift,      &seen.waiting, &seen.preemptible };

	if (subject->region && smi_same_text(event->name, SELFMON_WALL_TIME))
		add_waiting(&seen, run, subject->region);
	for (size_t i = 0; i < SMI_LENGTH(figures); i++)
		*figures[i] =
			*figures[i] * smi_event_scale(event) / smi_subject_amount(subject, basis);
	return seen;
}

static struct smi_observation of_metric(const struct smi_quantity *quantity,
					const struct smi_subject *subject, double noise)
{
	const struct selfmon_metric *metric = quantity->use.metric;
	struct smi_observation above =
		of_event(quantity->run, quantity->use.numerator, subject, SMI_PER_RUN, noise);
	struct smi_observation below =
		of_event(quantity->run, quantity->use.denominator, subject, SMI_PER_RUN, noise);
	struct smi_observation seen = nothing(above.remark ? above.remark : below.remark);

	if (!(below.low > below.resolution))
		return seen;
	seen.value = selfmon_metric_value(metric, above.value, below.value);
	seen.low = selfmon_metric_value(metric, above.low, below.high);
	seen.high = selfmon_metric_value(metric, above.high, below.low);
	seen.error = hypot(metric->factor * above.error, seen.value * below.error) / below.value;
	seen.freedom = fmax(above.freedom, below.freedom);
	seen.drift = (metric->factor * above.drift + seen.value * below.drift) / below.value;
	seen.resolution =
		(metric->factor * above.resolution + seen.value * below.resolution) / below.value;
	return seen;
}

struct smi_observation smi_observe(const struct smi_quantity *quantity,
				   const struct smi_subject *subject, enum smi_basis basis,
				   double noise)
{
	if (quantity->use.metric)
		return of_metric(quantity, subject, noise);
	if (quantity->figure && !subject->region)
		return nothing("only regions have it");
	if (quantity->figure == SMI_CALLS)
		return exactly((double)subject->region->calls, NULL);
	if (quantity->figure == SMI_P99)
		return p99_of(subject->region, (size_t)quantity->event, noise);
	return of_event(quantity->run, (size_t)quantity->event, subject, basis, noise);
}
