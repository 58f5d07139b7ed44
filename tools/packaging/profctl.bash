# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Bash completion for profctl. It asks profctl what can come next, so it cannot fall behind.
# The functions share the variables of _profctl.

_profctl_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

_profctl_files() {
	compopt -o filenames 2>/dev/null
	_profctl_offer "$@"
}

# A recording can have any name, but is known by its first bytes.
_profctl_recordings() {
	local file start
	compopt -o filenames 2>/dev/null
	while IFS= read -r file; do
		start=
		[[ -f $file && -r $file ]] && LC_ALL=C IFS= read -r -d '' -n 8 start <"$file"
		[[ -d ${file/#\~\//$HOME/} || $file == *.rec || $start == *PROFCTL ]] && COMPREPLY+=("$file")
	done < <(compgen -f -- "$current")
}

_profctl_pids() {
	local pids=(/proc/[0-9]*)
	_profctl_offer -W "${pids[*]#/proc/}"
}

_profctl() {
	local program=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} answer
	COMPREPLY=()
	answer=$("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)

	# Bash splits --format=folded into three words.
	[ "$current" != = ] || current=
	case $answer in
	@file) _profctl_files -f ;;
	@folder) _profctl_files -d ;;
	@program) _profctl_files -c ;;
	@cgroup) current=${current:-/sys/fs/cgroup/} _profctl_files -d ;;
	@recording) _profctl_recordings ;;
	@pid) _profctl_pids ;;
	*) _profctl_offer -W "${answer//,/}" ;;
	esac
}

complete -F _profctl profctl
