# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The ARM64 guest: a cross build, on Debian's own QEMU. guest.sh says what this file defines.

debian_arch=arm64
kernel_flavour=-cloud-arm64
triplet=aarch64-linux-gnu
build=$top/build/arm64
sysroot_packages=(busybox-static libc6-dev libcapstone-dev libcmocka-dev libdw-dev libelf-dev
	libhwloc-dev libjansson-dev libpapi-dev libpfm4-dev libstdc++6)
sysroot=$cache/arm64/sysroot-$(cksum <<<"${sysroot_packages[*]}" | cut -d' ' -f1)
busybox=$sysroot/bin/busybox
loader=ld-linux-aarch64.so.1
library_path=("$build/.libs" "$sysroot/usr/lib/$triplet")

make_sysroot() {
	unpack_packages "${sysroot_packages[@]}"
	cat >pkg-config <<-END
		#!/bin/sh
		export PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR='$PWD'
		export PKG_CONFIG_LIBDIR='$PWD/usr/lib/$triplet/pkgconfig'
		export PKG_CONFIG_SYSTEM_INCLUDE_PATH='$PWD/usr/include:$PWD/usr/include/$triplet'
		export PKG_CONFIG_SYSTEM_LIBRARY_PATH='$PWD/usr/lib/$triplet'
		exec pkg-config "\$@"
	END
	chmod +x pkg-config
}

configure_guest() {
	local libperf

	need_tools qemu-system-aarch64 "$triplet-gcc" "$triplet-g++"
	cached "$sysroot" make_sysroot
	libperf=$("$top/scripts/build-libperf" 6.12 arm64)
	configure_in "$build" --host=$triplet --disable-static ${WERROR:+--enable-werror} \
		--with-libperf="$libperf" PKG_CONFIG="$sysroot/pkg-config" \
		CC="$ccache$triplet-gcc --sysroot=$sysroot" CXX="$ccache$triplet-g++ --sysroot=$sysroot"
}

unpack_image() {
	cat "$1"
}

describe_machine() {
	qemu=(qemu-system-aarch64 -M virt -cpu "${CPU:-neoverse-n1}" -smp "${SMP:-1}")
	kernel_arguments=console=ttyAMA0
}
