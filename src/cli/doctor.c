/* SPDX-License-Identifier: MIT */
/*
 * selfmon doctor: what can be counted here, by which path and at what cost, and what is in the way.
 */
#include <stdio.h>
#include <string.h>

#include <selfmon/bench_run.h>
#include <selfmon/selfmon.h>

#include "base/error.h"
#include "cli/cli.h"
#include "cli/timing.h"
#include "counter/counter.h"
#include "harness/harness.h"

/* One event for each way of reading. */
static const char *const events[] = {
	"cycles",         "instructions", "task-clock",        "context-switches",
	"cpu-migrations", "page-faults",  "sched:sched_switch"
};

struct examination {
	json_t *counters, *obstacles;
	uint64_t found;     /* a mask of the obstacles */
	uint64_t explained; /* a mask of the events whose trouble one of them explains */
	bool any_counts, trap_seen, from_scheduler;
};

/* Gives null if the counter cannot be read. A set of one event is read as an evsel is. */
static json_t *time_reads(struct selfmon_set *set)
{
	double ns = cli_time(cli_read_evsel, set);

	return ns < 0 ? json_null() : json_real(ns);
}

static json_t *time_system_call(const char *event)
{
	const struct selfmon_opts opts = { .size = sizeof(opts), .syscall_only = true };
	struct selfmon_set *set;
	json_t *cost;

	if (selfmon_set_open(&set, event, &opts))
		return json_null();
	cost = time_reads(set);
	selfmon_set_close(set);
	return cost;
}

static void add_obstacle(struct examination *exam, const char *name, const char *problem,
			 const char *fix)
{
	json_array_append_new(exam->obstacles, json_pack("{ss ss ss}", "name", name, "problem",
							 problem, "fix", fix));
}

static void note_trap(struct examination *exam, size_t index, const struct selfmon_info *info)
{
	if (info->kind != SELFMON_EVENT_CORE || !smi_register_is_trapped())
		return;
	exam->explained |= SMI_BIT(index);
	if (!exam->trap_seen)
		add_obstacle(
			exam, "trapped-read", "the hypervisor traps the counter instruction",
			"run on bare metal, or pass the PMU through: on a recent KVM host, `sudo "
			"modprobe kvm_intel enable_mediated_pmu=1` (or kvm_amd)");
	exam->trap_seen = true;
}

/* Returns whether it counts. */
static bool examine_event(struct examination *exam, size_t index)
{
	const char *event = events[index];
	const struct selfmon_opts opts = { .size = sizeof(opts), .keep_failed = true };
	struct selfmon_set *set = NULL;
	struct selfmon_info info;
	json_t *row = json_pack("{ss}", "event", event), *details;
	bool counts = false;

	if (selfmon_set_open(&set, event, &opts) || selfmon_set_info(set, 0, &info)) {
		details = json_pack("{ss ss ss}", "status", "error", "path", "none", "reason",
				    selfmon_last_error());
	} else {
		counts = info.path != SELFMON_PATH_NONE;
		note_trap(exam, index, &info);
		exam->from_scheduler |= !strcmp(info.source, SELFMON_FROM_SCHEDULER);
		details = json_pack("{ss ss ss ss ss}", "status", selfmon_status_name(info.status),
				    "path", selfmon_path_name(info.path), "modes",
				    selfmon_modes_name(info.modes), "source", info.source, "reason",
				    info.reason);
	}
	json_object_update_new(row, details);
	json_object_set_new(row, "read_ns", counts ? time_reads(set) : json_null());
	selfmon_set_close(set);
	json_object_set_new(row, "syscall_ns", counts ? time_system_call(event) : json_null());
	json_array_append_new(exam->counters, row);
	exam->any_counts |= counts;
	return counts;
}

/* Returns the enum selfmon_obstacle that keeps an event from being counted, or -1. */
static int obstacle_to(const char *event)
{
	struct selfmon_event_list *list;
	int failed = selfmon_event_list_parse(&list, event, 0) ||
		     selfmon_event_probe(selfmon_event_list_at(list, 0));

	selfmon_event_list_free(list);
	return failed ? smi_last_obstacle() : -1;
}

static void examine(struct examination *exam)
{
	struct selfmon_finding finding;

	smi_survive_filter();
	for (enum selfmon_obstacle obstacle = 0; obstacle < SELFMON_OBSTACLE_COUNT; obstacle++) {
		if (selfmon_obstacle_check(obstacle, &finding) <= 0)
			continue;
		add_obstacle(exam, selfmon_obstacle_name(obstacle), finding.problem, finding.fix);
		exam->found |= SMI_BIT(obstacle);
	}
	for (size_t i = 0; i < SMI_LENGTH(events); i++) {
		int obstacle = examine_event(exam, i) ? -1 : obstacle_to(events[i]);

		if (obstacle >= 0 && exam->found & SMI_BIT(obstacle))
			exam->explained |= SMI_BIT(i);
	}
}

static void describe_machine(json_t *report)
{
	json_t *machine = json_object(), *notes = json_array();
	struct selfmon_result *result = NULL;

	if (selfmon_result_new(&result) || selfmon_bench_describe_machine(result))
		json_array_append_new(notes, json_string(selfmon_last_error()));
	for (size_t i = 0; result && i < result->fact_count; i++)
		json_object_set_new(machine, result->facts[i].name,
				    json_string(result->facts[i].value));
	for (size_t i = 0; result && i < result->note_count; i++)
		json_array_append_new(notes, json_string(result->notes[i]));
	selfmon_result_free(result);
	json_object_set_new(report, "machine", machine);
	json_object_set_new(report, "notes", notes);
}

static void print_counters(const struct examination *exam)
{
	static const char *const texts[] = { "status", "modes", "source", "path" };
	static const char *const costs[][2] = { { "ns/read", "read_ns" },
						{ "syscall", "syscall_ns" } };
	struct smi_table table = { 0 };
	const json_t *row;
	size_t index;

	smi_table_column(&table, "Counters", SMI_NAME_COLUMN);
	for (size_t i = 0; i < SMI_LENGTH(texts); i++)
		smi_table_column(&table, texts[i], SMI_COLUMN_LEFT);
	for (size_t i = 0; i < SMI_LENGTH(costs); i++)
		smi_table_column(&table, costs[i][0], 0);
	json_array_foreach(exam->counters, index, row) {
		bool counts = json_is_number(json_object_get(row, "read_ns"));

		smi_table_cell(&table, "  %s", cli_text(row, "event"));
		for (size_t i = 0; i < SMI_LENGTH(texts); i++)
			smi_table_cell(&table, "%s", counts || !i ? cli_text(row, texts[i]) : "-");
		for (size_t i = 0; i < SMI_LENGTH(costs); i++) {
			const json_t *cost = json_object_get(row, costs[i][1]);

			smi_table_cell(&table, json_is_number(cost) ? "%.1f" : "-",
				       json_number_value(cost));
		}
	}
	putchar('\n');
	smi_table_show(&table);
	json_array_foreach(exam->counters, index, row)
		if (*cli_text(row, "reason") && !(exam->explained & SMI_BIT(index)))
			printf("  %s: %s\n", cli_text(row, "event"), cli_text(row, "reason"));
}

static void print_report(const struct examination *exam, const json_t *report)
{
	const json_t *notes = json_object_get(report, "notes");
	const char *name;
	json_t *item;
	size_t index;

	puts("Machine");
	json_object_foreach(json_object_get(report, "machine"), name, item)
		printf("  %-20s %s\n", name, json_string_value(item));
	if (json_array_size(exam->counters))
		print_counters(exam);
	if (exam->from_scheduler)
		puts("\nWhat comes from the scheduler works with no set-up. Removing the obstacles "
		     "below\nadds the events that are not counted, and faults without a system "
		     "call.");
	puts(json_array_size(exam->obstacles) ? "\nIn the way" : "\nNothing is in the way.");
	json_array_foreach(exam->obstacles, index, item)
		printf("  %s: %s\n    fix: %s\n", cli_text(item, "name"), cli_text(item, "problem"),
		       cli_text(item, "fix"));
	if (json_array_size(notes))
		puts("\nFor steady timings");
	json_array_foreach(notes, index, item)
		printf("  %s\n", json_string_value(item));
}

static int run_doctor(int argc, char **argv)
{
	static const struct argp argp = {
		.children = cli_json_option,
		.doc = "Show what can be counted here, by which path and at what cost; and what is "
		       "in the way, with the command that fixes it.\v"
		       "Run it as the user, and in the container, that will do the counting. It "
		       "changes no setting. "
		       "The exit status is 1 if nothing can be counted.",
	};
	struct examination exam = { 0 };
	json_t *report;
	int status = 0;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	report = json_object();
	exam.counters = json_array();
	exam.obstacles = json_array();
	json_object_set_new(report, "counters", exam.counters);
	json_object_set_new(report, "obstacles", exam.obstacles);
	describe_machine(report);
	examine(&exam);
	if (cli_wants_json)
		status = cli_print_json(json_incref(report));
	else
		print_report(&exam, report);
	json_decref(report);
	return exam.any_counts ? status : CLI_FAILURE;
}

CLI_COMMAND("doctor", "What can be counted here, at what cost, and what is in the way", run_doctor)
