#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The built-in variables, as BEGIN and END see them.
# shellcheck disable=SC2016 source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

test_begin_has_no_arguments_and_no_stacks() {
	gives 0 "$(printf 'arg%d | ' {0..9}) caller | ucaller | stackdepth | ustackdepth | errno | ipl | idle"
}

test_begin_fires_in_profctl() {
	prints "$BASHPID $(id -ru) $(id -rg) global" 'printf("%d %d %d %s", ppid, uid, gid, zonename)'
}

test_probes_know_their_names_and_ids() {
	run 0 profctl -qn 'BEGIN { exit(0); }
		END { printf("%s:%s:%s:%s %d %d", probeprov, probemod, probefunc, probename, id, epid); }'
	assert_file out 'dtrace:::END 2 2\n'
}

test_walltimestamp_is_the_time_of_day() {
	local before
	before=$(date +%s%N)
	run 0 profctl -qn 'BEGIN { printf("%d", walltimestamp); exit(0); }'
	((before <= $(<out) && $(<out) <= $(date +%s%N)))
}

test_vtimestamp_leaves_out_sleep() {
	run 0 profctl -wqn 'BEGIN, END { printf("%d %d ", timestamp, vtimestamp); } BEGIN { system("sleep 0.3"); exit(0); }'
	read -r time cpu later_time later_cpu <out
	((0 < cpu && cpu < later_cpu && later_cpu - cpu < later_time - time - 200000000))
}

test_cgroup_is_the_path_in_proc() {
	grep -qE '^\S+ \S+ \S+ / .* - cgroup2 ' /proc/self/mountinfo || skip 'cgroup2 is not mounted'
	prints "$(sed -n 's/^0:://p' /proc/self/cgroup)" 'printf("%s", cgroup)'
}

test_a_script_may_have_its_own_idle_and_cgroup() {
	run 0 profctl -qn 'int cgroup; BEGIN /!idle/ { idle += 5; } BEGIN /idle/ { printf("%d %d", idle, cgroup); exit(0); }'
	assert_file out '5 0\n'
	refuses 'cannot be assigned to' 'BEGIN { uid = 1; }'
}

test_stand_ins_agree_with_the_variables() {
	gives 1 'curpsinfo->pr_pid == pid && curthread->tgid == pid && curthread->pid == tid &&
		curlwpsinfo->pr_lwpid == tid && curthread->td_name == execname &&
		curpsinfo->pr_fname == execname && curcpu->cpu_id == cpu && curthread != 0'
}

test_priority_and_class_follow_the_scheduler() {
	run 0 nice -n 40 chrt -b 0 profctl -qn 'BEGIN { printf("%s %d %d %d %d", curlwpsinfo->pr_clname,
		curlwpsinfo->pr_pri, curthread->t_pri, curthread->prio, curthread->td_priority); exit(0); }'
	assert_file out 'B 0 0 139 139\n'
}

test_psargs_is_the_escaped_start_of_the_command_line() {
	local program='BEGIN { printf("%s", curpsinfo->pr_psargs); exit(0); } /* more than will fit */'
	run 0 profctl -qn $'\t'"$program"
	assert_file out 'profctl -qn \\x09%.66s\n' "$program"
}

test_kernel_variables_count_the_online_cpus() {
	gives "$(getconf _NPROCESSORS_ONLN)" '`ncpus_online'
	gives 1 '`ncpus == `mp_ncpus && `hz >= 24 && `hz <= 1200'
}

test_the_rest_of_the_kernel_is_refused_with_what_there_is() {
	refuses 'curcpu->cpu_lgrp is in kernel memory, which profctl cannot read; it has only curcpu->cpu_id' \
		'BEGIN { curcpu->cpu_lgrp; }'
	refuses 'curpsinfo is in kernel memory' 'BEGIN { curpsinfo; }'
	refuses '`freemem is in kernel memory' 'BEGIN { `freemem; }'
}

# shellcheck disable=SC2016
test_stand_ins_have_their_longer_spellings() {
	gives 1 'curthread->td_proc->p_pid == pid && curthread->t_procp->p_pidp->pid_id == pid'
	gives 1 'curthread->td_proc->p_comm == execname'
	gives 1 'curthread->t_cpu->cpu_id == cpu && curthread->td_oncpu == cpu'
	gives 1 'unix`ncpus == `ncpus && kernel`mp_ncpus == `ncpus && genunix`hz == vmlinux`hz'
	refuses 'is in kernel memory' 'BEGIN { zfs`hz; }'
}

run_tests
