// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/doctor.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "source/device/device.h"
#include "source/device/machine.h"
#include "target/kernel/kernel.h"

#define EXIT_USAGE 2

static const char usage[] = "Usage: profctl doctor\n"
			    "Check whether this machine can run profctl, and say what to do next.\n"
			    "It changes nothing, and exits 1 if a check fails.\n";

static void print_finding(const char *subject, enum verdict verdict, const char *text)
{
	static const char *const labels[] = {
		[VERDICT_OK] = "ok",
		[VERDICT_WARNING] = "warn",
		[VERDICT_FAILURE] = "FAIL",
	};

	printf("%-4s  %-10s  %s\n", labels[verdict], subject, text);
}

static void inspect(struct machine *machine)
{
	struct device device;
	int code = device_try_open(&device);

	machine_inspect(machine, "");
	machine_note_device(machine, code, &device.info);
	device_close(&device);
}

/* Returns whether it can sample. */
static bool check_machine(void)
{
	struct diagnosis diagnosis;
	struct machine machine;
	bool ready = true;

	inspect(&machine);
	diagnosis_init(&diagnosis, &machine);
	for (size_t i = 0; i < diagnosis.count; i++) {
		const struct finding *finding = &diagnosis.findings[i];

		print_finding(finding->subject, finding->verdict, finding->text);
		ready &= finding->verdict != VERDICT_FAILURE;
	}
	diagnosis_deinit(&diagnosis);
	return ready;
}

static void check_names(void)
{
	struct kernel_symbols *symbols = kernel_symbols_create("/proc");
	struct error *advice = kernel_symbols_load(symbols);

	if (advice)
		print_finding("names", VERDICT_WARNING, advice->message);
	else
		print_finding("names", VERDICT_OK, "/proc/kallsyms names kernel functions");
	error_destroy(advice);
	kernel_symbols_destroy(symbols);
}

static int examine(void)
{
	bool ready = check_machine();

	check_names();
	puts(ready ? "\nReady. Try: profctl read -n 10 profile-97" :
		     "\nNot ready. Start with the first FAIL.");
	return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

int doctor_command(int argc, char **argv)
{
	bool help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
	int status;

	if (argc > 1)
		fputs(usage, help ? stdout : stderr);
	if (argc > 1 && !help)
		return EXIT_USAGE;
	status = help ? EXIT_SUCCESS : examine();
	if (!fflush(stdout))
		return status;
	warn("cannot write output");
	return EXIT_FAILURE;
}
