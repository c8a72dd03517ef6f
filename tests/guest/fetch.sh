# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# Unpacks the guest's packages and kernels into the current directory.

# shellcheck source=scripts/debian.sh
. "$top/scripts/debian.sh"

# Unpacks the packages and all that they depend on.
unpack_packages() {
	local package link

	say "fetching for $debian_arch: $*"
	read_package_lists
	logged apt/log private_apt apt-get install -y --download-only --no-install-recommends "$@"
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
	package=$(private_apt apt-cache pkgnames "linux-image-$1." | grep -E -- "$kernel_flavour\$" |
		sort -V | tail -n 1) || die "apt has no $debian_arch kernel of the $1 series"
	say "fetching $package"
	logged apt/log private_apt apt-get download "$package"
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
