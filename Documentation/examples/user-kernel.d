#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How each command's CPU time divides between user mode and the kernel.
// Usage: user-kernel.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

profile-997
/!idle/
{
	@total[execname] = count();
	@user[execname] = sum(arg1 != 0);
	@kernel[execname] = sum(arg0 != 0);
}

END
{
	printf("%-16s %8s %8s %8s\n", "COMMAND", "SAMPLES", "USER", "KERNEL");
	printa("%-16s %@8d %@8d %@8d\n", @total, @user, @kernel);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
