# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# The x86-64 guests: a native build, on a QEMU that qemu/x86-pmu.patch gives a PMU. guest.sh says
# what this file defines.

debian_arch=amd64
kernel_flavour='[0-9]-amd64'
triplet=x86_64-linux-gnu
build=$top/build/x86
patch=$top/tests/guest/qemu/x86-pmu.patch
emulator=$cache/amd64/qemu-$(cksum <"$patch" | cut -d' ' -f1)
busybox=$cache/amd64/busybox/bin/busybox
loader=ld-linux-x86-64.so.2
library_path=("$build/.libs" "/usr/lib/$triplet" "/lib/$triplet")

# The patch is for Debian 12's version.
fetch_qemu() {
	bookworm_apt source --download-only qemu
	bookworm_apt download qemu-system-data
	logged log dpkg-source -x qemu_7.2*.dsc source
	dpkg-deb --fsys-tarfile qemu-system-data_*.deb | tar -x --strip-components=4 --no-same-owner \
		./usr/share/qemu/{qboot.rom,kvmvapic.bin,pvh.bin}
	mv qboot.rom bios-microvm.bin
}

make_qemu() {
	need_tools dpkg-source meson ninja
	say "building QEMU with an x86 PMU, which takes a few minutes"
	fetch_qemu
	logged log patch -d source -p1 -i "$patch"
	echo CONFIG_MICROVM=y >source/configs/devices/x86_64-softmmu/pmu.mak
	mkdir objects
	logged log env -C objects -u CC -u CXX ../source/configure --target-list=x86_64-softmmu \
		--without-default-features --without-default-devices --with-devices-x86_64=pmu \
		--enable-tcg --enable-fdt=system --disable-werror --disable-debug-info \
		--disable-install-blobs --with-git-submodules=ignore
	logged log ninja -C objects -j"$jobs" qemu-system-x86_64
	mv objects/qemu-system-x86_64 .
	rm -rf apt objects source qemu_* ./*.deb
}

configure_guest() {
	local libperf

	[[ $(uname -m) == x86_64 ]] || die "the x86 guests need an x86-64 host"
	cached "$emulator" make_qemu
	cached "$cache/amd64/busybox" unpack_packages busybox-static
	libperf=$("$top/scripts/build-libperf" 6.12)
	configure_in "$build" --disable-static ${WERROR:+--enable-werror} --with-libperf="$libperf" \
		CC="${ccache}gcc" CXX="${ccache}g++"
}

# Decompressing the kernel here saves the emulator seconds at each boot. The header of a bzImage
# gives the number of its set-up sectors, and the offset and length of the payload after them. The
# last four bytes of the payload are not part of the stream, which is xz or zstd; zstd reads both.
unpack_image() {
	local sectors offset length

	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
	dd if="$1" iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) \
		count=$((length - 4)) bs=1M status=none | zstd -dc
}

describe_machine() {
	local cpu smp=${SMP:-1}

	case $GUEST in
	skylake) cpu=Skylake-Server,model=85,stepping=4 ;;
	icelake) cpu=Skylake-Server,model=106,stepping=6 ;;
	alderlake) cpu=Skylake-Client,model=151,stepping=2,level=0x1a smp=${SMP:-2} ;;
	zen2) cpu=EPYC,family=23,model=49,stepping=0 ;;
	zen4) cpu=EPYC,family=25,model=17,stepping=1,xlevel=0x80000022 ;;
	esac
	cpu+=",model-id=Emulated $GUEST,check=off,hypervisor=off,x-tcg-pmu=$GUEST"
	qemu=("$emulator/qemu-system-x86_64" -L "$emulator" -M "microvm,pit=on,pic=on,rtc=on"
		-cpu "$cpu" -smp "$smp,cores=$smp" -nodefaults)
	kernel_arguments="console=ttyS0 reboot=t mitigations=off tsc=reliable tsc_early_khz=1000000"
	kernel_arguments+=" nmi_watchdog=${WATCHDOG:-1}"
}
