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

# Debian 12 has both stock kernels. We ask this machine's own mirrors for that release, with
# package lists of our own, so that it needs no root and works from later releases too.
private_apt() {
	local program=$1
	shift
	"$program" -o Dir::Etc::SourceList="$cache/apt/sources.list" -o Dir::Etc::SourceParts=- \
		-o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt" \
		-o Dir::State::Status=/dev/null -o APT::Sandbox::User="$(id -un)" "$@"
}

update_private_apt() {
	local codename keys=/usr/share/keyrings/debian-archive-keyring.gpg
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	mkdir -p "$cache/apt/lists/partial"
	apt-get update --print-uris |
		sed -nE "s#^'(.*)/dists/$codename(-security|-updates)?/InRelease'.*#\1 bookworm\2#p" |
		grep -E '/debian(-security)?(\.list)? ' |
		sed "s#.*#deb [signed-by=$keys] & main#" >"$cache/apt/sources.list"
	[ -s "$cache/apt/sources.list" ] || die "found no Debian mirror in this machine's apt sources"
	private_apt apt-get -qq update >&2 || die "cannot fetch Debian's package lists"
}

# unpack_packages DIR PACKAGE...: download and unpack, but never install.
unpack_packages() {
	local dir=$1 deb
	shift
	mkdir -p "$dir/.debs"
	(cd "$dir/.debs" && private_apt apt-get -qq download "$@" >&2) || die "cannot download $*"
	for deb in "$dir"/.debs/*.deb; do
		dpkg-deb -x "$deb" "$dir"
	done
	rm -rf "$dir/.debs"
}
