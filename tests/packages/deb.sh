#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The life of the Debian packages, with the real dpkg, DKMS and Kbuild.
# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

second=$(<"$second_kernel/release")

install_packages() {
	run 0 dpkg -i "$made/$1"/{dtrace-profile-dkms,profctl}_*.deb
}

test_1_without_headers_the_packages_say_what_is_missing() {
	set_up_guest
	install_packages old
	assert_match 'kernel headers for this kernel do not seem to be installed' err
	run 1 profctl doctor
	assert_match "^FAIL +headers .*linux-headers-$running" out
}

test_2_the_module_is_built_when_the_headers_arrive() {
	add_headers "$kernel"
	run 0 /etc/kernel/header_postinst.d/dkms "$running"
	assert_installed "$old" "$kernel"
	modprobe dtrace_profile
	assert_equal /usr/bin/profctl "$(command -v profctl)"
	assert_the_one_liner_runs
}

test_3_an_upgrade_disturbs_no_consumer() {
	start_consumer
	install_packages new
	assert_match "^dtrace_profile $old is still loaded" out
	stop_consumer
	assert_installed "$new" "$kernel"
	assert_the_old_module_serves_until_reloaded
}

test_4_a_kernel_that_is_not_running() {
	add_kernel "$second_kernel"
	add_headers "$second_kernel"
	run 0 dkms build "dtrace-profile/$new" -k "$second"
	run 0 dkms install "dtrace-profile/$new" -k "$second"
	assert_installed "$new" "$second_kernel"
}

test_5_make_leaves_the_packages_alone() {
	leftovers >before
	cd "$top"
	tools/packaging/install install 2>"$OLDPWD/err" && fail "it installed over the package"
	tools/packaging/install uninstall
	cd "$OLDPWD"
	assert_match '^The package dtrace-profile-dkms is installed' err
	leftovers | diff before -
	test -c /dev/dtrace/profile
}

test_6_a_module_in_use_does_not_fail_a_removal() {
	start_consumer
	run 0 /var/lib/dpkg/info/dtrace-profile-dkms.postrm remove
	assert_match '^dtrace_profile stays loaded' err
	stop_consumer
}

test_7_removal_leaves_nothing() {
	test -n "$(leftovers)"
	run 0 dpkg --purge dtrace-profile-dkms profctl
	assert_nothing_is_left
}

run_tests
