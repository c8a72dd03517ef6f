# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Unpacks Debian's packages for the architecture $debian_arch into the current directory. apt keeps
# a private state for them, so this needs no privilege and leaves the host's packages alone.

guest_apt() {
	"$1" -oAPT::Architecture="$debian_arch" -oAPT::Architectures="$debian_arch" \
		-oDir::State::Lists="$PWD/apt/lists" -oDir::State::Status="$PWD/apt/status" \
		-oDir::Cache="$PWD/apt" -oAPT::Sandbox::User="$(id -un)" -oAcquire::Retries=3 \
		-oDebug::NoLocking=true "${@:2}"
}

# The arguments are options for apt.
# shellcheck disable=SC2120 # only x86.sh passes any
read_package_lists() {
	command -v apt-get >/dev/null || die "the guest is made of Debian's packages and needs apt"
	mkdir -p apt/lists/partial apt/archives/partial
	: >apt/status
	# A repository without this architecture is no obstacle; a missing package is reported later.
	guest_apt apt-get "$@" update >apt/update.log 2>&1 || cat apt/update.log >&2
}

# Unpacks the packages and all that they depend on.
unpack_packages() {
	local package link

	say "fetching for $debian_arch: $*"
	read_package_lists
	logged apt/log guest_apt apt-get install -y --download-only --no-install-recommends "$@"
	mkdir -p usr/{bin,lib,sbin}
	ln -s usr/{bin,lib,sbin} .
	for package in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/{doc,locale,man,perl} --exclude='*.la'
	done
	rm -rf apt
	find . -type l -lname '/*' | while read -r link; do
		ln -sfn "$PWD$(readlink "$link")" "$link"
	done
}

# Leaves the newest kernel of a series as "image", and lib/modules with dummy.ko alone.
make_kernel() {
	local package module modules

	read_package_lists
	package=$(guest_apt apt-cache pkgnames "linux-image-$1." | grep -E -- "$kernel_flavour\$" |
		sort -V | tail -n 1) || die "apt has no $debian_arch kernel of the $1 series"
	say "fetching $package"
	logged apt/log guest_apt apt-get download "$package"
	dpkg-deb --fsys-tarfile ./*.deb | tar -x -C apt --no-same-owner --wildcards \
		'./boot/vmlinuz-*' '*/net/dummy.ko*'
	unpack_image apt/boot/vmlinuz-* >image
	module=$(find apt -name 'dummy.ko*')
	modules=modules/${package#linux-image-}
	mkdir -p "$modules/kernel/drivers/net"
	xz -dcf "$module" >"$modules/kernel/drivers/net/dummy.ko"
	echo kernel/drivers/net/dummy.ko: >"$modules/modules.dep"
	rm -rf apt ./*.deb
}

# Prints the directory that holds the kernel of a series.
fetch_kernel() {
	[[ $1 =~ ^[0-9]+\.[0-9]+$ ]] || die "KERNEL is a series such as 6.1 or 6.12, not $1"
	cached "$cache/$debian_arch/kernel-$1" make_kernel "$1"
	echo "$cache/$debian_arch/kernel-$1"
}
