# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors
# shellcheck shell=bash disable=SC2154 # run.sh writes the settings

# Loads hfi1, brings the ports up, runs the command and powers off.

exchange=/run/realkernel
: >$exchange/booted

prepare_system() {
	local index
	mkdir -p /dev/pts /dev/shm /dev/hugepages /lib/modules
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	mount -t devpts devpts /dev/pts
	mount -t tmpfs shm /dev/shm
	mount -t hugetlbfs huge /dev/hugepages
	mount -t debugfs debug /sys/kernel/debug
	ln -sfn "$kernel/lib/modules/$(uname -r)" /lib/modules/
	ln -s "$prepared/firmware" /run/firmware
	for index in "${!shares[@]}"; do
		mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 "share$index" "${shares[index]}" || return
	done
	ip link set lo up
}

export HOME=/root LANG=C.UTF-8
if { prepare_system && rk-load; } >>$exchange/output 2>&1; then
	echo "realkernel: the command starts" >/dev/kmsg
	(cd "$directory" && exec setsid -w "${command[@]}") </dev/null >>$exchange/output 2>&1
	echo $? >$exchange/status
fi
dmesg --raw >$exchange/dmesg
sync
echo o >/proc/sysrq-trigger
while :; do :; done # init must not end, and no program can be loaded any more
