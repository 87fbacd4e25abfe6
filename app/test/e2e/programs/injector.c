/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * hfi1-injector FABRIC: causes the faults of "dpdk-hfi1 inject" without a new process for each.
 * It reads lines of "FAULT UNIT COUNT MILLISECONDS", and answers each with an empty line.
 */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hfi1_model_admin.h"

static const char *const names[] = {
	[HFI1_MODEL_LINK_DOWN] = "link-down",
	[HFI1_MODEL_LINK_UP] = "link-up",
	[HFI1_MODEL_HALT] = "halt",
	[HFI1_MODEL_FREEZE] = "freeze",
	[HFI1_MODEL_LID_CHANGE] = "lid-change",
	[HFI1_MODEL_FALSE_EAGER_FULL] = "false-eager-full",
	[HFI1_MODEL_LOSS] = "loss",
	[HFI1_MODEL_FECN] = "fecn",
	[HFI1_MODEL_BECN] = "becn",
	[HFI1_MODEL_DAMAGE] = "damage",
};

static enum hfi1_model_fault_kind
find_kind(const char *name)
{
	for (size_t kind = 0; kind < sizeof(names) / sizeof(*names); kind++) {
		if (names[kind] != NULL && strcmp(name, names[kind]) == 0)
			return kind;
	}
	errx(EXIT_FAILURE, "there is no fault '%s'", name);
}

int
main(int argc, char **argv)
{
	struct hfi1_model_fabric *fabric;
	struct hfi1_error error;
	char words[4][32];

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: hfi1-injector FABRIC");
	if (hfi1_model_open(argv[1], 0, &fabric, &error) != 0)
		errx(EXIT_FAILURE, "%s", error.text);
	while (scanf("%31s %31s %31s %31s", words[0], words[1], words[2], words[3]) == 4) {
		const struct hfi1_model_fault fault = {
			.kind = find_kind(words[0]),
			.unit = strtoul(words[1], NULL, 10),
			.count = strtoul(words[2], NULL, 10),
			.milliseconds = strtoul(words[3], NULL, 10),
			.share = HFI1_MODEL_EVERY_PACKET,
		};

		if (hfi1_model_inject(fabric, &fault, &error) != 0)
			errx(EXIT_FAILURE, "%s", error.text);
		if (putchar('\n') == EOF || fflush(stdout) != 0)
			break;
	}
	hfi1_model_close(fabric);
	return EXIT_SUCCESS;
}
