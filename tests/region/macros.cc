// SPDX-License-Identifier: MIT
// The macros in C++20, and coroutines with and without tasks. The report is checked by macros.sh.
#include <coroutine>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <selfmon/coroutine.h>
#include <selfmon/selfmon.h>

template <class First, class Second> static const char *name_of()
{
	return "pair";
}

struct convertible {
	operator const char *() const
	{
		return "converted";
	}
};

static void use_names()
{
	constexpr std::string_view whole = "viewpoint";
	std::string text = "one";

	for (int i = 0; i < 2; i++, text = "two") {
		SELFMON_REGION(text);
	}
	SELFMON_BEGIN(whole.substr(0, 4));
	SELFMON_END(std::string("view"));
	SELFMON_BEGIN(name_of<int, long>());
	SELFMON_END(name_of<long, int>());
	SELFMON_REGION(name_of<int, long>());
	SELFMON_REGION_ITEMS(text + ", three", std::vector<int>{ 1, 2 }.size());
	SELFMON_REGION(convertible{});
}

// It starts suspended, so that one call in a scheduler resumes every coroutine.
struct lazy {
	struct promise_type {
		lazy get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<> handle;
};

static lazy plain_one()
{
	SELFMON_REGION("plain one");
	SELFMON_REGION("nested");
	co_await std::suspend_always{};
}

static lazy plain_two()
{
	SELFMON_REGION("plain two");
	co_await std::suspend_always{};
}

struct with_operator {
	struct awaiter : std::suspend_never {
		int await_resume() const
		{
			return 7;
		}
	};

	awaiter operator co_await() const
	{
		return {};
	}
};

struct throwing : std::suspend_always {
	void await_suspend(std::coroutine_handle<>) const
	{
		throw std::runtime_error("refused");
	}
};

static lazy in_task(int *sum)
{
	selfmon::task task("task");

	SELFMON_REGION("waits");
	*sum += co_await task(with_operator{});
	co_await task(std::suspend_always{});
	try {
		co_await task(throwing{});
	} catch (const std::runtime_error &) {
		SELFMON_REGION("caught");
	}
}

static __attribute__((noinline)) void run(const std::vector<lazy> &coroutines, size_t turns)
{
	for (size_t i = 0; i < turns; i++)
		coroutines[i % coroutines.size()].handle.resume();
	for (const lazy &coroutine : coroutines)
		coroutine.handle.destroy();
}

int main()
{
	int sum = 0;

	use_names();
	run({ plain_one(), plain_two(), plain_two(), plain_one() }, 8);
	// The last is destroyed while it waits.
	run({ in_task(&sum), in_task(&sum), in_task(&sum) }, 5);
	return sum != 21;
}
