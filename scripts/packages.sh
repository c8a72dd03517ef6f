# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The Debian packages that each target needs, and their installation.

# Prints one a line. A|B is the first that apt has; a name with ? is left out if apt lacks it.
packages_for() {
	case $1 in
	build)
		printf '%s\n' autoconf automake g++ gcc libtool make pkg-config xz-utils \
			libcapstone-dev libdw-dev libelf-dev libhwloc-dev libjansson-dev \
			libiberty-dev libncurses-dev libpfm4-dev zlib1g-dev 'valgrind?'
		;;
	check) printf '%s\n' libcmocka-dev python3 'linux-perf?' ;;
	bench | bench-*)
		packages_for check && packages_for check-guest
		printf '%s\n' libbenchmark-dev libpapi-dev llvm 'libc6-dbg?' 'uftrace?' \
			libabsl-dev libgmock-dev libleveldb-dev libsnappy-dev
		;;
	check-asan) packages_for check && echo 'linux-source-6.1?' ;;
	check-tsan | check-old-glibc) packages_for check ;;
	check-musl) packages_for check && printf '%s\n' cmake dpkg-dev musl-tools ;;
	check-generic) packages_for check && echo clang ;;
	check-guest)
		printf '%s\n' cpio g++-aarch64-linux-gnu gcc-aarch64-linux-gnu linux-source-6.12 \
			qemu-system-arm
		# The x86 guest's QEMU is built from Debian's source.
		printf '%s\n' dpkg-dev libfdt-dev libglib2.0-dev libpixman-1-dev meson ninja-build zstd
		;;
	installcheck | distcheck)
		packages_for check
		printf '%s\n' clang cmake g++-aarch64-linux-gnu groff-base libudev-dev meson
		;;
	fuzz) printf '%s\n' clang libclang-rt-dev llvm ;;
	lint)
		printf '%s\n' clang-format clang-tidy g++-aarch64-linux-gnu git libbenchmark-dev \
			libcmocka-dev liblua5.4-dev libsqlite3-dev libopenmpi-dev libpapi-dev mypy shellcheck
		;;
	# Other people's tools, against which tests check ours. Without one, its tests are skipped.
	peers)
		printf '%s\n' ccache chromium dwz libbenchmark-dev libbenchmark-tools libc6-dbg libopenmpi-dev lld llvm \
			openmpi-bin python3-greenlet python3-scipy locales tmux valgrind liblua5.4-dev \
			libsqlite3-dev qemu-user
		;;
	packaging) printf '%s\n' debhelper debootstrap dpkg-dev fakeroot git lintian ;;
	esac
}

# Installing Debian's prometheus would start a server, so its one tool is unpacked instead.
unpack_promtool() {
	logged log apt-get -oAPT::Sandbox::User="$(id -un)" download prometheus
	dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=3 ./usr/bin/promtool
	rm ./*.deb
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command -v sudo >/dev/null || die "there is no sudo; run this as root, then try again: $*"
		sudo "$@"
	fi
}

# Prints the names that installed packages have or provide.
installed_packages() {
	dpkg-query -W -f '${db:Status-Status} ${Package},${Provides}\n' | sed -n 's/^installed //p' |
		tr , '\n' | awk 'NF { print $1 }'
}

# Prints the first of a package's names that apt can install.
choose_package() {
	local name names

	IFS='|' read -ra names <<<"${1%\?}"
	for name in "${names[@]}"; do
		[[ $(LC_ALL=C apt-cache policy "$name") != *'Candidate: '[0-9]* ]] || {
			echo "$name"
			return
		}
	done
	[[ $1 == *\? ]] || echo "${names[0]}"
}

# Prints the packages that are not installed under any of their names.
missing_packages() {
	local installed package names

	installed=$(installed_packages)
	printf '%s\n' "$@" | sort -u | while read -r package; do
		names=${package%\?}
		grep -qFx "${names//|/$'\n'}" <<<"$installed" || echo "$package"
	done
}

install_packages() {
	local missing package chosen=()

	if ! command -v apt-get >/dev/null; then
		say "this system has no apt. If the build fails, install its equivalents of these:"
		printf '%s\n' "$@" | sed 's/[|?].*//' | sort -u | xargs | fold -s >&2
		return
	fi
	mapfile -t missing < <(missing_packages "$@")
	# An optional package that apt is known to lack is no reason to ask for a password every time.
	for package in "${missing[@]}"; do
		[[ $package == *\? && -z $(choose_package "$package") ]] || chosen+=("$package")
	done
	((${#chosen[@]})) || return 0

	say "installing ${chosen[*]%%[|?]*}"
	as_root apt-get -qq update || say "going on with the package lists that apt has"
	mapfile -t chosen < <(for package in "${missing[@]}"; do choose_package "$package"; done)
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
		-o Dpkg::Use-Pty=0 install --no-install-recommends "${chosen[@]}" >/dev/null
}
