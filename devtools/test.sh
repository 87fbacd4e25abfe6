#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/test.sh [STAGE...]
# Installs what is missing, builds with warnings as errors, and runs these stages, or all of them:
#   unit  the dpdk-test suites, plain and under ASan and UBSan, and the ThreadSanitizer programs
#   e2e   the end-to-end tests
#   lint  every linter
#   docs  the guides, with warnings as errors
#   fuzz  each fuzzer for a few seconds

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

all_stages=(unit e2e lint docs fuzz)
passed=0 failed=0 skipped=0
failed_stages=()

# counted REPORT COMMAND...: runs a command that writes a JUnit report, and adds up the results.
counted() {
	local report=$1 status=0 good=0 bad=0 left_out=0
	shift
	rm -f "$report"
	"$@" || status=$?
	if [[ -f $report ]]; then
		read -r good bad left_out < <("$PYTHON" devtools/count_results.py "$report")
	fi
	if ((status != 0 && bad == 0)); then
		bad=1
	fi
	((passed += good, failed += bad, skipped += left_out))
	return $status
}

# single COMMAND...: runs a command that counts as one test.
single() {
	if "$@"; then
		((++passed))
	else
		((++failed))
		return 1
	fi
}

# prepare STAGE...: does the part of each stage that no clock limits, and keeps its outcome.
prepare() {
	local stage
	for stage; do
		case $stage in
		lint) devtools/lint.sh ;;
		docs) ninja --quiet -C build guides ;;
		fuzz) configure_clang && ninja --quiet -C build/clang fuzzers ;;
		esac >"build/prepared/$stage.log" 2>&1 && touch "build/prepared/$stage.ok"
	done
}

# Runs it on the CPU time that the tests leave. Linux shares time between sessions first, and the
# tests' programs have their own, so a priority alone would not do.
start_preparing() {
	rm -rf build/prepared
	mkdir build/prepared
	export -f prepare configure configure_clang
	setsid chrt --idle 0 bash -c 'echo 19 >/proc/self/autogroup; prepare "$@"' test.sh "$@" 2>/dev/null &
	preparer=$!
	trap 'kill -- -$preparer 2>/dev/null || true' EXIT
}

# prepared STAGE
prepared() {
	wait $preparer || true
	trap - EXIT
	cat "build/prepared/$1.log"
	[[ -f build/prepared/$1.ok ]]
}

run_fuzzers() {
	prepared fuzz && devtools/fuzz.sh
}

run_stage() {
	case $1 in
	unit) counted build/meson-logs/testlog.junit.xml meson test -C build --no-rebuild --print-errorlogs ;;
	e2e) counted build/e2e.junit.xml "$PYTHON" -m pytest app/test/e2e --junitxml=build/e2e.junit.xml ;;
	lint | docs) single prepared "$1" ;;
	fuzz) single run_fuzzers ;;
	esac
}

for stage; do
	if [[ $stage == -h || $stage == --help ]]; then
		usage
		exit
	fi
	[[ " ${all_stages[*]} " == *" $stage "* ]] || die "no stage '$stage'; choose from: ${all_stages[*]}"
done
(($# > 0)) || set -- "${all_stages[@]}"

devtools/setup.sh --tests
refuse_installed_driver
say "build (at $SECONDS s)"
configure build -Dwerror=true -Dtests=true -Dsanitizers=true
ninja --quiet -C build all app/test/psm2-exchange
start_preparing "$@"

for stage; do
	say "$stage (at $SECONDS s)"
	run_stage "$stage" || failed_stages+=("$stage")
done

say "done in $SECONDS s${failed_stages[*]:+; failed: ${failed_stages[*]}}"
summary="$passed passed, $failed failed"
((skipped == 0)) || summary+=", $skipped skipped"
echo "$summary"
((failed == 0))
