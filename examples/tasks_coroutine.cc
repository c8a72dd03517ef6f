// SPDX-License-Identifier: MIT
// Tasks in C++20 coroutines, which move to a new thread in the middle of a region.
//
//	c++ -std=c++20 -O2 -pthread tasks_coroutine.cc $(pkg-config --cflags --libs selfmon) &&
//./a.out
#include <coroutine>
#include <cstdio>
#include <exception>
#include <thread>
#include <vector>

#include <selfmon/coroutine.h>
#include <selfmon/selfmon.h>

// The simplest kind of coroutine: it starts at once, and nobody waits for it.
struct detached {
	struct promise_type {
		detached get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
			std::terminate();
		}
	};
};

struct on_new_thread : std::suspend_always {
	std::vector<std::thread> *threads;

	void await_suspend(std::coroutine_handle<> coroutine) const
	{
		threads->emplace_back([coroutine] { coroutine.resume(); });
	}
};

static unsigned checksum(unsigned seed)
{
	SELFMON_REGION("checksum");
	for (unsigned i = 0; i < 100000; i++)
		seed = seed * 31 + i;
	return seed;
}

static detached serve(unsigned request, on_new_thread worker)
{
	selfmon::task task("request");
	unsigned sum = checksum(request);

	SELFMON_REGION("reply");
	co_await task(worker);
	std::printf("request %u: %u\n", request, checksum(sum));
}

int main()
{
	std::vector<std::thread> threads;

	for (unsigned request = 0; request < 4; request++)
		serve(request, on_new_thread{ {}, &threads });
	for (std::thread &thread : threads)
		thread.join();
}
