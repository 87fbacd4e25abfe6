#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/realkernel.sh [OPTION...] [-- OPTION-OF-RUN.SH...]
# Installs and builds what is missing, and runs the tests of app/test/realkernel on Debian's hfi1
# module under QEMU, with each kernel and each delay. Logs are left in build/realkernel.
#   --kernel SERIES  only this kernel, not both 6.1 and 6.12
#   --delay US       only this time for a packet to leave, not both 0 and 20
#   -k EXPRESSION    only the tests that match, as with pytest
#   --quick          only the tests of devtools/test.sh, by default on 6.1 with no delay
#   --no-build       install and build nothing

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

rig=app/test/realkernel
logs=build/realkernel
kernels=() delays=() expression='' quick='' build=yes
# The tests count violations themselves, and test_overheat causes the rest.
expected='violation|Critical temperature|Aborted freeze|Failed to transition to Offline'

# run_tests NAME MARKERS RUN-OPTION...: runs the chosen tests that have those markers in one guest.
run_tests() {
	local to=$PWD/$logs/$1 status=0
	local pytest=("$PYTHON" -m pytest "$rig/tests" -m "$2${quick:+ and quick}" -k "$expression")
	"${pytest[@]}" --collect-only >/dev/null || status=$?
	((status != 5)) || return 0 # pytest's status when no test is chosen
	say "$1 (at $SECONDS s)"
	mkdir -p "$to"
	counted "$to/junit.xml" "$rig/run.sh" --timeout 7200 --share "$to" --keep "$to" \
		--allow "$expected" --env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 "${@:3}" -- \
		"${pytest[@]}" -v --junitxml="$to/junit.xml"
}

# shellcheck disable=SC2317 # called through single
violation_fails_a_run() {
	local status=0
	say "a violation fails a run (at $SECONDS s)"
	"$rig/run.sh" --kernel "${kernels[0]}" -- rk-misuse jkey || status=$?
	((status == 123))
}

while (($# > 0)); do
	case $1 in
	--kernel | --delay | -k) (($# > 1)) || die "$1 needs a value; try --help" ;;&
	--kernel) kernels+=("$2") && shift ;;
	--delay) delays+=("$2") && shift ;;
	-k) expression=$2 && shift ;;
	--quick) quick=yes ;;
	--no-build) build='' ;;
	--) shift && break ;;
	-h | --help) usage && exit ;;
	*) die "unknown argument '$1'; try --help" ;;
	esac
	shift
done
if [[ $quick ]]; then
	kernels=("${kernels[@]:-6.1}") delays=("${delays[@]:-0}")
fi
((${#kernels[@]} > 0)) || kernels=(6.1 6.12)
((${#delays[@]} > 0)) || delays=(0 20)
for delay in "${delays[@]}"; do
	[[ $delay =~ ^[0-9]{1,6}$ ]] || die "bad delay '$delay'; give microseconds, such as 20"
done

if [[ $build ]]; then
	devtools/setup.sh --tests "${kernels[@]}"
	refuse_installed_driver
	configure build -Dtests=true
	ninja --quiet -C build drivers/librte_net_hfi1.so app/dpdk-hfi1 app/dpdk-hfi1-tap realkernel
fi
rm -rf "$logs"

failed_runs=()
for kernel in "${kernels[@]}"; do
	for delay in "${delays[@]}"; do
		name=linux-$kernel-delay-$delay
		options=(--kernel "$kernel" --device "delay-us=$((10#$delay))" "$@")
		run_tests "$name" 'not cabled' "${options[@]}" || failed_runs+=("$name")
		run_tests "$name-cabled" cabled --device cable=on --no-activate "${options[@]}" ||
			failed_runs+=("$name-cabled")
	done
done
((passed + failed > 0)) || die "no test matches '$expression'; they are in $rig/tests"
if [[ -z $quick$expression ]]; then
	single violation_fails_a_run || failed_runs+=(violation)
fi
conclude "${failed_runs[@]}"
