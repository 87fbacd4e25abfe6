/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "check.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "command.h"
#include "hfi1_kernel.h"
#include "hfi1_unit.h"

#define MODULE_DIRECTORY "/sys/module/hfi1/"

void
report(struct checkup *checkup, enum verdict verdict, const char *topic, const char *format, ...)
{
	static const char *const words[] = {"ok", "WARNING", "FAILED"};
	va_list arguments;

	checkup->verdicts[verdict]++;
	printf("  %-7s  %-13s  ", words[verdict], topic);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

void
remedy(const char *format, ...)
{
	va_list arguments;

	printf("%26sRemedy: ", "");
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

static void
print_module(void)
{
	static const char *const facts[] = {
		"version",
		"srcversion",
		"parameters/cap_mask",
		"parameters/num_user_contexts",
		"parameters/rcvhdrcnt",
		"parameters/hdrq_entsize",
		"parameters/eager_buffer_size",
		"parameters/max_mtu",
		"parameters/user_credit_return_threshold",
	};
	bool loaded = false;

	printf("hfi1 module:");
	for (size_t i = 0; i < RTE_DIM(facts); i++) {
		char path[96], value[64];
		FILE *file;

		(void)snprintf(path, sizeof(path), MODULE_DIRECTORY "%s", facts[i]);
		file = fopen(path, "re");
		if (file == NULL)
			continue;
		if (fscanf(file, "%63s", value) == 1)
			printf(" %s=%s", basename(path), value);
		loaded = true;
		(void)fclose(file);
	}
	puts(loaded ? "" : " not loaded");
}

static void
print_host(void)
{
	struct utsname host;

	uname(&host);
	printf("dpdk-hfi1 " HFI1_VERSION " on %s %s %s, as uid %u\n", host.sysname, host.release,
	       host.machine, getuid());
	print_module();
}

static void
check_adapter(struct checkup *checkup, const struct hfi1_unit *unit)
{
	const struct hfi1_identity *identity = &checkup->identity;
	char address[HFI1_PCI_ADDRESS_SIZE];
	struct hfi1_error error;

	if (hfi1_identity_read(checkup->adapter, checkup->port, &checkup->identity, &error) < 0) {
		report(checkup, VERDICT_FAILURE, "device", "%s", error.text);
		return;
	}
	hfi1_unit_pci_address(unit, address);
	report(checkup, VERDICT_OK, "device", "%s, PCI address %s, NUMA node %d, GUID %016" PRIx64,
	       unit->name, address[0] != '\0' ? address : "unknown", identity->numa_node,
	       identity->guid);
	if (!check_port(checkup))
		return;
	check_congestion(checkup);
	check_free_contexts(checkup);
	check_context(checkup);
}

static void
check_unit(struct checkup *checkup, const char *text)
{
	struct hfi1_error error;
	struct hfi1_unit unit;

	printf("\nunit=%s\n", text);
	if (hfi1_unit_find(text, &unit, &error) < 0 ||
	    hfi1_kernel_attach(text, &checkup->adapter, &error) < 0) {
		report(checkup, VERDICT_FAILURE, "device", "%s", error.text);
		return;
	}
	check_adapter(checkup, &unit);
	checkup->adapter->ops->release(checkup->adapter);
}

static void
check_all_units(struct checkup *checkup)
{
	struct hfi1_unit units[HFI1_MAX_UNITS];
	unsigned int count = hfi1_unit_list(units);

	/* Asking for the default one words why there is none. */
	if (count == 0)
		check_unit(checkup, "0");
	for (unsigned int i = 0; i < count; i++) {
		char number[16];

		(void)snprintf(number, sizeof(number), "%u", units[i].number);
		check_unit(checkup, number);
	}
}

static int
check_main(int argc, char **argv)
{
	static const struct option options[] = {
		{"pkey", required_argument, NULL, 'p'},
		{"port", required_argument, NULL, 'P'},
		{"sl", required_argument, NULL, 's'},
		OPTIONS_END,
	};
	struct checkup checkup = {.pkey = HFI1_PKEY_ANY};
	unsigned int failures, warnings;
	const char *unit;
	int option;

	while ((option = next_option(argc, argv, options)) >= 0) {
		if (option == 'p')
			checkup.pkey = parse_number("--pkey", optarg, 1, UINT16_MAX);
		else if (option == 'P')
			checkup.port = parse_number("--port", optarg, 1, HFI1_MAX_PORTS);
		else
			checkup.sl = parse_number("--sl", optarg, 0, 31);
	}
	unit = optional_operand(argc, argv);
	no_more_operands(argc, argv);

	print_host();
	if (unit != NULL)
		check_unit(&checkup, unit);
	else
		check_all_units(&checkup);
	failures = checkup.verdicts[VERDICT_FAILURE];
	warnings = checkup.verdicts[VERDICT_WARNING];
	printf("\n%s: %u failure%s, %u warning%s.\n", failures > 0 ? "Not ready" : "Ready",
	       failures, failures == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
	return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void
check_help(void)
{
	puts("UNIT is a number, an RDMA device name or a PCI address; without it, every\n"
	     "adapter is checked. Run it as the user who will run DPDK. It opens one context\n"
	     "for a moment and sends nothing. Its output is what a bug report needs.\n");
	help_entry("--pkey N", "the partition that ports will use (default the first usable)");
	help_entry("--port N", "the adapter's port, 1 or 2 (default the one with a link)");
	help_entry("--sl N", "their service level (default 0)");
}

const struct command check_command = {
	.name = "check",
	.synopsis = "[UNIT] [OPTION...]",
	.summary = "Say whether this host's adapters are ready, and what to do if not",
	.help = check_help,
	.main = check_main,
};
