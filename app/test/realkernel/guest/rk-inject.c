/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Hands commands to an emulated adapter, and prints the answer.
 * doc/guides/howto/real_kernel.rst lists the commands.
 */

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../device/mailbox.h"

#define USAGE "usage: rk-inject UNIT COMMAND [NUMBER] [\\; COMMAND [NUMBER]]..."
#define OPA100_IDS 0x24f08086 /* device and vendor */

/* Goes by the PCI bus, so that it works without the module. */
static int
open_config_space(const char *unit)
{
	char *end;
	long left = strtol(unit, &end, 10);
	glob_t found;

	if (end == unit || *end != '\0')
		errx(2, USAGE);
	if (glob("/sys/bus/pci/devices/*/config", 0, NULL, &found) != 0)
		errx(1, "there are no PCI devices");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDWR);
		uint32_t ids;

		if (fd < 0 || read(fd, &ids, sizeof(ids)) != sizeof(ids))
			err(1, "%s", found.gl_pathv[i]);
		if (ids == OPA100_IDS && left-- == 0)
			return fd;
		close(fd);
	}
	errx(1, "there is no emulated adapter %s", unit);
}

int
main(int argc, char **argv)
{
	char command[COMMAND_BYTES], answer[ANSWER_BYTES + 1] = "";
	size_t length = 0;
	int fd;

	if (argc < 3)
		errx(2, USAGE);
	for (int i = 2; i < argc; i++) {
		length += snprintf(command + length, sizeof(command) - length, "%s%c", argv[i],
				   i + 1 < argc ? ' ' : '\n');
		if (length >= sizeof(command))
			errx(2, "the commands are too long; give fewer at a time");
	}
	fd = open_config_space(argv[1]);
	if (pwrite(fd, command, length, COMMAND) < 0 || pread(fd, answer, ANSWER_BYTES, ANSWER) < 0)
		err(1, "adapter %s", argv[1]);
	if (strncmp(answer, "error", strlen("error")) == 0)
		errx(1, "%s", answer);
	if (answer[0] != '\0')
		puts(answer);
	return 0;
}
