# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests of a profctl that is fed from a scene. scene.h says what one may hold.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lang/lib.sh"

PATH=$build/fed:$PATH
unset DEBUGINFOD_URLS SUDO_UID SUDO_GID COLUMNS LINES NO_COLOR

# Tasks for scenes. More settings may follow, and a later name wins.
# shellcheck disable=SC2034
{
	alpha='task name=alpha user=alpha:in_alpha,run,main,_start'
	omega='task name=omega user=omega:in_omega,run,main,_start'
	shapes='task name=shapes user=shapes:leaf,inner,main,_start'
	spin='task name=spin user=shapes:main,_start'
	dd='task name=dd kernel=chacha_permute,urandom_read_iter,vfs_read'
	idle='idle name=swapper kernel=default_idle,do_idle'
}

# scene [LINE...]: what plays from now on, also to a profctl that is running.
scene() {
	local program
	export STAGE=$PWD/stage
	if [ ! -d "$STAGE" ]; then
		mkdir "$STAGE"
		cp "$top"/tests/feed/proc/* "$STAGE"
		for program in alpha omega shapes; do
			cp "$build/tests/workloads/user/$program.fp" "$STAGE/$program"
		done
	fi
	rm -f "$STAGE/cue"
	printf '%s\n' "$@" >"$STAGE/next"
	mv "$STAGE/next" "$STAGE/scene"
}

wait_for_cue() {
	wait_for test -e "$STAGE/cue"
}

# Starts the script again with mounts of its own, where it may.
enter_private_mounts() {
	[ -z "${PRIVATE_MOUNTS-}" ] && unshare --mount true 2>/dev/null || return 0
	PRIVATE_MOUNTS=1 exec unshare --mount bash "$0" "$@"
}

# mount_tmpfs FOLDER [OPTIONS]: until the test ends, and unseen by the host.
mount_tmpfs() {
	[ "${PRIVATE_MOUNTS-}" ] || skip 'it takes root to have a mount namespace'
	mount -n -t tmpfs -o "${2-mode=755}" none "$1" || skip 'it cannot mount a tmpfs here'
	at_exit "umount -nl $1"
}

# among_new_tasks PID COMMAND...: for wait_for. A steady scene takes a minute to fill a disk block.
among_new_tasks() {
	local tasks=()
	while ((${#tasks[@]} < 30)); do
		tasks+=("$shapes pid=$1 name=$RANDOM$RANDOM$RANDOM")
	done
	scene "${tasks[@]}"
	"${@:2}"
}

is_gone() {
	! kill -0 "$1" 2>/dev/null
}

# Writes ./job, which makes the file 'began', and exits with the status that 'go' comes to hold.
write_job() {
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' 'touch began' 'until [ -s go ] || [ ! -e job ]; do sleep 0.05; done' \
		'touch finished' 'exit "$(cat go)"' >job
	chmod +x job
}

# taken FILE: the samples that record's summary there counts.
taken() {
	sed -n 's/^profctl: \([0-9]*\) samples in.*/\1/p' "$1"
}

# prints_match PATTERN COMMAND...
prints_match() {
	"${@:2}" 2>/dev/null | grep -aE -- "$1" >/dev/null
}
