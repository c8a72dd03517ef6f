// SPDX-License-Identifier: MIT
// Exceptions and a cancellation pass through wrapped functions. It prints what it has caught.
#include <map>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <unistd.h>

#include "subject.h"

namespace shop
{
int destroyed;

struct guard {
	WHOLE ~guard()
	{
		destroyed++;
	}
};

WHOLE int check(int n)
{
	if (n % 3 == 0)
		throw std::runtime_error(std::to_string(n));
	return n;
}

WHOLE int pass_on(int n)
{
	return check(n + 1);
}

WHOLE int order(int n)
{
	guard held;

	try {
		return pass_on(n);
	} catch (const std::logic_error &) {
		return -1;
	}
}

WHOLE void wait_for_ever()
{
	guard held;

	for (;;)
		pause();
}

void *serve(void *)
{
	guard held;

	wait_for_ever();
	return nullptr;
}
} // namespace shop

int main()
{
	std::map<std::string, int> caught;
	pthread_t thread;
	long sum = 0;

	for (int i = 0; i < 300; i++) {
		try {
			sum += i % 2 ? shop::order(i) : shop::pass_on(i);
		} catch (const std::exception &error) {
			caught[error.what()] = i;
		}
	}
	CHECK(!pthread_create(&thread, nullptr, shop::serve, nullptr));
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, nullptr));
	printf("%ld %zu %d\n", sum, caught.size(), shop::destroyed);
}
