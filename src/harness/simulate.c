/* SPDX-License-Identifier: MIT */
/* Starts this program under Callgrind, and makes a result of what its benchmarks count there. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/valgrind.h"
#include "harness/column.h"
#include "harness/match.h"
#include "harness/remote.h"
#include "result/result.h"

#define DEFAULTS "instructions,branches,branch-misses,L1-dcache-load-misses,cache-misses"
#define CACHES                                                                                     \
	"L1 32 KiB in 8 ways for data and again for code, L2 8 MiB in 16 ways, lines of 64 bytes"
/* Working sets and cold caches go by the simulated caches too. */
#define TOPOLOGY "HWLOC_SYNTHETIC=pack:1 l2:1(size=8388608) l1d:1(size=32768) core:1 pu:1"
#define OF(event) SMI_BIT(SMI_##event)

static const char *const callgrind[] = { "valgrind",
					 "-q",
					 "--tool=callgrind",
					 "--sigill-diagnostics=yes",
					 "--instr-atstart=no",
					 "--collect-atstart=no",
					 "--combine-dumps=yes",
					 "--dump-line=no",
					 "--skip-plt=no",
					 "--vgdb=no",
					 "--trace-children=no",
					 "--cache-sim=yes",
					 "--branch-sim=yes",
					 "--I1=32768,8,64",
					 "--D1=32768,8,64",
					 "--LL=8388608,16,64" };

/* Each is the sum of some of Callgrind's events. */
static const struct {
	const char *name;
	uint64_t terms;
} events[] = {
	{ "instructions", OF(INSTRUCTIONS_READ) },
	{ "branches", OF(CONDITIONAL_BRANCHES) | OF(INDIRECT_BRANCHES) },
	{ "branch-misses", OF(CONDITIONAL_MISSES) | OF(INDIRECT_MISSES) },
	{ "L1-dcache-loads", OF(DATA_READS) },
	{ "L1-dcache-stores", OF(DATA_WRITES) },
	{ "L1-dcache-load-misses", OF(L1_READ_MISSES) },
	{ "L1-dcache-store-misses", OF(L1_WRITE_MISSES) },
	{ "L1-icache-load-misses", OF(L1_INSTRUCTION_MISSES) },
	{ "cache-references",
	  OF(L1_INSTRUCTION_MISSES) | OF(L1_READ_MISSES) | OF(L1_WRITE_MISSES) },
	{ "cache-misses",
	  OF(LAST_INSTRUCTION_MISSES) | OF(LAST_READ_MISSES) | OF(LAST_WRITE_MISSES) },
};

struct simulation {
	struct smi_run *run;
	struct smi_remote remote;
	int dumps, log;
	const char **command;
	size_t word_count;
	uint64_t terms[SMI_LENGTH(events)]; /* for each event of the result */
};

static int add_event(struct simulation *simulation, const char *name)
{
	struct selfmon_result *result = simulation->run->result;
	struct smi_text known = { .arena = &simulation->run->scratch };

	for (size_t i = 0; i < SMI_LENGTH(events); i++) {
		size_t length = strlen(events[i].name);

		smi_putf(&known, "%s%s", i ? ", " : "", events[i].name);
		if (strncasecmp(name, events[i].name, length) != 0 ||
		    (name[length] && strcmp(name + length, ":u") != 0))
			continue;
		if (selfmon_result_find_event(result, events[i].name) >= 0)
			return 0;
		simulation->terms[result->event_count] = events[i].terms;
		return selfmon_result_add_event(
			result, &(struct selfmon_result_event){ .name = events[i].name,
								.modes = SELFMON_MODE_USER,
								.source = SELFMON_FROM_CALLGRIND });
	}
	return smi_fail(EINVAL, "\"%.100s\" cannot be simulated; these can: %s", name,
			smi_text_take(&known));
}

/* Instructions always come first, as they decide a comparison. */
static int add_events(struct simulation *simulation)
{
	const char *asked = simulation->run->opts.events;
	char *list = (char *)smi_arena_copy(&simulation->run->scratch, asked ? asked : DEFAULTS);
	int error = add_event(simulation, events->name);

	while (!error && list) {
		const char *name = smi_trim(strsep(&list, ","));

		error = *name ? add_event(simulation, name) : 0;
	}
	return error;
}

static void add_word(struct simulation *simulation, const char *word)
{
	const char **added =
		SMI_APPEND(&simulation->run->scratch, simulation->command, simulation->word_count);

	if (added)
		*added = smi_arena_copy(&simulation->run->scratch, word);
}

/* The program may have taken arguments for itself, so the kernel's copy of them is used. */
static int make_command(struct simulation *simulation)
{
	struct smi_arena *scratch = &simulation->run->scratch;
	char program[PATH_MAX] = "", *word = NULL;
	FILE *words = fopen("/proc/self/cmdline", "re");
	size_t room = 0;

	if (!words || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0) {
		int error = smi_fail(errno, "cannot find out how this program was started: %m");

		if (words)
			fclose(words);
		return error;
	}
	for (size_t i = 0; i < SMI_LENGTH(callgrind); i++)
		add_word(simulation, callgrind[i]);
	add_word(simulation, smi_arena_printf(scratch, "--log-fd=%d", simulation->log));
	add_word(simulation, smi_arena_printf(scratch, "--callgrind-out-file=/proc/self/fd/%d",
					      simulation->dumps));
	for (bool is_first = true; getdelim(&word, &room, 0, words) > 0; is_first = false)
		add_word(simulation, is_first ? program : word);
	add_word(simulation, NULL);
	free(word);
	fclose(words);
	return scratch->failed ? smi_no_memory() : 0;
}

/* Returns what valgrind has to say about the end of the program, or NULL. */
static const char *explain(struct simulation *simulation)
{
	char log[8192] = "", *line = log;

	if (pread(simulation->log, log, sizeof(log) - 1, 0) <= 0)
		return NULL;
	if (strstr(log, "Unrecognised instruction"))
		return "it uses an instruction that valgrind lacks, as it does those of AVX-512 "
		       "and "
		       "SVE; build it for an older CPU, and not with -march=native";
	if (strstr(log, "debuginfo reader"))
		return "valgrind cannot read its debug information; build it with -gdwarf-4, or "
		       "use a "
		       "newer valgrind";
	if (strstr(log, "Process terminating") || strstr(log, "brk segment overflow"))
		return NULL;
	return smi_arena_printf(&simulation->run->scratch, "valgrind says: %.300s",
				smi_trim(strsep(&line, "\n")));
}

static int launch(struct simulation *simulation)
{
	struct smi_remote *remote = &simulation->remote;
	const char *reason;
	int error;

	if (ftruncate(simulation->log, 0) || lseek(simulation->log, 0, SEEK_SET))
		return smi_fail(errno, "cannot simulate: %m");
	error = smi_remote_spawn(remote, (char *const *)simulation->command, TOPOLOGY);
	if (error == -ENOENT)
		return smi_fail(ENOENT,
				"--simulate needs valgrind, which is not on the PATH; install "
				"it (Debian: valgrind)");
	remote->name = "the program under valgrind";
	if (!error)
		error = smi_remote_greet(remote, simulation->run, smi_main_calls - 1,
					 simulation->dumps);
	if (error && (reason = explain(simulation)))
		return smi_fail(-error, "the program cannot be simulated: %s", reason);
	return error;
}

static void add_series(struct simulation *simulation, struct selfmon_result_benchmark *entry,
		       const struct smi_simulated *simulated)
{
	struct selfmon_result *result = simulation->run->result;

	entry->series = selfmon_result_alloc(result, result->event_count, sizeof(*entry->series));
	for (size_t i = 0; entry->series && i < result->event_count; i++) {
		double sum = 0;

		SMI_FOR_EACH_BIT(term, simulation->terms[i])
			sum += rint(simulated->counts[term] * 100);
		entry->series[i] =
			(struct selfmon_result_series){ SELFMON_SIMULATED, .median = sum / 100,
							.low = sum / 100, .high = sum / 100 };
	}
	entry->optimized_away = simulated->counts[SMI_INSTRUCTIONS_READ] < 0.5;
}

/* A benchmark that ends the program fails alone, and the next one starts the program again. */
static int simulate_case(struct simulation *simulation, size_t place)
{
	struct smi_run *run = simulation->run;
	struct selfmon_result_benchmark *added;
	struct smi_simulated simulated;
	struct smi_trial trial;
	const char *reason;
	int error = simulation->remote.socket < 0 ? launch(simulation) : 0;

	if (error || (error = smi_trial_init(&trial, run, &simulation->remote.cases[place], 0)))
		return error;
	trial.remote = &simulation->remote;
	smi_run_progress(run, trial.entry.name, (double)place / (double)run->case_count);
	simulated = smi_remote_simulate(&trial);
	smi_trial_note_failure(&trial);
	if (simulation->remote.socket < 0 && (reason = explain(simulation)))
		trial.entry.error = selfmon_result_copy(run->result, reason);
	smi_remarks_apply(&trial.state.remarks, run->result, &trial.entry, NAN);
	trial.entry.iterations = trial.state.iterations;
	if (!trial.entry.error)
		add_series(simulation, &trial.entry, &simulated);
	if (trial.state.threaded)
		smi_trial_warn(&trial, "Other threads ran beside it. The counts are those of the "
				       "calling thread alone, and may vary.");
	if (trial.entry.threads > 1)
		smi_trial_warn(&trial,
			       "Its threads take turns on one simulated core, so its counts "
			       "lack their contention, and may vary.");
	added = SELFMON_RESULT_APPEND(run->result, run->result->benchmarks,
				      run->result->benchmark_count);
	if (added)
		*added = trial.entry;
	return 0;
}

static int simulate_all(struct simulation *simulation, const char *pair)
{
	struct smi_run *run = simulation->run;
	struct smi_matches matches = { 0 };
	struct smi_case *done = NULL;
	size_t done_count = 0;
	int error = launch(simulation);

	run->cases = simulation->remote.cases;
	run->case_count = simulation->remote.case_count;
	if (!error && pair)
		error = smi_match_pair(run, pair, &matches);
	for (size_t i = 0; !error && i < run->case_count; i++) {
		if (pair && !smi_matches_have(&matches, &run->cases[i]))
			continue;
		error = SMI_APPEND(&run->scratch, done, done_count) ? simulate_case(simulation, i)
								    : -ENOMEM;
		if (!error)
			done[done_count - 1] = run->cases[i];
	}
	run->cases = done;
	run->case_count = done_count;
	return error;
}

int smi_simulate(struct smi_run *run, const char *pair)
{
	struct simulation simulation = { run, .remote.socket = -1 };
	int error;

	if (!SMI_HAS_CALLGRIND)
		return smi_fail(ENOSYS,
				"--simulate needs valgrind, whose headers were missing when "
				"selfmon was built; install valgrind and build selfmon again");
	/* valgrind inherits these two. */
	simulation.dumps = memfd_create("selfmon-dumps", 0);
	simulation.log = memfd_create("selfmon-log", 0);
	error = simulation.dumps < 0 || simulation.log < 0 ? smi_fail(errno, "cannot simulate: %m")
							   : add_events(&simulation);
	if (!error)
		error = selfmon_result_add_fact(run->result, "simulated caches", CACHES);
	if (!error)
		error = make_command(&simulation);
	if (!error)
		error = simulate_all(&simulation, pair);
	smi_remote_close(&simulation.remote);
	if (simulation.dumps >= 0)
		close(simulation.dumps);
	if (simulation.log >= 0)
		close(simulation.log);
	return error;
}
