#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What a packager uses: the source tarball, and an installation into a folder.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

make_tree() {
	mkdir -p tree/{build,'a folder'}
	cd tree
	echo 'PACKAGE_VERSION="1.2.3"' >dkms.conf
	touch 'a folder/script' build/object
	chmod 700 'a folder/script'
}

test_the_tarball_has_the_sources_with_plain_modes() {
	make_tree
	"$top/tools/packaging/dist" build
	assert_equal "-rwxr-xr-x 0/0 dtrace-profile-1.2.3/a folder/script
-rw-r--r-- 0/0 dtrace-profile-1.2.3/dkms.conf" \
		"$(tar -tvf build/dtrace-profile-1.2.3.tar.gz | sed -E 's/ +[0-9]+ [0-9-]+ [0-9:]+//')"
}

test_the_tarball_leaves_out_an_earlier_one() {
	make_tree
	"$top/tools/packaging/dist" "$PWD/elsewhere"
	cp elsewhere/*.tar.gz ../first
	"$top/tools/packaging/dist" "$PWD/elsewhere"
	cmp ../first elsewhere/*.tar.gz
}

test_destdir_takes_everything_and_gives_it_back() {
	local staged=(make -s -C "$top" -o tools "BUILD=$build" "DESTDIR=$PWD/stage" PREFIX=/opt)
	"${staged[@]}" install
	cmp "$build/profctl" stage/opt/bin/profctl
	diff -r "$top/module" stage/usr/src/dtrace-profile-*/module
	"${staged[@]}" uninstall
	assert_equal '' "$(find stage -type f)"
}

test_each_link_of_the_installed_pages_leads_somewhere() {
	local link
	make -s -C "$top" -o tools "BUILD=$build" "DESTDIR=$PWD/stage" PREFIX=/opt install
	grep -hoP '\]\(\K[^)#]+' stage/opt/share/doc/profctl/*.md | sort -u >links
	assert_match 'examples/.*\.d$' links
	while read -r link; do
		[ -e "stage/opt/share/doc/profctl/$link" ] || fail "$link is not installed"
	done <links
}

run_tests
