# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What the guest scripts share.

# Kernels take minutes to make, so they live outside the checkout.
cache=${DTRACE_PROFILE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dtrace-profile}
PATH=$PATH:/usr/sbin:/sbin

# The exit status for what the mirrors do not give. It is sysexits.h's EX_UNAVAILABLE.
readonly UNAVAILABLE=69

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

unavailable() {
	say "$@"
	exit "$UNAVAILABLE"
}

# shellcheck source=tools/vm/archive.sh
. "$(dirname "${BASH_SOURCE[0]}")/archive.sh"
