/* SPDX-License-Identifier: MIT */
/*
 * A task for a C++20 coroutine. It lasts to the end of its scope, and wraps what is awaited.
 *
 *	selfmon::task task("request");
 *	auto bytes = co_await task(socket.read());
 *
 * The task is suspended while the coroutine waits, and resumed on the thread that it wakes on.
 * Before C++20, this header declares only what <selfmon/task.h> does.
 */
#ifndef SELFMON_COROUTINE_H
#define SELFMON_COROUTINE_H

#include <selfmon/task.h>

#if defined(__cplusplus) && defined(__cpp_impl_coroutine)
#include <string_view>
#include <utility>

namespace selfmon
{

/* These find the awaiter of an expression, as co_await does. */
template <class Awaitable> decltype(auto) awaiter_of_(Awaitable &&awaitable)
{
	if constexpr (requires { std::declval<Awaitable>().operator co_await(); })
		return std::forward<Awaitable>(awaitable).operator co_await();
	else if constexpr (requires { operator co_await(std::declval<Awaitable>()); })
		return operator co_await(std::forward<Awaitable>(awaitable));
	else
		return std::forward<Awaitable>(awaitable);
}

template <class Awaitable> class waiting_
{
	selfmon_task *handle;
	decltype(awaiter_of_(std::declval<Awaitable>())) awaiter;
	bool suspended = false;

	void wake()
	{
		if (std::exchange(suspended, false))
			selfmon_task_resume(handle);
	}

      public:
	waiting_(selfmon_task *running, Awaitable &&awaitable)
	    : handle(running), awaiter(awaiter_of_(std::forward<Awaitable>(awaitable)))
	{
	}

	/* A coroutine that is destroyed while it waits still ends the regions in its task. */
	~waiting_()
	{
		wake();
	}

	bool await_ready()
	{
		return awaiter.await_ready();
	}

	/* The task goes first, as another thread may resume the coroutine at once. */
	template <class Coroutine> auto await_suspend(Coroutine coroutine)
	{
		suspended = true;
		selfmon_task_suspend(handle);
		return awaiter.await_suspend(coroutine);
	}

	decltype(auto) await_resume()
	{
		wake();
		return awaiter.await_resume();
	}
};

class task
{
	selfmon_task *handle;

      public:
	explicit task(std::string_view name)
	    : handle(selfmon_task_begin_n(name.data(), name.size()))
	{
	}

	task(const task &) = delete;
	task &operator=(const task &) = delete;

	~task()
	{
		selfmon_task_end(handle);
	}

	/* Await the result within the same expression, as it refers to the argument. */
	template <class Awaitable> waiting_<Awaitable> operator()(Awaitable &&awaitable)
	{
		return { handle, std::forward<Awaitable>(awaitable) };
	}
};

} // namespace selfmon

#endif
#endif
