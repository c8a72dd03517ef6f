#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The macros with each compiler: jumps, OpenMP, C++ strings and coroutines.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

strict=(-Wall -Wextra -Wpedantic -Wshadow -Wvla -Werror)
c_compilers=("$CC") cxx_compilers=()
! ${CXX:-false} --version &>/dev/null || cxx_compilers+=("$CXX")
if [[ $CC =~ ^(ccache )?gcc$ && ${CFLAGS-} != *-fsanitize* ]] && command -v clang++ >/dev/null; then
	c_compilers+=(clang) cxx_compilers+=(clang++)
fi

for jump in 'if (n) goto out; SELFMON_REGION("r"); out:' 'switch (n) { case 0:; SELFMON_REGION("r"); case 1:; }'; do
	echo "#include <selfmon/region.h>
	int main(int n, char **v) { $jump return !v; }" >jump.c
	for compiler in "${c_compilers[@]}"; do
		! link "$compiler" jump.c 2>err || fail "$compiler lets a jump pass a region"
		has 'jump' err
	done
done

cat >team.c <<'END'
#include <selfmon/selfmon.h>
int main(void)
{
	SELFMON_REGION("solve");
#pragma omp parallel for default(none) num_threads(3)
	for (int i = 0; i < 300; i++) {
		SELFMON_REGION_ITEMS("row", 2);
		SELFMON_BEGIN("cell");
		SELFMON_ITEMS(1);
		SELFMON_END("cell");
	}
	return 0;
}
END
if [[ ${CFLAGS-} != *sanitize=thread* ]] && link "$CC" -fopenmp -DSELFMON_DISABLE team.c 2>/dev/null &&
	./a.out 2>/dev/null; then
	link "$CC" "${strict[@]}" -fopenmp team.c -o team
	SELFMON_OUTPUT=team.json ./team
	expect_calls team.json 'solve/row/cell=300 solve/row=300 solve=1'
	expect team.json 'region("solve/row")["imbalance"]["thread"]["wall-time"]["count"] == 3'
else
	echo "skipped: OpenMP, which this build lacks or the thread sanitizer does not understand"
fi

for compiler in "${cxx_compilers[@]}"; do
	for level in -O0 -O2; do
		flags=(-std=c++20 "$level" "${strict[@]}" -pthread)
		link "$compiler" "${flags[@]}" "$source_dir/tests/region/macros.cc" -o macros
		SELFMON_OUTPUT=m.json ./macros
		expect m.json 'not report.get("unmatched") and not report.get("dropped")'
		expect m.json 'region("plain two")["events"]["task-clock"]["status"] == "shared"'
		expect m.json 'region("task/waits")["events"]["task-clock"]["status"] == "exact"'
		# The address sanitizer hides which scopes are in coroutines.
		[[ ${CFLAGS-} == *sanitize=address* ]] ||
			expect_calls m.json 'one=1 pair/two, three/converted=1 pair/two, three=1 pair=2 '\
'plain one/nested=2 plain one=2 plain two=2 task/waits/caught=2 task/waits=3 task=3 two=1 view=1'
	done
	link "$compiler" "${flags[@]}" -DSELFMON_DISABLE "$source_dir/tests/region/macros.cc" -o macros
	./macros
	link "$compiler" "${flags[@]}" "$source_dir/examples/tasks_coroutine.cc" -o example
	SELFMON_OUTPUT=e.json ./example >/dev/null
	expect_calls e.json 'request/checksum=4 request/reply/checksum=4 request/reply=4 request=4'
done
((${#cxx_compilers[@]})) || echo "skipped: C++, as there is no compiler"
