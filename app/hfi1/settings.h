/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The software fabric's settings as command-line options. */

#ifndef HFI1_TOOL_SETTINGS_H
#define HFI1_TOOL_SETTINGS_H

#include "command.h"
#include "hfi1_model_admin.h"

#define MAX_SETTINGS 64U

struct setting_options {
	struct option table[MAX_SETTINGS + 8];
	char names[MAX_SETTINGS][32];
	const char *like;
	const char *given[MAX_SETTINGS]; /* by the index of hfi1_model_setting() */
};

/* Offers the command's own options, and one for each setting whose scope is at least this. */
void setting_options_init(struct setting_options *options, const struct option *own,
			  enum hfi1_model_scope scope);

/* next_option(), which keeps settings for later and returns only the command's own options. */
int setting_options_next(struct setting_options *options, int argc, char **argv);

int setting_options_apply(const struct setting_options *options,
			  struct hfi1_model_settings *settings, struct hfi1_error *error);

/* Lists the settings for --help, each led by the prefix. */
void settings_help(enum hfi1_model_scope scope, const char *prefix, bool with_defaults);

/* A setting's name as it is typed, with '-' for '_'. */
void setting_spell(const struct hfi1_model_setting *setting, char name[32]);

#endif /* HFI1_TOOL_SETTINGS_H */
