// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "source/device/device.h"
#include "source/device/machine.h"
#include "target/kernel/kernel.h"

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

int doctor_command(const struct flags *flags)
{
	int status = examine();

	(void)flags;
	if (!fflush(stdout))
		return status;
	warn("cannot write output");
	return EXIT_FAILURE;
}
