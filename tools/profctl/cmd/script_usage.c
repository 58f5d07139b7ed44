// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_usage.h"

static const char usage[] =
	"Usage: profctl [-lq] [-x OPTION[=VALUE]] [-o FILE] [-c COMMAND] [-p PID]\n"
	"               [-n PROGRAM] [-s SCRIPT] [ARGUMENT...]\n"
	"       profctl read [OPTION...] PROBE...\n"
	"       profctl doctor\n"
	"       profctl --help | --version\n";

static const char details[] =
	"\n"
	"Runs D programs on the probes profile-N (every CPU), tick-N (one CPU), BEGIN and END.\n"
	"\n"
	"  -n PROGRAM   run this D text\n"
	"  -s SCRIPT    run this D file\n"
	"  -l           list the probes that match, or all of them, and run nothing\n"
	"  -c COMMAND   start this command as $target, and stop when it exits\n"
	"  -p PID       take this process as $target, and stop when it exits\n"
	"  -o FILE      append the output to this file\n"
	"  -q           print only what the program prints\n"
	"  -x OPTION    set aggsize, argref, bufsize, defaultargs, jitter, jstackframes,\n"
	"               quiet, stackframes, stackindent, switchrate, ustackframes,\n"
	"               ustackmode, ustacksize or zdefs\n"
	"  ARGUMENT     becomes $1, $2 and so on\n"
	"\n"
	"Commands:\n"
	"  read         stream raw samples, one a line\n"
	"  doctor       say whether this machine can run profctl, and what to do if not\n"
	"\n"
	"Examples:\n"
	"  Kernel stacks, for a minute:\n"
	"    profctl -x stackframes=100 \\\n"
	"        -n 'profile-197 /arg0/ {@[stack()] = count();} tick-60s {exit(0);}'\n"
	"  Where one command spends its time:\n"
	"    profctl -c 'xz -k big' -n 'profile-997 /pid == $target/ {@[ustack()] = count();}'\n"
	"  Which programs are on the CPUs, until Ctrl-C:\n"
	"    profctl -n 'profile-997 /pid/ {@[execname] = count();}'\n"
	"\n"
	"See profctl(1).\n";

void script_print_usage(FILE *out)
{
	fputs(usage, out);
}

void script_print_help(FILE *out)
{
	fputs(usage, out);
	fputs(details, out);
}
