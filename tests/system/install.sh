#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# 'make install' and 'make uninstall', with the real DKMS. 'make check-packages' goes further.
# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/../packages/lib.sh"

# With a build folder that has only profctl, make has no dependencies to read.
project_make() {
	install -D "$build/profctl" built/profctl
	make --no-print-directory -C "$top" -o tools "BUILD=$PWD/built" "$1"
}

test_1_install_stops_without_headers() {
	set_up_guest
	run 2 project_make install
	assert_match "No kernel headers in /lib/modules/$running/build" err
	assert_equal '' "$(leftovers)"
}

test_2_install_gives_a_module_that_modprobe_finds() {
	add_headers "$kernel"
	run 0 project_make install
	assert_installed "$new" "$kernel"

	for name in dtrace_profile profile; do
		modprobe "$name"
		run 0 /usr/local/bin/profctl -qn 'tick-10ms { printf("fired"); exit(0); }'
		assert_match '^fired$' out
		rmmod dtrace_profile
	done
	test -s /usr/local/share/man/man1/profctl.1
	test -s /usr/local/share/man/man4/dtrace_profile.4
	test -s /usr/local/share/bash-completion/completions/profctl
	test -s /usr/local/lib/systemd/system/profctl.service
	test -x /usr/local/share/profctl/examples/top.d
}

test_3_uninstall_leaves_nothing() {
	modprobe profile
	test -n "$(leftovers)"
	run 0 project_make uninstall
	assert_nothing_is_left
}

run_tests
