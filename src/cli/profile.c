/* SPDX-License-Identifier: MIT */
/* selfmon profile: samples a command or a running process, and its children. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/profile_options.h"
#include "cli/watch/keeper.h"
#include "cli/watch/rings.h"
#include "cli/watch/subject.h"

enum {
	/* Polling this often reads generated code and its names while the process has them. */
	POLL_MS = 20,
	/* When records come faster than they are read, the command is checked after this many. */
	BATCH = 4096,
	ENOUGH_PERIODS = 50 /* to judge whether samples are missing */
};

struct session {
	struct cli_profile_options options;
	struct selfmon_event_list *events;
	const struct selfmon_event *event;
	struct cli_subject subject;
	struct cli_keeper keeper;
	struct cli_rings rings;
	struct selfmon_profile *profile;
};

static bool open_rings(struct session *session)
{
	bool opened;

	do {
		cli_rings_close(&session->rings);
		opened = cli_rings_open(&session->rings, session->event, &session->options.sample,
					&session->subject.threads);
	} while (opened && cli_subject_has_new_threads(&session->subject));
	return opened;
}

static int open_event(struct session *session, const char *name, unsigned flags, bool quietly)
{
	int error = selfmon_event_list_parse(&session->events, name, flags);

	if (error)
		return quietly ? CLI_FAILURE : cli_watch_fail_to_parse(error);
	if (selfmon_event_list_size(session->events) != 1) {
		fprintf(stderr, "selfmon: a profile has one event, and \"%s\" is %zu\n", name,
			selfmon_event_list_size(session->events));
		return CLI_USAGE;
	}
	session->event = selfmon_event_list_at(session->events, 0);
	if (open_rings(session))
		return 0;
	if (!quietly)
		fprintf(stderr, "selfmon: %s\n", session->rings.error);
	return CLI_FAILURE;
}

static void close_event(struct session *session)
{
	cli_rings_close(&session->rings);
	selfmon_event_list_free(session->events);
	session->events = NULL;
}

static int prepare(struct session *session)
{
	unsigned flags = SELFMON_PARSE_SAMPLING | cli_watch_kernel_flag();
	const char *name = session->options.event;
	pid_t pid = session->subject.running.pid;
	int status = open_event(session, name ? name : "cycles", flags, !name);

	if (status && !name) {
		close_event(session);
		status = open_event(session, "cpu-clock", flags, false);
	}
	if (status)
		return status;
	if (selfmon_profile_open(&session->profile, session->event, &session->rings.attr,
				 &session->options.sample))
		return cli_fail();
	cli_keeper_start(&session->keeper, &session->subject.threads);
	/* The mappings are read with the events on, so that no change falls between the two. */
	if (pid && (selfmon_profile_add_process(session->profile, pid) ||
		    cli_rings_start(&session->rings, session->profile)))
		return cli_fail();
	return 0;
}

/* Returns 0 or a negative errno, and in both cases only when the command has ended. */
static int follow(struct session *session)
{
	int records = 0;

	while (records >= 0 && !cli_subject_wait(&session->subject, 0)) {
		if (records < BATCH)
			cli_rings_wait(&session->rings, POLL_MS);
		records = cli_rings_merge(&session->rings, session->profile, BATCH);
	}
	while (!cli_subject_wait(&session->subject, -1))
		continue;
	cli_keeper_stop(&session->keeper);
	return records < 0 ? records : 0;
}

/*
 * Each thread gets its first sample only after a whole period, so short threads are hardly sampled.
 */
static void note_short_threads(const struct session *session, struct selfmon_result *result,
			       uint64_t total)
{
	const struct selfmon_result_profile *profile = result->profile;
	bool is_clock = session->event->kind == SELFMON_EVENT_CLOCK;
	uint64_t period = profile->period;

	if (is_clock && profile->frequency)
		period = SMI_SECOND / profile->frequency;
	/* A clock counts in both modes, whichever it samples. */
	if (is_clock && profile->modes == SELFMON_MODE_USER && profile->user_ns < total)
		total = profile->user_ns;
	if (is_clock && profile->modes == SELFMON_MODE_KERNEL && profile->system_ns < total)
		total = profile->system_ns;
	if (period && total / period > ENOUGH_PERIODS &&
	    profile->samples + profile->lost < total / period / 2 && profile->weight < total / 2)
		selfmon_result_add_note(
			result,
			"The samples stand for only %.0f%% of the command's %s. A thread "
			"that ends within one period gives none; raise the rate.",
			100 * (double)profile->weight / (double)total, profile->event);
}

static void complete(const struct session *session, struct selfmon_result *result,
		     const struct selfmon_count *count, uint64_t lost)
{
	struct selfmon_result_command command = cli_subject_describe(&session->subject, result);
	struct selfmon_result_profile *profile = result->profile;

	profile->command = command.line;
	profile->elapsed_ns = command.elapsed_ns;
	profile->user_ns = command.user_ns;
	profile->system_ns = command.system_ns;
	/* Only the PMU's events take turns. The CPUs' times always differ a little. */
	if (session->event->kind == SELFMON_EVENT_CORE &&
	    count->running_ns < count->enabled_ns - count->enabled_ns / 100)
		profile->status = count->status;
	if (cli_subject_escaped(&session->subject, count->enabled_ns)) {
		profile->status = SELFMON_NOT_COUNTED;
		selfmon_result_add_note(result,
					"The profile is incomplete: " CLI_ESCAPE_REASON ".");
	}
	/* A ring that is full at the end has had no room to report its losses. */
	if (lost > profile->lost)
		profile->lost = lost;
	note_short_threads(session, result, count->value);
	/* A clock's late interrupts count as lost too, so a few losses say nothing of the rings. */
	if (profile->lost > profile->samples / 500)
		selfmon_result_add_note(result,
					"The kernel lost records, so shares and names may be off. "
					"Lower the rate, or raise --mmap-pages in case a ring was "
					"full.");
}

/* Folded stacks have no room for the totals and the notes. */
static void summarise(const struct selfmon_result *result)
{
	const struct selfmon_result_profile *profile = result->profile;

	fprintf(stderr,
		"selfmon: %" PRIu64 " samples of %s (%s, %s); %" PRIu64 " lost, throttled %" PRIu64
		" times\n",
		profile->samples, profile->event, selfmon_modes_name(profile->modes),
		selfmon_status_name(profile->status), profile->lost, profile->throttled);
	for (size_t i = 0; i < result->note_count; i++)
		smi_complain(result->notes[i]);
}

static int sample_and_report(struct session *session)
{
	int error = follow(session), status = cli_child_status(&session->subject.child);
	struct selfmon_count count = { 0 };
	uint64_t lost = cli_rings_stop(&session->rings, &count);
	struct selfmon_result *result;

	if (error || cli_rings_merge(&session->rings, session->profile, INT32_MAX) < 0 ||
	    selfmon_profile_result(session->profile, &result)) {
		cli_fail();
		return status ? status : CLI_FAILURE;
	}
	complete(session, result, &count, lost);
	if (cli_outputs.count)
		summarise(result);
	status = cli_watch_report(result, status);
	selfmon_result_free(result);
	return status;
}

static int run_profile(int argc, char **argv)
{
	struct session session = { 0 };
	int status;

	cli_profile_options_parse(&session.options, argc, argv);
	cli_libperf_init();
	status = cli_subject_open(&session.subject, session.options.watch.argv,
				  session.options.watch.pid);
	if (status) {
		cli_subject_close(&session.subject);
		return status;
	}
	/*
	 * Among hundreds of busy threads, selfmon would take seconds to read the kernel's symbols,
	 * and the rings would overflow. The call fails without privilege, but then the symbols are
	 * not read either.
	 */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	status = prepare(&session);
	if (status)
		cli_child_abandon(&session.subject.child);
	else
		status = cli_subject_start(&session.subject);
	if (!status)
		status = sample_and_report(&session);
	cli_keeper_close(&session.keeper);
	selfmon_profile_close(session.profile);
	close_event(&session);
	cli_subject_close(&session.subject);
	return status;
}

CLI_COMMAND("profile", "Sample a command or process: histogram, folded stacks or flame graph",
	    run_profile)
