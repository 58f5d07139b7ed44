// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stops compiled programs at their points, and does each fetch as the module would. */
#include "point_files.h"

#include <link.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#ifdef __x86_64__

#define INT3 0xcc
#define PROBES 22

/* Each probe's second argument is the constant that its first should equal. */
static const char probes_source[] =
	"#include <sys/sdt.h>\n"
	"#define IS(value, expected) DTRACE_PROBE2(test, is, value, (long)(expected))\n"
	"#define KEPT __attribute__((noinline))\n"
	"struct pair { char tag; short half; long whole; };\n"
	"int global = -7; static volatile int counter = 9;\n"
	"static struct pair pairs[3] = { {}, { -3, -300, 1L << 40 } };\n"
	"unsigned table[4] = { 1, 2, 4000000000 }; int grid[2][2] = { {}, { 0, -11 } };\n"
	"__thread int tls[3] = { 5, -6, 7 };\n"
	"static __thread long near = -8, far __attribute__((aligned(64))) = 12;\n"
	"void spoil(void) { pairs[1].tag = pairs[1].half = pairs[1].whole = near = far = 0; }\n"
	"KEPT void registers(signed char a, unsigned char b, short c, unsigned d, float e) {\n"
	"	IS(a, -1); IS(b, 200); IS(c, -2); IS(d, 4000000000); IS(e, 0xbfc00000);\n"
	"	IS((unsigned char)(d >> 8), 0x28); IS(-5, -5); IS((unsigned char)250, 250); }\n"
	"KEPT void memory(struct pair *p, unsigned *list, long one) {\n"
	"	IS(p->half, -300); IS(p[one - 1].whole, 1L << 40); IS(list[one + 1], 4000000000); }\n"
	"KEPT void symbols(long one) {\n"
	"	IS(global, -7); IS(counter, 9); IS(pairs[1].tag, -3); IS(pairs[one].half, -300);\n"
	"	IS(table[one], 2); IS(grid[one][one], -11); }\n"
	"KEPT void threads(long one) {\n"
	"	IS(tls[0], 5); IS(tls[2], 7); IS(tls[one], -6); IS(near, -8); IS(far, 12); }\n"
	"KEPT long ten(long a, long b, long c, long d, long e, long f, long g, long h, long i,\n"
	"	long j) { return a + b + c + d + e + f + g + h + i + j; }\n"
	"void run(long one) {\n"
	"	registers(-one, 200 * one, -2 * one, 4000000000 * one, -1.5 * one);\n"
	"	memory(pairs + one, table + one - 1, one); symbols(one); threads(one); }\n";

static const char main_source[] =
	"#include <signal.h>\n"
	"void run(long); long ten();\n"
	"int main(int n, char **v) { raise(SIGSTOP); run(n);\n"
	"	return ten(-1L, -2L, -3L, -4L, -5L, -6L, -7L, -8L, -9L, -10L) + 55; }\n";

static const char go_source[] =
	"package main\n"
	"import \"syscall\"\n"
	"//go:noinline\n"
	"func ten(a, b, c, d, e, f, g, h, i, j int) int { return a+b+c+d+e+f+g+h+i+j }\n"
	"func main() { syscall.Exit(ten(-1, -2, -3, -4, -5, -6, -7, -8, -9, -10) + 55) }\n";

struct tracee {
	pid_t pid;
	struct user_regs_struct regs;
};

/* Returns the signal that stopped it, or 0 if it has ended well. */
static int await(struct tracee *tracee)
{
	int status;

	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	if (!WIFSTOPPED(status)) {
		assert_int_equal(status, 0);
		return 0;
	}
	assert_int_equal(ptrace(PTRACE_GETREGS, tracee->pid, 0, &tracee->regs), 0);
	return WSTOPSIG(status);
}

/* Go's runtime interrupts itself with SIGURG. */
static int resume(struct tracee *tracee)
{
	int signal;

	do
		assert_int_equal(ptrace(PTRACE_CONT, tracee->pid, 0, 0), 0);
	while ((signal = await(tracee)) == SIGURG);
	return signal;
}

static struct tracee start(void)
{
	struct tracee tracee = { .pid = fork() };

	if (!tracee.pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execl("./program", "program", NULL);
		_exit(127);
	}
	assert_int_equal(await(&tracee), SIGTRAP);
	ptrace(PTRACE_SETOPTIONS, tracee.pid, 0, PTRACE_O_EXITKILL);
	return tracee;
}

static uint64_t peek(const struct tracee *tracee, uint64_t address)
{
	return ptrace(PTRACE_PEEKDATA, tracee->pid, address, 0);
}

/* Returns the byte that was there. */
static uint8_t poke(const struct tracee *tracee, uint64_t address, uint8_t byte)
{
	uint64_t word = peek(tracee, address);

	assert_int_equal(ptrace(PTRACE_POKEDATA, tracee->pid, address, (word & ~0xffUL) | byte), 0);
	return word;
}

/* An address in the file's code, less its offset in the file. */
static uint64_t code_bias(const struct tracee *tracee, const char *file)
{
	char command[256];

	snprintf(command, sizeof(command),
		 "grep 'r-xp.*/%s$' /proc/%d/maps | "
		 "{ IFS=' -' read a b c d e f; printf '%%x\\n' $((0x$a - 0x$e)); }",
		 file, tracee->pid);
	return shell_number(command);
}

static uint64_t register_value(const struct user_regs_struct *r, uint8_t reg)
{
	uint64_t values[] = { 0,     r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp,
			      r->r8, r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };

	return reg == DTP_REG_PC ? r->rip : values[reg];
}

static uint64_t value_of(const struct tracee *tracee, const struct argument_spec *argument)
{
	const struct dtp_fetch *fetch = &argument->fetch;
	uint64_t value = fetch->offset + register_value(&tracee->regs, fetch->base) +
			 (register_value(&tracee->regs, fetch->index) << fetch->shift) +
			 (fetch->flags & DTP_FETCH_THREAD ? tracee->regs.fs_base : 0);

	assert_string_equal(argument->unsupported ?: "", "");
	if (fetch->load_bytes)
		value = peek(tracee, value) & UINT64_MAX >> (64 - 8 * fetch->load_bytes);
	return argument_spec_value(argument, value);
}

static void run_to(struct tracee *tracee, uint64_t address)
{
	uint8_t byte = poke(tracee, address, INT3);

	assert_int_equal(resume(tracee), SIGTRAP);
	assert_int_equal(--tracee->regs.rip, address);
	assert_int_equal(ptrace(PTRACE_SETREGS, tracee->pid, 0, &tracee->regs), 0);
	poke(tracee, address, byte);
}

static void check_ten(struct tracee *tracee, struct spec_list list, uint64_t bias, const char *name)
{
	const struct probe_spec *entry = need_point(list, name, "entry");
	const struct probe_spec *leave = need_point(list, name, "return");

	run_to(tracee, bias + entry->offset);
	assert_int_equal(entry->argument_count, 10);
	for (int i = 0; i < 10; i++)
		assert_int_equal(value_of(tracee, &entry->arguments[i]), -1 - i);
	run_to(tracee, peek(tracee, tracee->regs.rsp));
	assert_int_equal(value_of(tracee, &leave->arguments[0]), 0);
	assert_int_equal(value_of(tracee, &leave->arguments[1]), -55);
	assert_int_equal(resume(tracee), 0);
}

/* The functions are called in the order in which they are written. */
static void check_probes(struct tracee *tracee, struct spec_list list, uint64_t bias)
{
	assert_int_equal(list.count, PROBES);
	for (const struct probe_spec *point = list.items; point < list.items + list.count;
	     point++) {
		run_to(tracee, bias + point->offset);
		assert_int_equal(point->argument_count, 2);
		assert_int_equal(value_of(tracee, &point->arguments[0]),
				 value_of(tracee, &point->arguments[1]));
	}
}

static void check_program(const char *path)
{
	struct point_file file = open_points(path);
	struct tracee tracee = start();
	uint64_t bias;

	assert_int_equal(resume(&tracee), SIGSTOP);
	bias = code_bias(&tracee, path);
	check_probes(&tracee, usdt_probes(file.points), bias);
	check_ten(&tracee, pid_probes(file.points), bias, "ten");
	close_points(file);
}

static void compiled_c(void **state)
{
	static const char *const compilers[] = { "gcc -O0", "gcc -O2 -fno-toplevel-reorder",
						 "clang -O0", "clang -O2 -fuse-ld=lld" };
	/* The last has code for a library, which the linker rewrites. */
	static const char *const kinds[] = { "-fPIE -pie", "-fno-PIE -no-pie", "-fPIC -pie" };

	(void)state;
	write_file("probes.c", probes_source);
	write_file("main.c", main_source);
	shell("gcc -c main.c");
	for (each_row(compiler, compilers)) {
		for (each_row(kind, kinds)) {
			print_message("%s %s\n", *compiler, *kind);
			shell("%s %s -o program probes.c main.o", *compiler, *kind);
			check_program("program");
		}
		print_message("%s -shared\n", *compiler);
		shell("%s -fPIC -shared -o lib.so probes.c && gcc -o program main.o ./lib.so",
		      *compiler);
		check_program("lib.so");
	}
}

static void compiled_go(void **state)
{
	static const char *const flags[] = { "", "-ldflags=-s" };

	(void)state;
	write_file("main.go", go_source);
	for (each_row(flag, flags)) {
		struct point_file file;
		struct tracee tracee;

		shell("GOCACHE=$PWD/cache go build %s -o program main.go", *flag);
		file = open_points("program");
		assert_null(find_point(pid_probes(file.points), "runtime.text", "entry"));
		tracee = start();
		check_ten(&tracee, pid_probes(file.points), code_bias(&tracee, "program"),
			  "main.ten");
		close_points(file);
	}
}

/* The loader announces the first libraries before it adds them, and again after. */
static void loader_hook(void **state)
{
	struct point_file file = open_points("/lib64/ld-linux-x86-64.so.2");
	struct loader_hook hook;
	struct tracee tracee;
	uint64_t address;

	(void)state;
	assert_true(probe_index_loader_hook(file.points, &hook));
	assert_null(find_point(pid_probes(file.points), "_dl_debug_state", "entry"));
	write_file("main.c", "int main(void) { return 0; }\n");
	shell("gcc -o program main.c");
	tracee = start();
	address = code_bias(&tracee, "ld-linux-x86-64.so.2") + hook.offset;
	run_to(&tracee, address);
	assert_int_equal((uint32_t)peek(&tracee, address + hook.state_distance), RT_ADD);
	run_to(&tracee, peek(&tracee, tracee.regs.rsp));
	run_to(&tracee, address);
	assert_int_equal((uint32_t)peek(&tracee, address + hook.state_distance), RT_CONSISTENT);
	assert_int_equal(resume(&tracee), 0);
	close_points(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(compiled_c),
		test_in_folder(compiled_go),
		test_in_folder(loader_hook),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void needs_x86_64(void **state)
{
	(void)state;
	skip();
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(needs_x86_64) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
