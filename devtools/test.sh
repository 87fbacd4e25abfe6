#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/test.sh [STAGE...]
# Installs what is missing, builds with warnings as errors, and runs these stages, or all of them:
#   lint  every linter
#   docs  the guides, with warnings as errors
#   unit  the dpdk-test suites, plain and under ASan and UBSan, and the ThreadSanitizer programs
#   fuzz  each fuzzer for a few seconds
#   e2e   the end-to-end tests

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

all_stages=(lint docs unit fuzz e2e)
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

run_stage() {
	case $1 in
	lint) single devtools/lint.sh ;;
	docs) single ninja --quiet -C build guides ;;
	unit) counted build/meson-logs/testlog.junit.xml meson test -C build --no-rebuild --print-errorlogs ;;
	fuzz) single devtools/fuzz.sh ;;
	e2e) counted build/e2e.junit.xml "$PYTHON" -m pytest --junitxml=build/e2e.junit.xml --durations=5 ;;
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
say "build (at $SECONDS s)"
configure build -Dwerror=true -Dtests=true -Dsanitizers=true
ninja --quiet -C build

for stage; do
	say "$stage (at $SECONDS s)"
	run_stage "$stage" || failed_stages+=("$stage")
done

say "done in $SECONDS s${failed_stages[*]:+; failed: ${failed_stages[*]}}"
summary="$passed passed, $failed failed"
((skipped == 0)) || summary+=", $skipped skipped"
echo "$summary"
((failed == 0))
