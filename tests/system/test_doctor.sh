#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profctl doctor, and the same advice from an ordinary failure.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# diagnosed SUBJECT PATTERN [WRAPPER...]. The copy is one that any user can reach.
diagnosed() {
	cp "$build/profctl" .
	chmod a+rx . profctl
	run 1 "${@:3}" ./profctl doctor
	assert_match "^FAIL  $1 .*$2" out
	run 1 "${@:3}" ./profctl read -n 1 profile-97
	assert_match "^profctl: .*$2" err
	assert_equal 1 "$(wc -l <err)"
}

# Hides the real /lib/modules behind a folder for this kernel, with headers only.
stage_modules_folder() {
	mkdir -p /lib/modules
	mount -t tmpfs none /lib/modules
	at_exit 'umount /lib/modules'
	folder=/lib/modules/$(uname -r)
	mkdir -p "$folder/build"
	touch "$folder/build/Makefile"
}

test_ready() {
	run 0 profctl doctor
	assert_match '^ok +device' out
	assert_match "^ok +version .*$(</sys/module/dtrace_profile/version)" out
	assert_match '^Ready' out
}

test_each_step_of_installing() {
	stage_modules_folder
	at_exit load_module
	rmmod dtrace_profile
	diagnosed module 'sudo make install'
	rm "$folder/build/Makefile"
	diagnosed headers "linux-headers-$(uname -r | tr + .)"
	echo updates/dkms/dtrace_profile.ko: >"$folder/modules.dep"
	diagnosed module "not loaded; run 'sudo modprobe dtrace_profile'"
}

test_an_ordinary_user() {
	diagnosed privileges 'CAP_PERFMON.*sudo' "${nobody[@]}"
}

test_root_without_capabilities() {
	diagnosed privileges CAP_PERFMON setpriv --bounding-set -perfmon,-sys_admin
}

test_root_of_a_user_namespace() {
	diagnosed privileges 'user namespace' unshare -Ur
}

test_the_capability_without_access_to_the_device() {
	diagnosed device 'mode 0600' "${nobody[@]}" --inh-caps +perfmon --ambient-caps +perfmon
}

test_a_container_without_the_device() {
	mount -t tmpfs none /dev/dtrace
	at_exit 'umount /dev/dtrace'
	diagnosed device 'is missing'
}

test_too_many_consumers() {
	set_sysctl max_consumers 1
	exec 3</dev/dtrace/profile
	diagnosed device max_consumers
}

test_another_version_of_the_module() {
	local version
	version=$(</sys/module/dtrace_profile/version)
	LC_ALL=C sed "s/${version//./\\.}/${version//[0-9]/9}/g" "$build/profctl" >other
	chmod +x other
	run 0 ./other doctor
	assert_match "^warn +version .*$version but profctl is ${version//[0-9]/9}.*rmmod" out
}

test_usage() {
	run 0 profctl doctor --help
	assert_match '^Usage' out
	run 2 profctl doctor extra
	assert_match 'takes no arguments' err
}

run_tests
