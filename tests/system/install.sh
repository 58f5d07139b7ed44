#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# 'make install' and 'make uninstall', with the real DKMS.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

kernel=${kernel:?}
release=$(uname -r)
project_make=(make --no-print-directory -C "$top" "BUILD=$build")

# The guest's root is the host's, which need have neither this kernel nor DKMS.
give_guest_dkms() {
	mkdir -p /lib/modules /var/lib/dkms
	mount -t tmpfs modules /lib/modules
	mount -t tmpfs dkms /var/lib/dkms
	mkdir "/lib/modules/$release"
	touch "/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	cp -R "$kernel"/../dkms/{etc,usr} /
}

installed_files() {
	find /usr/src/dtrace* /usr/local/{bin,share/man/,share/bash-completion,share/profctl,share/doc/,include/linux} /lib/modules/ /var/lib/dkms \
		\( -name 'profctl*' -o -name 'dtrace[-_]profile*' \) 2>/dev/null || true
}

test_1_install_stops_without_headers() {
	give_guest_dkms
	run 2 "${project_make[@]}" install
	assert_match "No kernel headers in /lib/modules/$release/build" err
}

test_2_install_gives_a_module_that_modprobe_finds() {
	ln -s "$kernel/build" "/lib/modules/$release/build"
	rmmod dtrace_profile
	run 0 "${project_make[@]}" install
	run 0 dkms status
	assert_match "^dtrace-profile/.*, $release, x86_64: installed$" out

	for name in dtrace_profile profile; do
		modprobe "$name"
		run 0 /usr/local/bin/profctl -qn 'tick-10ms { printf("fired"); exit(0); }'
		assert_match '^fired$' out
		rmmod dtrace_profile
	done
	test -s /usr/local/share/man/man1/profctl.1
	test -s /usr/local/share/man/man4/dtrace_profile.4
	test -s /usr/local/share/bash-completion/completions/profctl
	test -x /usr/local/share/profctl/examples/top.d
}

test_3_uninstall_leaves_nothing() {
	modprobe profile
	test -n "$(installed_files)"
	run 0 "${project_make[@]}" uninstall
	assert_equal '' "$(installed_files)"
	test ! -e /dev/dtrace/profile
	run 1 modprobe profile
}

run_tests
