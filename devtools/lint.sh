#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/lint.sh [FILE...]
# Runs every linter on the whole tree, or on these files, named from the top of the tree.

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

PATH=$PATH:$PWD/.deps/ruff/bin
max_lines=600
status=0

# each PATTERN COMMAND...: runs the command on the files whose names match, if there are any.
each() {
	local pattern=$1 matching
	shift
	mapfile -t matching < <(printf '%s\n' "${files[@]}" | grep -P "$pattern")
	if ((${#matching[@]} > 0)) && ! "$@" "${matching[@]}"; then
		echo "lint.sh: $1 failed" >&2
		status=1
	fi
}

# shellcheck disable=SC2317 # called through each
check_headers_and_sizes() {
	local file result=0
	for file; do
		if ! head -n 2 "$file" | grep -q 'SPDX-License-Identifier: BSD-3-Clause'; then
			echo "$file: no SPDX line at the top"
			result=1
		fi
		if (($(wc -l <"$file") > max_lines)); then
			echo "$file: over $max_lines lines; split it"
			result=1
		fi
	done
	return "$result"
}

# shellcheck disable=SC2317 # called through each
check_no_optional_library() {
	if grep -HnE 'find_library\(.*required *: *false' "$@"; then
		echo "meson remembers a library as missing after it is installed; build its user on request"
		return 1
	fi
}

# shellcheck disable=SC2317 # called through each
tidy() {
	configure_clang &&
		"$PYTHON" devtools/compile_database.py build/clang build/clang/tidy "$@" &&
		printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p build/clang/tidy \
			--extra-arg=-fno-caret-diagnostics
}

case ${1-} in
-h | --help)
	usage
	exit
	;;
'')
	mapfile -t files < <(find .ci app config devtools doc drivers lib meson.build -type f | sort)
	;;
*)
	files=("$@")
	for file; do
		[[ -f $file ]] || die "no file '$file'; name it from the top of the tree"
	done
	;;
esac

# Commands have no suffix.
scripts='\.sh$|^\.ci/run$|^app/test/realkernel/guest/[^.]*$'

each "\.(c|h|py|rst|build)$|$scripts" check_headers_and_sizes
each 'meson\.build$' check_no_optional_library
each '\.[ch]$' clang-format --dry-run --Werror
each "$scripts" shellcheck --external-sources
each '\.py$' ruff check --quiet
each '\.py$' ruff format --quiet --diff
each '^(?!app/test/).*\.py$' mypy --no-error-summary --cache-dir build/mypy
each '\.c$' tidy
exit $status
