/* SPDX-License-Identifier: MIT */
/* How a thread gets a recorder and its counters, and gives them back. */
#include <stdio.h>
#include <sys/prctl.h>

#include "region/output.h"
#include "region/progress.h"
#include "region/store.h"

enum {
	/* Once this many threads have ended, a new thread reuses the recorder of an old one. */
	MAX_RETIRED = 256
};

/*
 * The placeholders for a thread that may get a recorder, and for one that must not get one just
 * now.
 */
static struct smi_recorder unattached, barred;

SMI_TLS struct smi_recorder *smi_recorder = &unattached;
SMI_TLS unsigned selfmon_regions_idle_;

/* The set of this thread, which a forked child still finds here, and closes. */
static SMI_TLS struct selfmon_set *own_set;

/* The thread's recorder while it has stepped aside. */
static SMI_TLS struct smi_recorder *paused;

static void close_set(void)
{
	smi_events_close(own_set);
	own_set = NULL;
}

/* A task that still runs is suspended, so that another thread may end it. */
static void leave_open_calls(struct smi_recorder *recorder)
{
	smi_fast_peek(recorder);
	for (struct smi_progress *task = smi_task_lift(recorder), *outer; task; task = outer) {
		outer = task->outer;
		smi_set_use(task, SMI_SUSPENDED);
	}
	if (recorder->at != recorder->root)
		smi_detach_inside(recorder, recorder->root, true);
}

static void retire(void)
{
	SMI_UNINTERRUPTED;
	struct smi_recorders *process = smi_recorders(false);
	/*
	 * Nothing in the library can still be running, so this takes over whatever a jump has left.
	 */
	struct smi_recorder *recorder = smi_acquire(smi_stack_top(), SMI_ATTACH_NEVER);

	if (recorder) {
		leave_open_calls(recorder);
		pthread_mutex_lock(&process->lock);
		prctl(PR_GET_NAME, recorder->name);
		recorder->set = NULL;
		recorder->retired = true;
		recorder->next_retired = process->retired;
		process->retired = recorder;
		process->retired_count++;
		process->live_count--;
		pthread_mutex_unlock(&process->lock);
	}
	smi_recorder = &barred;
	close_set();
	smi_recorder = &unattached;
}

/* A thread that runs a region in a later TLS destructor gets its own recorder back. */
static struct smi_recorder *take_retired(struct smi_recorders *process, int tid)
{
	struct smi_recorder **link = &process->retired, *recorder;

	if (process->retired_count < MAX_RETIRED)
		while (*link && (*link)->tid != tid)
			link = &(*link)->next_retired;
	recorder = *link;
	if (recorder) {
		*link = recorder->next_retired;
		process->retired_count--;
	}
	return recorder;
}

static struct smi_recorder *add_recorder(struct smi_recorders *process)
{
	struct smi_recorder *recorder = smi_recorder_new();
	size_t trace_bytes = smi_config.trace_calls * smi_call_bytes();

	if (!recorder)
		return NULL;
	if (!process->first && trace_bytes)
		process->trace = smi_store_map(trace_bytes);
	if (!process->first)
		smi_describe(process, recorder);
	SMI_STORE(process->pid, getpid());
	if (!process->start_ns)
		process->start_ns = smi_output_start_ns();
	*(process->last ? &process->last->next : &process->first) = recorder;
	process->last = recorder;
	return recorder;
}

/* Copies a reason, because snapshots read it long after the set is closed. */
static void give_reason(struct smi_recorder *recorder, struct smi_track *track, const char *reason)
{
	char *copy = track->reason ? NULL : smi_allocate(recorder, strlen(reason) + 1);

	if (copy)
		track->reason = memcpy(copy, reason, strlen(reason) + 1);
}

/*
 * Call it under the lock. If any thread that used a recorder could not count an event, that event
 * stays absent from the recorder's sums.
 */
static void describe_events(struct smi_recorders *process, struct smi_recorder *recorder,
			    const char *failure)
{
	for (size_t i = 0; i < smi_config.event_count; i++) {
		struct smi_track *track = &recorder->tracks[smi_config.slot_of[i]];
		struct selfmon_info info = { .status = SELFMON_NOT_COUNTED, .reason = failure };

		if (own_set)
			info = *smi_set_opened_info(own_set, i);
		track->failure = SELFMON_EXACT;
		process->has_hardware |= info.kind == SELFMON_EVENT_CORE && !info.status;
		recorder->lacks_events |= info.status != SELFMON_EXACT;
		track->ringed = info.path == SELFMON_PATH_RING;
		if (info.status > track->absent) {
			track->absent = info.status;
			give_reason(recorder, track, info.reason ? info.reason : "");
		}
	}
}

static struct smi_recorder *enlist(struct smi_recorders *process, const char *failure,
				   const char *left_out)
{
	struct smi_recorder *recorder;
	int tid = smi_thread_id();

	pthread_mutex_lock(&process->lock);
	recorder = take_retired(process, tid);
	recorder = recorder ? recorder : add_recorder(process);
	if (recorder) {
		recorder->threads += recorder->tid != tid;
		recorder->tid = tid;
		recorder->retired = false;
		recorder->set = own_set;
		prctl(PR_GET_NAME, recorder->name);
		describe_events(process, recorder, failure);
		if (left_out)
			snprintf(process->left_out, sizeof(process->left_out), "%s", left_out);
		process->live_count++;
	}
	pthread_mutex_unlock(&process->lock);
	return recorder;
}

static struct smi_recorder *start_recorder(struct smi_recorders *process)
{
	static SMI_TLS struct smi_exit_hook hook;
	struct smi_recorder *recorder;
	const char *left_out = NULL;
	char failure[512] = "";

	smi_config_load();
	close_set();
	if (smi_config.event_count && !(own_set = smi_events_open(&left_out)))
		snprintf(failure, sizeof(failure), "%s", selfmon_last_error());
	recorder = enlist(process, failure, left_out);
	if (!recorder) {
		close_set();
		return NULL;
	}
	smi_at_thread_exit(&hook, retire);
	smi_reporter_start();
	recorder->plan = own_set ? smi_plan_of(own_set) : NULL;
	recorder->stack_top = smi_stack_top();
	recorder->at = recorder->root;
	smi_clock_init(&recorder->clock);
	smi_resume(recorder);
	return recorder;
}

static void attach(void)
{
	struct smi_recorders *process = smi_recorders(true);
	struct smi_recorder *recorder = process ? start_recorder(process) : NULL;

	if (recorder) {
		smi_recorder = recorder;
		smi_calibrate(recorder);
	}
	/* Nobody will ask why an event could not be opened, and the text takes a page. */
	smi_forget_error();
}

static void attach_without_signals(void)
{
	SMI_UNCANCELLED;
	SMI_KEEP_ERRNO;
	SMI_UNINTERRUPTED;

	/* A signal handler may have attached the thread in the meantime. */
	if (smi_recorder->root)
		return;
	smi_recorder = &barred;
	smi_run_with_stack(attach);
	if (smi_recorder != &barred)
		return;
	smi_recorder = &unattached;
	if (smi_recorders(false))
		__atomic_fetch_add(&smi_recorders(false)->unrecorded, 1, __ATOMIC_RELAXED);
}

/* A recorder that is only busy still has its root. One that a fork has wiped has none. */
struct smi_recorder *smi_acquire(uintptr_t frame, enum smi_attach when)
{
	struct smi_recorder *recorder;
	struct smi_node *innermost;

	if (when && smi_recorder != &barred && !smi_recorder->root &&
	    (when == SMI_ATTACH_ALWAYS || selfmon_regions_enabled()))
		attach_without_signals();
	recorder = paused ? paused : smi_recorder;
	innermost = smi_innermost(recorder);
	if (innermost)
		smi_hold(recorder, innermost, frame);
	else if (!recorder->root || !smi_recover(recorder, frame))
		return NULL;
	paused = NULL;
	smi_recorder = recorder;
	return recorder;
}

struct smi_recorder *smi_acquire_or_drop(uintptr_t frame, enum smi_attach when)
{
	struct smi_recorder *recorder = smi_acquire(frame, when);

	if (!recorder && (paused || smi_recorder->root))
		smi_drop(paused ? paused : smi_recorder, SMI_DROP_REENTERED);
	return recorder;
}

bool smi_is_at_work(void)
{
	return smi_recorder == &barred || (smi_recorder->root && !smi_innermost(smi_recorder));
}

void smi_step_aside(struct smi_aside *aside, uintptr_t frame)
{
	struct smi_recorder *recorder = smi_acquire(frame, SMI_ATTACH_NEVER);

	aside->recorder = smi_recorder;
	aside->held = recorder;
	if (recorder) {
		smi_leave_gone_frames(recorder, &(struct smi_request){ .frame = frame }, true);
		smi_pause_now(recorder);
		paused = recorder;
	}
	smi_recorder = &barred;
	aside->cancel_state = smi_hold_cancellation();
}

void smi_step_back(const struct smi_aside *aside)
{
	smi_restore_cancellation(&aside->cancel_state);
	smi_recorder = aside->recorder;
	if (aside->held) {
		smi_resume(aside->recorder);
		paused = NULL;
		smi_hand_back(aside->recorder, aside->recorder->at);
	}
}

const struct smi_recorder *smi_paused_recorder(void)
{
	return paused;
}

/* No thread is in the library any more, as its code is about to go. */
void smi_recorders_release(void)
{
	struct smi_recorders *process = smi_recorders(false);

	if (!process)
		return;
	for (struct smi_recorder *recorder = process->first, *next; recorder; recorder = next) {
		next = recorder->next;
		smi_events_close(recorder->set);
		smi_recorder_unmap(recorder);
	}
	if (process->trace)
		smi_store_unmap(process->trace, smi_config.trace_calls * smi_call_bytes());
}
