#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/add-to-dpdk.sh DPDK_SOURCE_TREE
# Copies the driver to drivers/net/hfi1 there and its suites to app/test/hfi1, and adds both to
# DPDK's build. Running it again replaces those two directories.

tree=$(realpath -m -- "${1:-.}")

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

# write_meson_build TEMPLATE DIRECTORY: lists the directory's sources in the template.
write_meson_build() {
	local version gfni_args
	version=$(sed -n "s/^ *version: '\(.*\)',/\1/p" meson.build)
	gfni_args=$(sed -n 's/^pmd_gfni_args = //p' drivers/net/hfi1/meson.build)
	find "$2" -name '*.c' ! -name hfi1_hash_gfni.c -printf "        '%P',\n" | sort |
		sed -e "s/@VERSION@/$version/; s/@GFNI_ARGS@/$gfni_args/" \
			-e '/@SOURCES@/ {' -e 'r /dev/stdin' -e 'd }' "$1" >"$2/meson.build"
}

# add_line FILE AFTER LINE: adds the line, once, after the first that matches a pattern.
add_line() {
	grep -qxF "$3" "$1" || sed -i "0,/$2/ s//&\n$3/" "$1"
	grep -qxF "$3" "$1" || die "cannot see where to put $3 in $1; add it by hand"
}

if [[ $# != 1 || $1 == -h || $1 == --help ]]; then
	usage
	exit $(($# != 1))
fi
[[ -f $tree/lib/ethdev/ethdev_driver.h ]] || die "'$tree' is not a source tree of DPDK 22.11 or later"

driver=$tree/drivers/net/hfi1
suites=$tree/app/test/hfi1
rm -rf "$driver" "$suites"
mkdir -p "$driver"/{base,model} "$suites"

cp -r drivers/net/hfi1/. "$driver"
cp lib/hfi1/*.[ch] "$driver/base"
cp lib/hfi1_model/*.[ch] "$driver/model"
write_meson_build devtools/in-tree/driver.meson.build "$driver"
add_line "$tree/drivers/net/meson.build" "^ *'gve',$" "        'hfi1',"

cp app/test/{adapter,common,control,datapath,ethdev,model}/*.[ch] "$suites"
write_meson_build devtools/in-tree/test.meson.build "$suites"
add_line "$tree/app/test/meson.build" '^$' "subdir('hfi1')"

say "Added net/hfi1 to DPDK $(<"$tree/VERSION")"
