# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What the guest scripts share.

# Kernels take minutes to make, so they live outside the checkout.
cache=${DTRACE_PROFILE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dtrace-profile}
PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# unpack_packages DIR PACKAGE...: download and unpack, but never install.
unpack_packages() {
	local dir=$1 downloads deb
	shift
	mkdir -p "$dir"
	downloads=$(mktemp -d "$cache/download.XXXXXX")
	if ! (cd "$downloads" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@" >&2); then
		rm -rf "$downloads"
		die "cannot download $*; run 'apt-get update' and try again"
	fi
	for deb in "$downloads"/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -rf "$downloads"
}
