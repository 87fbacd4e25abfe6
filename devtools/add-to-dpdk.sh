#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

# Usage: devtools/add-to-dpdk.sh [--without-model] DPDK_SOURCE_TREE
# Copies the driver to drivers/net/hfi1 there and its suites to app/test/hfi1, and adds both to
# DPDK's build. Running it again replaces those two directories.
#   --without-model  leave out the software adapter, and the suites, which run on it

with_model=true
words=()
for word; do
	case $word in
	--without-model) with_model=false ;;
	*) words+=("$word") ;;
	esac
done
tree=$(realpath -m -- "${words[0]:-.}")

# shellcheck source=devtools/common.sh
. "$(dirname "$0")/common.sh"

# copy_sources FROM TO: copies the C files and headers, each into its folder.
copy_sources() {
	mkdir -p "$2"
	(cd "$1" && find . -name '*.[ch]' -exec cp --parents --target-directory="$2" {} +)
}

# list DIRECTORY NAME FORMAT: prints the files of that name as the lines of a Meson list.
list() {
	(cd "$1" && find . -name "$2" -printf "        '$3',\n" | LC_ALL=C sort -u)
}

# setting FILE SED_SCRIPT: prints a part of our own build, so that both builds stay alike.
setting() {
	sed -nE "$2" "$1" | grep . || die "$1 has nothing that matches $2; update this script"
}

# write_meson_build TEMPLATE DIRECTORY
write_meson_build() {
	local line
	while IFS= read -r line; do
		case $line in
		*@SOURCES@) list "$2" '*.c' %P ;;
		*@FOLDERS@) list "$2" '*.h' %h | sed "s,'\./,'," ;;
		*@TUNING_ARGS@) setting config/meson.build "s/.*('(-mtune|-falign-functions|--param)=[^']*').*/        \1,/p" ;;
		*@SIMD_ARGS@) setting config/meson.build '/^simd_args = \{/,/^\}/ { /^ /p }' ;;
		*@VERSION@) setting meson.build "s/^ *version: '(.*)',/        '-DHFI1_VERSION=\"\1\"',/p" ;;
		*) printf '%s\n' "$line" ;;
		esac
	done <"$1" >"$2/meson.build"
}

# add_line FILE AFTER LINE: adds the line, once, after the first that matches a pattern.
add_line() {
	grep -qxF "$3" "$1" || sed -i "0,/$2/ s//&\n$3/" "$1"
	grep -qxF "$3" "$1" || die "cannot see where to put $3 in $1; add it by hand"
}

# A folder with a meson.build holds programs of its own, as e2e does.
add_suites() {
	local folder
	for folder in app/test/*/; do
		if [[ $folder != app/test/e2e/ && ! -f $folder/meson.build ]]; then
			copy_sources "$folder" "$suites/${folder#app/test/}"
		fi
	done
	write_meson_build devtools/in-tree/test.meson.build "$suites"
	add_line "$tree/app/test/meson.build" '^$' "subdir('hfi1')"
}

for word in "${words[@]}"; do
	if [[ $word == -h || $word == --help ]]; then
		usage
		exit
	fi
	[[ $word != -* ]] || die "no option '$word'; the only one is --without-model"
done
if ((${#words[@]} != 1)); then
	usage
	exit 1
fi
[[ -f $tree/lib/ethdev/ethdev_driver.h ]] || die "'$tree' is not a source tree of DPDK 22.11 or later"

driver=$tree/drivers/net/hfi1
suites=$tree/app/test/hfi1
rm -rf "$driver" "$suites"

copy_sources drivers/net/hfi1 "$driver"
copy_sources lib/hfi1 "$driver/base"
if $with_model; then
	copy_sources lib/hfi1_model "$driver/model"
	add_suites
else
	mkdir "$driver/model"
	cp lib/hfi1_model/hfi1_model.h devtools/in-tree/hfi1_model_absent.c "$driver/model"
	sed -i "/^subdir('hfi1')$/d" "$tree/app/test/meson.build"
fi
write_meson_build devtools/in-tree/driver.meson.build "$driver"
add_line "$tree/drivers/net/meson.build" "^ *'gve',$" "        'hfi1',"

say "Added net/hfi1 to DPDK $(<"$tree/VERSION")"
