/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tests/support/test.h"

unsigned open_descriptors(void)
{
	unsigned count = 0;

	for (int fd = 0; fd < 2048; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

int take_over_descriptors(void)
{
	static const char bytes[4096];
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes, sizeof(bytes)), sizeof(bytes));
	close(ends[1]);
	for (int fd = 3; fd < 2048; fd++)
		if (fd != ends[0] && fcntl(fd, F_GETFD) >= 0)
			assert_int_equal(dup2(ends[0], fd), fd);
	return ends[0];
}

void assert_untouched(int taken, unsigned descriptors)
{
	int waiting = 0;

	assert_int_equal(ioctl(taken, FIONREAD, &waiting), 0);
	assert_int_equal(waiting, 4096);
	assert_int_equal(open_descriptors(), descriptors);
}

void close_descriptors(void)
{
	for (int fd = 3; fd < 2048; fd++)
		close(fd);
}
