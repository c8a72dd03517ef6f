#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Wraps functions of programs that are built in various ways.
# shellcheck source=tests/hook/common.sh
. "$SELFMON_TEST_SRCDIR/tests/hook/common.sh"

# An optimised fast path runs before the vector registers are saved, so it must not call libc.
if [[ ${CFLAGS--O2} =~ -O[1-3s] ]]; then
	nm -u "$build_dir/src/region/.libs/libfast_la-fast.o" >calls
	! grep -E ' U (mem|str|bcmp|__[a-z]+[sdt]f[0-9])' calls || fail "the fast path calls those"
fi

cat >loops.c <<'END'
#include <stdio.h>
static __attribute__((noinline)) long sum(int n)
{
	long total = 0;
#pragma omp parallel for reduction(+ : total) num_threads(3)
	for (int i = 0; i < n; i++)
		total += i;
	return total;
}
int main(int argc, char **argv)
{
	return printf("%ld\n", sum(argc * 100) + sum(argc * 10)) < 0;
}
END

"${cc[@]}" -O1 -g -no-pie -fno-pie loops.c -o plain
objcopy --only-keep-debug plain plain.debug
objcopy --strip-all --add-gnu-debuglink=plain.debug plain
selfmon run -o out.json -f sum -- sh -c './plain; ./plain' >output
expect_calls out.json sum=4
has '^4995$' output

if "${cc[@]}" -O2 -fopenmp loops.c -o parallel && nm parallel | grep _omp_fn; then
	selfmon run -o out.json -f '*._omp_fn.*' -- ./parallel
	expect_calls out.json sum._omp_fn.0=6
fi

"${cc[@]}" -O2 -D_GNU_SOURCE -shared -fPIC -fno-asynchronous-unwind-tables -fno-unwind-tables \
	"$source_dir/tests/hook/plugin.c" -o without-rules.so
selfmon run -o out.json -f 'w_*' -- "$build_dir/tests/hook-subject" plugin ./without-rules.so
expect_calls out.json 'w_in_plugin=6 w_look_up=0 w_zero=12'

# Greenlets take turns on one stack, so calls that are in progress have the same addresses.
cat >turns.py <<'END'
import greenlet
home = greenlet.getcurrent()
def work(n):
    return sorted(range(n, n + 20), key=lambda x: (home.switch(), -x)[1])[0]
def deeper(n):
    return max([n], key=work)
turns = [greenlet.greenlet(lambda n=n: print((work, deeper)[n % 2](n))) for n in range(50)]
while not all(turn.dead for turn in turns):
    for turn in turns:
        turn.switch()
END
if /usr/bin/python3 turns.py >alone; then
	selfmon run -o out.json -f 'Py*' -f '_Py*' -- /usr/bin/python3 turns.py >output 2>errors
	cmp alone output || fail "greenlets behave differently"
	has 'its module copies stacks' errors
fi

if gcc -O1 -fsanitize=address loops.c -o sanitized && ./sanitized; then
	selfmon run -o out.json -f sum@sanitized -- ./sanitized
	expect_calls out.json sum=2
fi

if "${cc[@]}" -static loops.c -o static; then
	! selfmon run -f main -- ./static 2>errors || fail "a static program was run"
	has 'is linked statically' errors
fi

if chown 65534 plain 2>/dev/null && chmod u+s plain; then
	! selfmon run -f main -- ./plain 2>errors || fail "a set-user-ID program was run"
	has 'is set-user-ID' errors
fi
