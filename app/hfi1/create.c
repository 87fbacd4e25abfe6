/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* dpdk-hfi1 create and remove */

#include <errno.h>
#include <string.h>

#include "settings.h"

/* Many times the longest settings, which leaves room for comments. */
#define MAX_FILE_SIZE (1U << 20)

static int
read_settings(const char *path, struct hfi1_model_settings *settings, struct hfi1_error *error)
{
	static char text[MAX_FILE_SIZE + 1];
	FILE *file = fopen(path, "re");
	struct hfi1_error cause;
	size_t length = file != NULL ? fread(text, 1, sizeof(text), file) : 0;
	int code = file == NULL || ferror(file) ? errno : 0;

	if (file != NULL)
		(void)fclose(file);
	if (code != 0)
		return HFI1_FAIL(error, code, "cannot read %s: %s", path, strerror(code));
	if (length > MAX_FILE_SIZE)
		return HFI1_FAIL(error, EFBIG, "%s is over 1 MiB, so it is no settings file", path);
	if (hfi1_model_settings_parse(text, length, settings, &cause) < 0)
		return HFI1_FAIL(error, EINVAL, "%s: %.500s", path, cause.text);
	return 0;
}

static int
create_main(int argc, char **argv)
{
	static const struct option own[] = {{"file", required_argument, NULL, 'f'}, OPTIONS_END};
	struct hfi1_model_settings settings;
	struct setting_options options;
	const char *name, *path = NULL;
	struct hfi1_error error;

	setting_options_init(&options, own, HFI1_MODEL_SCOPE_FABRIC);
	while (setting_options_next(&options, argc, argv) == 'f')
		path = optarg;
	name = required_operand(argc, argv, "the fabric's name");
	no_more_operands(argc, argv);

	hfi1_model_settings_default(&settings);
	if (path != NULL && read_settings(path, &settings, &error) < 0)
		return failure(&error);
	if (setting_options_apply(&options, &settings, &error) < 0)
		usage_error("%s", error.text);
	return hfi1_model_create(name, &settings, &error) < 0 ? failure(&error) : EXIT_SUCCESS;
}

static void
create_help(void)
{
	puts("It lasts until it is removed. A fabric with default settings needs no command:\n"
	     "it is made on first use.\n");
	help_entry("--file FILE",
		   "start from these settings, in the form that `dpdk-hfi1 show NAME "
		   "--settings` prints");
	settings_help(HFI1_MODEL_SCOPE_FABRIC, "--", true);
}

const struct command create_command = {
	.name = "create",
	.synopsis = "NAME [OPTION...]",
	.summary = "Make a software fabric with settings of your choice",
	.help = create_help,
	.main = create_main,
};

static int
remove_main(int argc, char **argv)
{
	static const struct option options[] = {OPTIONS_END};
	int status = EXIT_SUCCESS;
	struct hfi1_error error;
	const char *name;

	(void)next_option(argc, argv, options);
	for (name = required_operand(argc, argv, "the fabric's name"); name != NULL;
	     name = optional_operand(argc, argv))
		if (hfi1_model_remove(name, &error) < 0)
			status = failure(&error);
	return status;
}

static void
remove_help(void)
{
	puts("A damaged fabric can be removed; one that has adapters cannot.");
}

const struct command remove_command = {
	.name = "remove",
	.synopsis = "NAME...",
	.summary = "Remove software fabrics",
	.help = remove_help,
	.main = remove_main,
};
