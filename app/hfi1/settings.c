/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "settings.h"

#include <string.h>

/* Above every character that a command's own option returns. */
#define OPTION_LIKE 256
#define FIRST_SETTING 257

void
setting_spell(const struct hfi1_model_setting *setting, char name[32])
{
	(void)snprintf(name, 32, "%s", setting->name);
	for (char *mark = name; (mark = strchr(mark, '_')) != NULL;)
		*mark = '-';
}

void
setting_options_init(struct setting_options *options, const struct option *own,
		     enum hfi1_model_scope scope)
{
	const struct hfi1_model_setting *setting;
	struct option *next = options->table;

	memset(options, 0, sizeof(*options));
	while (own->name != NULL)
		*next++ = *own++;
	*next++ = (struct option){HFI1_MODEL_LIKE, required_argument, NULL, OPTION_LIKE};
	for (unsigned int i = 0; i < MAX_SETTINGS && (setting = hfi1_model_setting(i)) != NULL;
	     i++) {
		if (setting->scope < scope)
			continue;
		setting_spell(setting, options->names[i]);
		*next++ = (struct option){
			.name = options->names[i],
			.has_arg =
				setting->argument != NULL ? required_argument : optional_argument,
			.val = FIRST_SETTING + (int)i,
		};
	}
}

int
setting_options_next(struct setting_options *options, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, options->table)) >= OPTION_LIKE) {
		if (option == OPTION_LIKE)
			options->like = optarg;
		else
			options->given[option - FIRST_SETTING] = optarg != NULL ? optarg : "on";
	}
	return option;
}

int
setting_options_apply(const struct setting_options *options, struct hfi1_model_settings *settings,
		      struct hfi1_error *error)
{
	int result = 0;

	if (options->like != NULL)
		result = hfi1_model_settings_set(settings, HFI1_MODEL_LIKE, options->like, error);
	for (unsigned int i = 0; i < MAX_SETTINGS && result == 0; i++)
		if (options->given[i] != NULL)
			result = hfi1_model_settings_set(settings, options->names[i],
							 options->given[i], error);
	return result ?: hfi1_model_settings_check(settings, error);
}

void
settings_help(enum hfi1_model_scope scope, const char *prefix, bool with_defaults)
{
	const struct hfi1_model_setting *setting;
	struct hfi1_model_settings defaults;

	hfi1_model_settings_default(&defaults);
	if (scope != HFI1_MODEL_SCOPE_LIVE)
		help_entry("--" HFI1_MODEL_LIKE " opa100|cn5000",
			   "as awkward as that adapter: sets chip, rate, lossy, credits and "
			   "credit-delay, unless they are given");
	for (unsigned int i = 0; (setting = hfi1_model_setting(i)) != NULL; i++) {
		char name[32], term[64], value[HFI1_MODEL_TEXT_SIZE], text[512];
		const char *switch_value = prefix[0] == '-' ? "[=on|off]" : " on|off";

		if (setting->scope < scope)
			continue;
		setting_spell(setting, name);
		(void)snprintf(term, sizeof(term), "%s%s%s%s", prefix, name,
			       setting->argument != NULL ? " " : switch_value,
			       setting->argument ?: "");
		hfi1_model_settings_get(&defaults, i, value);
		(void)snprintf(text, sizeof(text), "%s (default %.40s)", setting->help, value);
		help_entry(term, with_defaults ? text : setting->help);
	}
}
