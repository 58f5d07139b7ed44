#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The life of an installation from a clone, with the real DKMS and Kbuild.
# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

work=/dev/shm/work
clone=$work/dtrace-profile

# make_install STATUS RELEASE: profctl is the one that the host built from the same files.
make_install() {
	install -D "$made/$2/profctl" "$clone/build/profctl"
	run "$1" make -C "$clone" -o tools install BUILD=build
}

test_1_install() {
	set_up_guest
	add_headers "$kernel"
	# Git refuses a repository that is another user's.
	mkdir "$work"
	cp -R "$made/origin.git" "$work"
	git clone -q "file://$work/origin.git" "$clone"
	git -C "$clone" reset -q --hard HEAD~
	make_install 0 old
	assert_installed "$old" "$kernel"
	modprobe dtrace_profile
	assert_equal /usr/local/bin/profctl "$(command -v profctl)"
	assert_the_one_liner_runs
}

test_2_a_broken_compiler_stops_an_upgrade_and_changes_nothing() {
	git -C "$clone" pull -q --ff-only
	printf '#!/bin/sh\ncase "$*" in *.c) echo "cc1 is broken" >&2; exit 1 ;; esac\n' >gcc-12
	echo 'exec /usr/bin/gcc-12 "$@"' >>gcc-12
	chmod +x gcc-12
	leftovers | sort >before
	PATH=$PWD:$PATH make_install 2 new
	assert_match '^cc1 is broken' err
	assert_match 'cannot compile for this kernel' err
	leftovers | sort | diff before -
	run 0 profctl doctor
	assert_match "^ok +version .*both $old" out
}

test_3_an_upgrade_also_builds_for_a_kernel_that_waits_for_a_reboot() {
	add_kernel "$second_kernel"
	add_headers "$second_kernel"
	start_consumer
	make_install 0 new
	assert_match 'The module that was loaded still is' out
	stop_consumer
	assert_installed "$new" "$kernel"
	assert_installed "$new" "$second_kernel"
	assert_the_old_module_serves_until_reloaded
}

test_4_a_module_in_use_is_not_removed() {
	leftovers >before
	start_consumer
	run 2 make -C "$clone" uninstall
	assert_match '^Nothing was removed' err
	stop_consumer
	leftovers | diff before -
}

test_5_the_advice_on_signatures_names_the_key_that_signed() {
	local certificate serial
	rmmod dtrace_profile
	echo 1 >/sys/module/module/parameters/sig_enforce
	run 1 modprobe dtrace_profile
	assert_match 'Key was rejected by service' err
	run 1 profctl doctor
	certificate=$(sed -n "s/^FAIL *signatures .*mokutil --import \([^']*\)'.*/\1/p" out)
	serial=$(openssl x509 -inform DER -in "$certificate" -noout -serial)
	assert_equal "$serial" "serial=$(modinfo -F sig_key dtrace_profile | tr -d ':\n\t')"
}

test_6_a_module_can_be_signed_by_hand() {
	cp "${modules:?}/dtrace_profile.ko" .
	assert_equal '' "$(modinfo -F signer ./dtrace_profile.ko)"
	"/lib/modules/$running/build/scripts/sign-file" sha256 /var/lib/dkms/mok.{key,pub} dtrace_profile.ko
	assert_equal 'DKMS module signing key' "$(modinfo -F signer ./dtrace_profile.ko)"
}

test_7_removal_leaves_nothing() {
	test -n "$(leftovers)"
	run 0 make -C "$clone" uninstall
	assert_nothing_is_left
}

run_tests
