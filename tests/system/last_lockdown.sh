#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Lockdown can't be lowered again, so these run last in their guest, in the order of their names.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

lockdown=/sys/kernel/security/lockdown

raise_lockdown() {
	[ -e $lockdown ] || mount -t securityfs none "${lockdown%/*}" || skip "no securityfs"
	[ -e $lockdown ] || skip "no lockdown in this kernel"
	echo "$1" >$lockdown
}

test_1_integrity_lets_a_loaded_module_sample() {
	raise_lockdown integrity
	run 0 profctl doctor
	assert_match '^ok +signatures +required' out
	run 0 profctl read -n 1 profile-97
}

test_2_confidentiality_forbids_sampling() {
	raise_lockdown confidentiality
	run 1 profctl doctor
	assert_match '^FAIL +lockdown .*lockdown=integrity' out
	run 1 profctl read -n 1 profile-97
	assert_match '^profctl: .*locked down.*lockdown=integrity' err
}

test_3_lockdown_is_suspected_without_securityfs() {
	[ -e $lockdown ] || skip "no lockdown in this kernel"
	run 1 unshare -m sh -c "umount ${lockdown%/*} && profctl read -n 1 profile-97"
	assert_match '^profctl: kernel lockdown' err
}

test_4_an_unsigned_module_is_refused() {
	local enforce=/sys/module/module/parameters/sig_enforce
	[ -e $enforce ] || skip "this kernel has no module signatures"
	echo 1 >$enforce
	rmmod dtrace_profile
	run 1 insmod "$modules/dtrace_profile.ko"
	run 1 profctl doctor
	assert_match '^FAIL +signatures .*sig_enforce.*mokutil --import' out
}

run_tests
