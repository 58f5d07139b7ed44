#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What can be told of the packages without installing them.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

made=$build/packages

test_lintian_finds_nothing() {
	lintian --fail-on error,warning "$made"/new/*.deb
}

# The old release differs from this one in dkms.conf alone.
test_the_version_comes_from_one_place() {
	local package
	for package in "$made"/old/*.deb; do
		assert_equal 0.0.1 "$(dpkg-deb -f "$package" Version)"
	done
	test -f "$made/old/dtrace-profile-0.0.1.tar.gz"
	run 0 "$made/old/profctl" --version
	assert_match ' 0\.0\.1$' out
}

test_the_tarball_makes_itself_again() {
	tar -xf "$made"/new/*.tar.gz
	make -s -C dtrace-profile-* dist BUILD=build
	cmp "$made"/new/*.tar.gz dtrace-profile-*/build/*.tar.gz
}

test_the_packaged_header_is_enough_for_the_packaged_example() {
	local package
	for package in "$made"/new/{dtrace-profile-dkms,profctl}_*.deb; do
		dpkg-deb -x "$package" .
	done
	gcc -Iusr/include usr/share/doc/profctl/example-client.c
}

run_tests
