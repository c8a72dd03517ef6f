# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Builds for the guest that GUEST names, packs its root file system and boots it.
#
# arm64.sh and x86.sh each define these variables and functions:
#   build, busybox, loader, library_path, triplet    where the guest's programs come from
#   debian_arch, kernel_flavour, unpack_image        how fetch.sh gets its kernel
#   configure_guest     fetches what the guest needs, and configures $build
#   describe_machine    sets $qemu, the start of the emulator's command, and $kernel_arguments

# shellcheck source=tests/guest/fetch.sh
. "$top/tests/guest/fetch.sh"

case ${GUEST:=arm64} in
arm64)
	# shellcheck source=tests/guest/arm64.sh
	. "$top/tests/guest/arm64.sh"
	;;
skylake | icelake | alderlake | zen2 | zen4)
	# shellcheck source=tests/guest/x86.sh
	. "$top/tests/guest/x86.sh"
	;;
*) die "GUEST is arm64, skylake, icelake, alderlake, zen2 or zen4, not $GUEST" ;;
esac

need_tools() {
	local tool

	for tool; do
		command -v "$tool" >/dev/null || die "$tool is missing; ./bootstrap check-guest installs it"
	done
}

# Configures the guest's build, and makes $root: a directory that becomes the guest's /.
prepare_guest() {
	need_tools cpio
	configure_guest
	quiet_make "$build" built-sources

	scratch=$(mktemp -d "$build/run.XXXXXX")
	trap 'rm -rf "$scratch"' EXIT
	root=$scratch/root
	mkdir -p "$root"/{bin,dev,etc,lib,proc,root,sys,tmp}
	chmod 1777 "$root/tmp"
	ln -s lib "$root/lib64"
	printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
	cp "$busybox" "$root/bin"
	cp "$top/tests/guest/init" "$root"
	add_library "$loader"
	# glibc loads this one by name, to unwind.
	add_library libgcc_s.so.1
}

add_library() {
	local directory

	[[ ! -e $root/lib/$1 ]] || return 0
	for directory in "${library_path[@]}"; do
		[[ -e $directory/$1 ]] || continue
		cp -L "$directory/$1" "$root/lib"
		add_libraries_of "$directory/$1"
		return
	done
}

add_libraries_of() {
	local name

	for name in $(readelf -d "$@" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | sort -u); do
		add_library "$name"
	done
}

# Gives the guest files or directories at the paths that they have here, with their libraries.
add_files() {
	(($#)) || return 0
	realpath -sez "$@" | xargs -0 cp -RP --parents -t "$root"
	add_libraries_of "$@"
}

# What tests look for below SELFMON_TEST_SRCDIR and SELFMON_TEST_BUILDDIR: fixtures, libraries,
# and the programs that they start.
add_test_files() {
	local files

	mapfile -t files < <(find "$build/tests" "$build/.libs" ! -type d ! -name 'test-*' \
		\( -executable -o -name '*.so*' \) 2>/dev/null)
	add_files "$top/tests" "${files[@]}"
}

add_perf() {
	local unpacked=$cache/$debian_arch/perf

	cached "$unpacked" unpack_packages linux-perf
	library_path+=("$unpacked/usr/lib/$triplet")
	cp "$unpacked/usr/bin/perf" "$root/bin"
	add_libraries_of "$root/bin/perf"
}

# Prints the arguments as a command for the guest's shell.
quote() {
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
	echo
}

# Copies the console up to the line in which init reports, and returns the status given there.
read_console() {
	local line

	while IFS= read -r line; do
		if [[ $line =~ ^(.*)selfmon-guest-status=([0-9]+)$ ]]; then
			printf %s "${BASH_REMATCH[1]}"
			cat >/dev/null
			return "${BASH_REMATCH[2]}"
		fi
		printf '%s\n' "$line"
	done
	say "the guest crashed, or ran for more than TIMEOUT=${TIMEOUT:-300} seconds"
	return 125
}

# boot COMMANDS: runs shell commands in a guest chosen by the variables that `run --help` lists.
boot() {
	local kernel own qemu kernel_arguments

	kernel=$(fetch_kernel "${KERNEL:-6.12}")
	own=$(mktemp -d "$scratch/boot.XXXXXX")
	mkdir -p "$own/root/lib"
	cp -R "$kernel/modules" "$own/root/lib"
	{
		quote export SELFMON_TEST_SRCDIR="$top" SELFMON_TEST_BUILDDIR="$build"
		quote export SELFMON_TEST_GUEST="$GUEST"
		printf 'cd /tmp\n%s\n' "$1"
	} >"$own/root/job"
	echo "user=${GUEST_USER:-root} paranoid=${PARANOID-}" >"$own/root/settings"
	pack "$root" >"$own/initrd"
	pack "$own/root" >>"$own/initrd"

	describe_machine
	# -icount makes QEMU count instructions, and runs the guest's clock at one a nanosecond.
	read_console < <(timeout --foreground "${TIMEOUT:-300}" "${qemu[@]}" -accel tcg -m 1024 \
		-icount shift=0,sleep=off -nic none -display none -monitor none -serial stdio \
		-no-reboot -kernel "$kernel/image" -initrd "$own/initrd" -append \
		"$kernel_arguments quiet loglevel=1 panic=-1 cryptomgr.notests ${APPEND-}" </dev/null)
}

# Tests drop their privilege, so all is readable whatever the host's modes and umask.
pack() {
	chmod -R u+w,a+rX "$1"
	(cd "$1" && find . -print0 | cpio --quiet -0 -o -H newc -R 0:0)
}
