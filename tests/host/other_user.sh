# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests with files of another user, which only root can make.

unset SUDO_UID SUDO_GID
OTHER=54321

# give_away FILE...
give_away() {
	chown -h "$OTHER" "$@" 2>/dev/null || skip "it takes root to make another user's files"
}
