# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests that install the project in a guest. Each goes on from where the one before it ended.

# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

[ -d /dev/.guest ] || fail "this test installs the project: run it through tools/vm/run"
kernel=${kernel:?}
# shellcheck disable=SC2034
second_kernel=${kernel%/*}/6.12 running=$(uname -r) made=$build/packages
old=0.0.1
new=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$top/dkms.conf")

export COMPILER_CACHE=$build/compiler-cache
PATH=$COMPILER_CACHE/bin:$PATH

changes=/dev/shm/changes
emptied=(/boot /usr/src /lib/modules /var/lib/dkms)

# dpkg knows the host's packages, but not their files or triggers: reading those takes minutes.
give_guest_dpkg() {
	local status
	status=$(mktemp)
	awk -v RS= -v ORS='\n\n' '!/^Package: (dkms|profctl|dtrace-profile-dkms)\n/' \
		/var/lib/dpkg/status >"$status"
	printf '%s\n' 'Package: dkms' 'Status: install ok installed' 'Architecture: all' \
		"Version: $(dkms --version | sed 's/^dkms.//')" 'Maintainer: none' 'Description: DKMS' >>"$status"
	mount -t tmpfs dpkg /var/lib/dpkg
	mkdir /var/lib/dpkg/{info,updates}
	mv "$status" /var/lib/dpkg/status
	echo 1 >/var/lib/dpkg/info/format
	# shellcheck disable=SC2016
	dpkg-query -W -f '/var/lib/dpkg/info/${binary:Package}.list\n' | xargs touch
}

# The guest's root is the host's. This gives it DKMS, one kernel with no headers and no module, and
# from then on keeps every change to the system's folders apart.
set_up_guest() {
	local folder
	[ ! -d /sys/module/dtrace_profile ] || rmmod dtrace_profile
	# The emulator can then reuse its translations from one process to the next.
	echo 0 >/proc/sys/kernel/randomize_va_space
	rm -f /usr/{,local/}bin/profctl
	cp -R "$kernel"/../dkms/{etc,usr} /
	mkdir -p "${emptied[@]}"
	for folder in etc usr var; do
		mkdir -p "$changes/$folder" "$changes.work/$folder"
		mount -t overlay -o "lowerdir=/$folder,upperdir=$changes/$folder,workdir=$changes.work/$folder" \
			changes "/$folder"
	done
	for folder in "${emptied[@]}"; do
		mount -t tmpfs -o mode=755 empty "$folder"
	done
	give_guest_dpkg
	add_kernel "$kernel"
}

add_kernel() {
	local folder
	folder=/lib/modules/$(<"$1/release")
	mkdir "$folder"
	touch "$folder"/modules.{order,builtin,builtin.modinfo}
}

add_headers() {
	ln -s "$1/build" "/lib/modules/$(<"$1/release")/build"
}

# Every file that is new or changed, and every folder of our name, but for what is depmod's,
# DKMS's or dpkg's own.
leftovers() {
	find "$changes" "${emptied[@]/%//}" \( -type f -o -type l -o \
		-type d \( -name '*dtrace*' -o -name '*profctl*' \) \) |
		sed -E "s|^$changes||; \#^/lib/modules/[^/]+/(build|modules\.[a-z.]+)\$#d
			\#^/var/(lib/dkms/mok\.(key|pub)\$|cache/debconf/|log/dpkg\.log\$)#d"
}

assert_nothing_is_left() {
	assert_equal '' "$(leftovers)"
	assert_equal '' "$(sed -n /dtrace_profile/p /lib/modules/*/modules.{dep,alias})"
	test ! -e /sys/module/dtrace_profile
	test ! -e /dev/dtrace
	run 1 modprobe profile
}

# assert_installed VERSION KERNEL: modprobe would find a module that was built for that kernel.
assert_installed() {
	local release
	release=$(<"$2/release")
	run 0 modinfo -k "$release" dtrace_profile
	assert_match "^filename: +/lib/modules/${release//+/.}/updates/dkms/" out
	assert_match "^vermagic: +${release//+/.} " out
	assert_match "^version: +$1\$" out
	run 0 dkms status -k "$release"
	assert_equal "dtrace-profile/$1, $release, x86_64: installed" "$(grep -F "$release" out)"
}

# The README's one-liner. It ends after 20 samples, however long the host takes to let them happen.
assert_the_one_liner_runs() {
	run 0 profctl -x stackframes=100 \
		-n 'profile-197 /arg0/ {@[stack()] = count();} profile-197 /arg0 && ++n == 20/ {exit(0);}'
	assert_match '^ +vmlinux`[a-z_]+\+0x[0-9a-f]+$' out
	assert_equal 20 "$(awk '/^ +[0-9]+$/ { sum += $1 } END { print sum }' out)"
}

start_consumer() {
	profctl -qn 'tick-10 { printf("on\n"); }' >ticks &
	consumer=$!
	wait_for grep -q on ticks
}

# It must still be getting samples.
stop_consumer() {
	local seen
	seen=$(wc -l <ticks)
	wait_for awk -v seen="$seen" 'END { exit NR <= seen }' ticks
	kill -TERM "$consumer"
	wait "$consumer"
}

# After an upgrade: the new profctl works with the old module, and says how to get the new one.
assert_the_old_module_serves_until_reloaded() {
	assert_equal "$old" "$(</sys/module/dtrace_profile/version)"
	assert_the_one_liner_runs
	run 0 profctl doctor
	assert_match "^warn +version .*$old.* but profctl is $new.*rmmod dtrace_profile" out
	rmmod dtrace_profile
	modprobe dtrace_profile
	run 0 profctl doctor
	assert_match "^ok +version .*both $new" out
	assert_the_one_liner_runs
	assert_equal '' "$(leftovers | grep -F "$old")"
}
