/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "show.h"

#include <unistd.h>

#include "command.h"

#define SAMPLE_SECONDS 0.1
#define CLEAR_SCREEN "\033[H\033[2J"

struct request {
	const char *name;
	bool json;
	bool watch;
	bool settings;
	double interval;
};

static int
print_settings(const char *name)
{
	char text[HFI1_MODEL_TEXT_SIZE];
	struct hfi1_model_fabric_info info;
	struct hfi1_model_fabric *fabric;
	struct hfi1_error error;

	if (hfi1_model_open(name, 0, &fabric, &error) < 0)
		return failure(&error);
	hfi1_model_fabric_info(fabric, &info);
	hfi1_model_close(fabric);
	hfi1_model_settings_format(&info.settings, text);
	(void)fputs(text, stdout);
	return EXIT_SUCCESS;
}

static bool
has_adapters(const struct snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->count; i++)
		if (snapshot->fabrics[i].adapter_count > 0)
			return true;
	return false;
}

/* A fabric that cannot be read does not hide the others. */
static int
print_snapshot(const struct snapshot *snapshot, const struct request *request)
{
	int status = EXIT_SUCCESS;

	if (request->json) {
		print_json(snapshot, request->watch);
	} else {
		if (request->watch)
			(void)fputs(isatty(STDOUT_FILENO) ? CLEAR_SCREEN : "\n", stdout);
		print_text(snapshot);
	}
	(void)fflush(stdout);
	for (unsigned int i = 0; i < snapshot->count; i++)
		if (snapshot->fabrics[i].result < 0)
			status = failure(&snapshot->fabrics[i].error);
	return status;
}

static int
show_fabrics(const struct request *request)
{
	struct snapshot before = {0}, now;
	struct hfi1_error error;
	int status;

	if (snapshot_take(&now, request->name, &before, &error) < 0)
		return failure(&error);
	if (has_adapters(&now))
		pause_seconds(request->watch ? SAMPLE_SECONDS : request->interval);
	do {
		before = now;
		status = snapshot_take(&now, request->name, &before, &error);
		snapshot_free(&before);
		if (status < 0)
			return failure(&error);
		status = print_snapshot(&now, request);
		if (request->watch)
			pause_seconds(request->interval);
	} while (request->watch && !interrupted && !ferror(stdout));
	snapshot_free(&now);
	return status;
}

static int
show_main(int argc, char **argv)
{
	static const struct option options[] = {
		{"json", no_argument, NULL, 'j'},
		{"watch", no_argument, NULL, 'w'},
		{"interval", required_argument, NULL, 'i'},
		{"settings", no_argument, NULL, 's'},
		OPTIONS_END,
	};
	struct request request = {0};
	int option;

	while ((option = next_option(argc, argv, options)) >= 0) {
		request.json |= option == 'j';
		request.watch |= option == 'w';
		request.settings |= option == 's';
		if (option == 'i')
			request.interval = parse_real("--interval", optarg, "s", 0.001, 3600);
	}
	request.name = request.settings ? required_operand(argc, argv, "the fabric's name")
					: optional_operand(argc, argv);
	no_more_operands(argc, argv);
	if (request.settings && (request.json || request.watch || request.interval > 0))
		usage_error("--settings goes with no other option; --json includes the settings");
	if (request.settings)
		return print_settings(request.name);
	if (request.interval == 0)
		request.interval = request.watch ? 1 : SAMPLE_SECONDS;
	catch_interrupts();
	return show_fabrics(&request);
}

static void
show_help(void)
{
	puts("Without NAME, all of this user's. Lines that start with ! say what is wrong:\n"
	     "mismatched keys, violations of the chip's rules, and why packets were lost.\n");
	help_entry("--watch", "show again and again, until Ctrl-C");
	help_entry("--interval SECONDS",
		   "the time that rates are measured over (default 0.1, and 1 with --watch)");
	help_entry("--json", "print JSON; with --watch, one object a line");
	help_entry("--settings", "print the fabric's settings, as `create --file` takes them");
}

const struct command show_command = {
	.name = "show",
	.synopsis = "[NAME] [OPTION...]",
	.summary = "Show software fabrics, with their adapters, contexts, rates and drops",
	.help = show_help,
	.main = show_main,
};
