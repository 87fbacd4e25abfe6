# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# shellcheck shell=bash disable=SC2154 # setup.sh sets scratch

# The part of devtools/setup.sh that fills .deps/realkernel. Each step is skipped once it is done.
# Packages are unpacked and not installed, so the host gets no new kernel and no service.

prepared=$PWD/.deps/realkernel

# download PACKAGE: leaves it as $scratch/PACKAGE.deb.
download() {
	say "Fetching $1"
	(cd "$scratch" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1") ||
		die "cannot fetch $1; run apt-get update, and try again"
	mv "$scratch/$1"_*.deb "$scratch/$1.deb"
}

# The device is loaded into Debian's QEMU, so it needs the headers of exactly that version.
prepare_qemu_headers() {
	local to=$prepared/qemu work=$scratch/qemu version
	version=$(dpkg-query -Wf '${source:Version}' qemu-system-x86)
	if grep -qsxF "$version" "$to/version"; then
		return
	fi
	fetch_source qemu "$version" "$work"
	mkdir "$work/generated"
	if ! (cd "$work/generated" &&
		PATH=/usr/bin:$PATH ../configure --without-default-features --target-list= \
			--enable-modules --disable-install-blobs --with-git-submodules=ignore &&
		"$PYTHON" ../scripts/qapi-gen.py -b -o qapi ../qapi/qapi-schema.json) &>"$work/log"; then
		cat "$work/log" >&2
		die "cannot generate the headers of QEMU $version"
	fi
	rm -rf "$to"
	mkdir "$to"
	cp -rL "$work/include" "$to"
	cp -r "$work/generated"/{config-host.h,qapi} "$to/include"
	: >"$to/include/config-poison.h"
	echo "$version" >"$to/version"
}

# Register offsets and bit positions come from the macros in Linux's own headers.
prepare_linux_headers() {
	local to=$prepared/linux driver=drivers/infiniband/hw/hfi1 package=linux-source-6.1
	[[ ! -e $to/hfi1_macros.h ]] || return 0
	download $package
	mkdir -p "$to"
	dpkg-deb --fsys-tarfile "$scratch/$package.deb" | tar -xO ./usr/src/$package.tar.xz | xz -dT0 |
		tar -x -C "$to" --strip-components=1 --wildcards "*/$driver/*.h" \
			'*/include/rdma/opa_port_info.h'
	: >"$to/include/rdma/opa_smi.h" # rk-fm.c has the little that is needed of it
	(cd "$to/$driver" && cat chip_registers.h chip.h common.h sdma.h exp_rcv.h) |
		awk '/^#define/ || more { print; more = /\\$/ }' >"$to/macros"
	mv "$to/macros" "$to/hfi1_macros.h"
}

# unpack DIRECTORY PACKAGE...
unpack() {
	local to=$prepared/$1 package
	[[ ! -e $to ]] || return 0
	for package in "${@:2}"; do
		download "$package"
		dpkg-deb -x "$scratch/$package.deb" "$to.partial"
	done
	mv "$to.partial" "$to"
}

# prepare_kernel SERIES: takes the newest kernel of that series.
prepare_kernel() {
	local to=$prepared/kernel-$1 package release
	[[ ! -e $to/release ]] || return 0
	package=$(apt-cache pkgnames "linux-image-$1." |
		grep -E '^linux-image-[0-9.]+(-[0-9]+|\+deb[0-9]+)-amd64$' | sort -V | tail -n 1) ||
		die "apt knows no kernel of series '$1'; give 6.1 or 6.12, or run apt-get update"
	release=${package#linux-image-}
	rm -rf "$to"
	unpack "kernel-$1" "$package"
	[[ -d $to/lib ]] || ln -s usr/lib "$to/lib"
	/sbin/depmod -b "$to" "$release"
	ln -s "boot/vmlinuz-$release" "$to/vmlinuz"
	echo "$release" >"$to/release"
}

# build_initramfs SERIES: guest/init, with the modules that it needs to reach the host's files.
build_initramfs() {
	local kernel=$prepared/kernel-$1 init=app/test/realkernel/guest/init tree=$scratch/initramfs-$1
	local module count=10
	[[ ! $kernel/initramfs -nt $init ]] || return 0
	install -D "$prepared/busybox/bin/busybox" "$tree/bin/busybox"
	install "$init" "$tree/init"
	mkdir "$tree/modules"
	/sbin/modprobe -C /dev/null -d "$kernel" -S "$(<"$kernel/release")" --show-depends \
		-a virtio_pci 9pnet_virtio 9p overlay |
		sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' |
		while IFS= read -r module; do
			xz -dcf "$module" >"$tree/modules/$count.ko"
			count=$((count + 1))
		done
	(cd "$tree" && find . | bin/busybox cpio -o -H newc 2>/dev/null) >"$kernel/initramfs.partial"
	mv "$kernel/initramfs.partial" "$kernel/initramfs"
}

# prepare_realkernel SERIES...
prepare_realkernel() {
	local series
	mkdir -p "$prepared"
	prepare_qemu_headers
	prepare_linux_headers
	"$PYTHON" app/test/realkernel/firmware.py "$prepared/firmware"
	unpack busybox busybox-static
	unpack opa-fm libibumad3 opa-fm
	for series; do
		prepare_kernel "$series"
		build_initramfs "$series"
	done
}
