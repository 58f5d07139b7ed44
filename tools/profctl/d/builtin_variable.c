// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/builtin_variable.h"

#include <string.h>

#include "base/memory.h"
#include "d/checker.h"
#include "unwind/unwind.h"

#define KERNEL_FRAMES 512 /* what a kernel stack of 16 KB has room for */

#define INT .type = SIGNED_TYPE(4)
#define UINT .type = UNSIGNED_TYPE(4)
#define INT64 .type = SIGNED_TYPE(8)
#define UINT64 .type = UNSIGNED_TYPE(8)
#define STRING .type = STRING_TYPE

static const struct variable variables[] = {
	{ "arg0", VARIABLE_ARG0, INT64 },
	{ "arg1", VARIABLE_ARG1, INT64 },
	{ "arg2", VARIABLE_ARG2, INT64 },
	{ "arg3", VARIABLE_ARG3, INT64 },
	{ "arg4", VARIABLE_ARG4, INT64 },
	{ "arg5", VARIABLE_ARG5, INT64 },
	{ "arg6", VARIABLE_ARG6, INT64 },
	{ "arg7", VARIABLE_ARG7, INT64 },
	{ "arg8", VARIABLE_ARG8, INT64 },
	{ "arg9", VARIABLE_ARG9, INT64 },
	{ "caller", VARIABLE_CALLER, UINT64, CAPTURE_KERNEL_STACK, 2 },
	{ "cgroup", VARIABLE_CGROUP, STRING, CAPTURE_TASK },
	{ "cpu", VARIABLE_CPU, INT },
	{ "curthread", VARIABLE_THREAD, UINT64, CAPTURE_TASK },
	{ "epid", VARIABLE_EPID, UINT },
	{ "errno", VARIABLE_ZERO, INT },
	{ "execargs", VARIABLE_ARGUMENTS, STRING, CAPTURE_TASK },
	{ "execname", VARIABLE_EXECNAME, STRING },
	{ "gid", VARIABLE_GID, UINT, CAPTURE_TASK },
	{ "id", VARIABLE_PROBE_ID, UINT },
	{ "idle", VARIABLE_IDLE, INT },
	{ "ipl", VARIABLE_ZERO, UINT },
	{ "pid", VARIABLE_PID, INT },
	{ "ppid", VARIABLE_PPID, INT, CAPTURE_TASK },
	{ "probefunc", VARIABLE_PROBE_FUNCTION, STRING },
	{ "probemod", VARIABLE_PROBE_MODULE, STRING },
	{ "probename", VARIABLE_PROBE_NAME, STRING },
	{ "probeprov", VARIABLE_PROBE_PROVIDER, STRING },
	{ "stackdepth", VARIABLE_STACK_DEPTH, UINT, CAPTURE_KERNEL_STACK, KERNEL_FRAMES },
	{ "tid", VARIABLE_TID, INT },
	{ "timestamp", VARIABLE_TIMESTAMP, UINT64 },
	{ "ucaller", VARIABLE_USER_CALLER, UINT64, CAPTURE_USER_STACK, 2 },
	{ "uid", VARIABLE_UID, UINT, CAPTURE_TASK },
	{ "ustackdepth", VARIABLE_USER_STACK_DEPTH, UINT, CAPTURE_USER_STACK, MAX_USER_FRAMES },
	{ "vtimestamp", VARIABLE_CPU_TIME, UINT64, CAPTURE_TASK },
	{ "walltimestamp", VARIABLE_WALL_TIME, INT64 },
	{ "zonename", VARIABLE_ZONE, STRING },

	/* Stand-ins for what scripts read from the kernels of Solaris, FreeBSD and Linux. */
	{ "curcpu->cpu_id", VARIABLE_CPU, INT },
	{ "curlwpsinfo->pr_clname", VARIABLE_CLASS, STRING, CAPTURE_TASK },
	{ "curlwpsinfo->pr_lwpid", VARIABLE_TID, INT },
	{ "curlwpsinfo->pr_onpro", VARIABLE_CPU, INT },
	{ "curlwpsinfo->pr_pri", VARIABLE_SOLARIS_PRIORITY, INT, CAPTURE_TASK },
	{ "curpsinfo->pr_fname", VARIABLE_EXECNAME, STRING },
	{ "curpsinfo->pr_gid", VARIABLE_GID, UINT, CAPTURE_TASK },
	{ "curpsinfo->pr_pid", VARIABLE_PID, INT },
	{ "curpsinfo->pr_ppid", VARIABLE_PPID, INT, CAPTURE_TASK },
	{ "curpsinfo->pr_psargs", VARIABLE_ARGUMENTS, STRING, CAPTURE_TASK },
	{ "curpsinfo->pr_uid", VARIABLE_UID, UINT, CAPTURE_TASK },
	{ "curthread->comm", VARIABLE_EXECNAME, STRING },
	{ "curthread->pid", VARIABLE_TID, INT },
	{ "curthread->prio", VARIABLE_LINUX_PRIORITY, INT, CAPTURE_TASK },
	{ "curthread->t_cpu->cpu_id", VARIABLE_CPU, INT },
	{ "curthread->t_pri", VARIABLE_SOLARIS_PRIORITY, .type = SIGNED_TYPE(2), CAPTURE_TASK },
	{ "curthread->t_procp->p_pidp->pid_id", VARIABLE_PID, INT },
	{ "curthread->t_tid", VARIABLE_TID, INT },
	{ "curthread->td_name", VARIABLE_EXECNAME, STRING },
	{ "curthread->td_oncpu", VARIABLE_CPU, INT },
	{ "curthread->td_priority", VARIABLE_FREEBSD_PRIORITY, .type = UNSIGNED_TYPE(1),
	  CAPTURE_TASK },
	{ "curthread->td_proc->p_comm", VARIABLE_EXECNAME, STRING },
	{ "curthread->td_proc->p_pid", VARIABLE_PID, INT },
	{ "curthread->td_tid", VARIABLE_TID, INT },
	{ "curthread->tgid", VARIABLE_PID, INT },
	{ "`hz", VARIABLE_HZ, INT },
	{ "`mp_ncpus", VARIABLE_CPU_COUNT, INT },
	{ "`ncpus", VARIABLE_CPU_COUNT, INT },
	{ "`ncpus_online", VARIABLE_CPU_COUNT, INT },
};

/* A kernel variable may be given with the name of the kernel's own module. */
static const char *without_module(const char *name)
{
	static const char *const kernels[] = { "genunix`", "kernel`", "unix`", "vmlinux`" };

	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		if (strncmp(name, kernels[i], strlen(kernels[i])) == 0)
			return strchr(name, '`');
	return name;
}

const struct variable *builtin_variable(const char *name)
{
	name = without_module(name);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (strcmp(variables[i].name, name) == 0)
			return &variables[i];
	return NULL;
}

/* Not every DTrace has these three, so existing scripts are free to use their names. */
bool builtin_is_reserved(const char *name)
{
	return builtin_variable(name) && strcmp(name, "idle") != 0 && strcmp(name, "cgroup") != 0 &&
	       strcmp(name, "execargs") != 0;
}

/* The variables whose names start with the prefix, or "" if there are none. */
static const char *list_stand_ins(struct compiler *compiler, const char *prefix)
{
	const char *list = "";

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (strncmp(variables[i].name, prefix, strlen(prefix)) == 0)
			list = compile_text(compiler, "%s%s%s", list, *list ? ", " : "",
					    variables[i].name);
	return list;
}

/* What the names of the text's siblings start with. */
static const char *family_of(struct compiler *compiler, const char *text)
{
	if (strchr(text, '`'))
		return "`";
	return compile_text(compiler, "%.*s->", (int)strcspn(text, "-."), text);
}

static void reject_kernel_memory(struct compiler *compiler, const struct node *node)
{
	const char *list;

	/* This spares the script's own variables the search. */
	if (strncmp(node->text, "cur", strlen("cur")) != 0 && !strchr(node->text, '`'))
		return;
	list = list_stand_ins(compiler, family_of(compiler, node->text));
	if (*list)
		compile_fail(compiler, node->at,
			     "%s is in kernel memory, which profctl cannot read; it has only %s",
			     node->text, list);
}

bool check_builtin_variable(struct checker *checker, struct node *node)
{
	const struct variable *variable = builtin_variable(node->text);

	if (!variable) {
		reject_kernel_memory(checker->compiler, node);
		return false;
	}
	node->variable = variable;
	node->type = variable->type;
	node->captures = variable->captures;
	node->frames = variable->frames;
	if (node->type.kind == TYPE_STRING)
		reserve_string(checker, node);
	return true;
}
