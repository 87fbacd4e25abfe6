#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/fuzz.sh [SECONDS [TOPIC...]]
# Builds the libFuzzer targets, app/test/fuzz/fuzz_<topic>.c, with ASan and UBSan, and runs each
# for SECONDS (default 3). Inputs, logs and findings stay in build/clang/fuzz/<topic>.

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

fuzz() {
	local topic=$1 work=build/clang/fuzz/$1
	mkdir -p "$work/corpus"
	if UBSAN_OPTIONS=print_stacktrace=1 "build/clang/app/test/fuzz/fuzz_$topic" \
		-max_total_time="$seconds" -timeout=20 -artifact_prefix="$work/" \
		"$work/corpus" >"$work/log" 2>&1; then
		echo "fuzz_$topic: $(grep '^Done' "$work/log")"
	else
		tail -n 60 "$work/log"
		echo "fuzz_$topic: failed; to repeat it, give the program the input named above"
		return 1
	fi
}

if [[ ${1-} == -h || ${1-} == --help ]]; then
	usage
	exit
fi
seconds=${1-3}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "'$seconds' is not a number of seconds; try --help"
topics=("${@:2}")
if ((${#topics[@]} == 0)); then
	mapfile -t topics < <(find app/test/fuzz -name 'fuzz_*.c' -printf '%f\n' | sed 's/^fuzz_//; s/\.c$//' | sort)
fi
((${#topics[@]} > 0)) || die "app/test/fuzz holds no target"
for topic in "${topics[@]}"; do
	[[ -f app/test/fuzz/fuzz_$topic.c ]] || die "there is no app/test/fuzz/fuzz_$topic.c"
done

configure_clang
ninja --quiet -C build/clang "${topics[@]/#/app/test/fuzz/fuzz_}"

export -f fuzz
export seconds
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${topics[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
