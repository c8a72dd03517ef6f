// SPDX-License-Identifier: MIT
// One call of a benchmark's function, in the terms of the harness.
#include "gbench/gbench.h"

namespace benchmark
{
State::State(internal::Instance &instance, selfmon_bench *bench)
    : max_iterations(bench ? static_cast<IterationCount>(smi_bench_announced(bench)) : 1),
      instance_(&instance), bench_(bench), ranges_(instance.arguments.data()),
      range_count_(instance.arguments.size()), threads_(instance.threads),
      thread_(bench ? static_cast<int>(selfmon_bench_thread(bench)) : 0)
{
}

IterationCount State::NextRound()
{
	uint64_t iterations;

	if (is_over_)
		return 0;
	iterations = smi_bench_next_batches(bench_, static_cast<uint64_t>(batch_),
					    static_cast<uint64_t>(extra_));
	extra_ = 0;
	is_over_ = !iterations;
	begun_ += static_cast<IterationCount>(iterations);
	return static_cast<IterationCount>(iterations);
}

// A batch is never cut, so the last one may go past the end of its round.
bool State::NextBatch(IterationCount batch)
{
	if (batch < 1) {
		SkipWithError("KeepRunningBatch() needs a batch of 1 or more");
		batch = 1;
	}
	batch_ = batch;
	if (!left_ && !(left_ = NextRound()))
		return false;
	extra_ = std::max<IterationCount>(batch - left_, 0);
	begun_ += extra_;
	left_ -= batch - extra_;
	return true;
}

int64_t State::MissingRange(std::size_t index) const
{
	if (!bench_)
		internal::refuse(instance_->name + " has no argument " + std::to_string(index));
	return selfmon_bench_argument_at(bench_, index);
}

void State::PauseTiming()
{
	selfmon_bench_pause(bench_);
}

void State::ResumeTiming()
{
	selfmon_bench_resume(bench_);
}

// A suite may register one function both with and without manual time.
void State::SetIterationTime(double seconds)
{
	has_time_ = true;
	if (instance_->owner->settings().manual_time)
		selfmon_bench_add_time(bench_, seconds * 1e9);
}

void State::SkipWithMessage(const std::string &message)
{
	is_skipped_ = true;
	begun_ -= std::exchange(left_, 0);
	selfmon_bench_skip(bench_, message.c_str());
}

void State::SkipWithError(const std::string &message)
{
	selfmon_bench_fail(bench_, message.c_str());
	instance_->reported_error = has_failed_ = true;
	SkipWithMessage(message);
}

void State::SetLabel(const std::string &label)
{
	selfmon_bench_set_label(bench_, label.c_str());
}

std::string State::name() const
{
	return instance_->owner->settings().name;
}

namespace internal
{
namespace
{
// Google Benchmark counts the iterations of all threads together.
void set_counter(selfmon_bench *bench, const std::string &name, const Counter &counter,
		 double iterations, int threads)
{
	double value = counter.value;
	unsigned how = 0;

	if (counter.flags & Counter::kIsIterationInvariant)
		value *= iterations * threads;
	if (counter.flags & Counter::kAvgIterations)
		value /= iterations * threads;
	if (counter.flags & Counter::kIsRate)
		how |= SELFMON_COUNTER_TOTAL | SELFMON_COUNTER_RATE;
	if (counter.flags & Counter::kAvgThreads)
		how |= SELFMON_COUNTER_THREAD_MEAN;
	if (counter.flags & Counter::kInvert)
		how |= SELFMON_COUNTER_INVERSE;
	selfmon_bench_set_counter(bench, name.c_str(), value, how);
}
} // namespace

void Instance::note_totals(const State &state)
{
	const auto [fewer, more] = std::minmax(last_iterations, state.begun_);

	if (fewer && more >= 2 * fewer) {
		has_fixed_bytes = state.bytes_ && state.bytes_ == last_bytes;
		has_fixed_items = state.items_ && state.items_ == last_items;
	}
	last_iterations = state.begun_;
	last_bytes = state.bytes_;
	last_items = state.items_;
	size = state.size_;
}

void Instance::call(selfmon_bench *bench)
{
	Instance &instance = *static_cast<Instance *>(selfmon_bench_context(bench));
	State state(instance, bench);

	instance.owner->Run(state);
	if (!state.is_over_ || !state.begun_)
		return;
	if (instance.owner->settings().manual_time && !state.has_time_)
		selfmon_bench_fail(bench,
				   "it uses manual time, but never calls SetIterationTime()");

	const auto iterations = static_cast<double>(state.begun_);

	if (!state.thread_)
		instance.note_totals(state);
	smi_bench_set_amounts(
		bench,
		instance.has_fixed_bytes ? 0 : static_cast<double>(state.bytes_) / iterations,
		instance.has_fixed_items ? 0 : static_cast<double>(state.items_) / iterations);
	for (const auto &[name, counter] : state.counters)
		set_counter(bench, name, counter, iterations, instance.threads);
}

// The callbacks are not part of the call, so a failure in one ends the suite.
void Instance::around(void *context, bool before)
{
	Instance &instance = *static_cast<Instance *>(context);
	const Settings &settings = instance.owner->settings();

	if (const auto &callback = before ? settings.setup : settings.teardown)
		callback(State(instance, nullptr));
}

template <bool pauses> __attribute__((aligned(64))) void Instance::control(selfmon_bench *bench)
{
	Instance none(nullptr, "", {}, 1);
	State state(none, bench);

	for (auto pass :
	     state) { // NOLINT(clang-analyzer-deadcode.DeadStores): it is the loop's form
		if (pauses) {
			state.PauseTiming();
			state.ResumeTiming();
		}
		SELFMON_CLOBBER();
	}
}

void Instance::add(const Length &defaults)
{
	const Settings &settings = owner->settings();
	const Length &own = settings.length;
	const Length &length = own.seconds > 0 || own.iterations ? own : defaults;
	smi_bench_spec spec{};

	spec.name = name.c_str();
	spec.family = settings.name.c_str();
	spec.function = call;
	spec.empty = control<false>;
	spec.pausing = control<true>;
	spec.guard = selfmon_bench_guard_;
	spec.context = this;
	spec.around = around;
	spec.arguments = arguments.data();
	spec.argument_count = arguments.size();
	spec.threads = static_cast<unsigned>(threads);
	spec.repetitions =
		static_cast<unsigned>(own.repetitions ? own.repetitions : defaults.repetitions);
	spec.iterations = static_cast<uint64_t>(length.iterations);
	spec.seconds = length.seconds;
	spec.warm_up_seconds =
		own.warm_up_seconds > 0 ? own.warm_up_seconds : defaults.warm_up_seconds;
	spec.process_time = settings.process_time;
	if (smi_bench_add_spec(&spec))
		refuse(selfmon_last_error());
}
} // namespace internal
} // namespace benchmark
