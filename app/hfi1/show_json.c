/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <inttypes.h>

#include <jansson.h>

#include "command.h"
#include "show.h"

/* Raised only if a member changes its meaning or goes. */
#define FORMAT_VERSION 1

static void
append_sentence(const char *sentence, void *array)
{
	json_array_append_new(array, json_string(sentence));
}

static json_t *
with_counters(json_t *object, const uint64_t *counters, const double *rates)
{
	json_t *totals = json_object(), *per_second = json_object();

	for (unsigned int i = 0; i < HFI1_MODEL_COUNTERS; i++) {
		const char *name = hfi1_model_counter_name(i);

		json_object_set_new(totals, name, json_integer((json_int_t)counters[i]));
		json_object_set_new(per_second, name, json_real(rates[i]));
	}
	json_object_set_new(object, "counters", totals);
	json_object_set_new(object, "rates", per_second);
	return object;
}

static const char *
halt_text(enum hfi1_model_halt halt)
{
	return halt == HFI1_MODEL_HALT_NONE ? NULL : hfi1_model_halt_text(halt);
}

static json_t *
context_json(const struct hfi1_model_context_info *context, const double *rates)
{
	json_t *object = json_pack("{si si ss si sb si ss?}", "context", context->number, "pid",
				   context->pid, "state", context_state(context), "pkey",
				   context->pkey, "lossy", context->lossy, "queued",
				   context->queued, "last_halt", halt_text(context->last_halt));

	json_object_set_new(object, "jkey", json_integer(context->jkey));
	json_object_set_new(object, "sdma_packets",
			    json_integer((json_int_t)context->sdma_packets));
	json_object_set_new(object, "tail_writes", json_integer((json_int_t)context->tail_writes));
	return with_counters(object, context->counters, rates);
}

/* Values are text, as `create` takes them. */
static json_t *
settings_json(const struct hfi1_model_settings *settings, enum hfi1_model_scope scope)
{
	const struct hfi1_model_setting *setting;
	char value[HFI1_MODEL_TEXT_SIZE];
	json_t *object = json_object();

	for (unsigned int i = 0; (setting = hfi1_model_setting(i)) != NULL; i++) {
		if (setting->scope < scope)
			continue;
		hfi1_model_settings_get(settings, i, value);
		json_object_set_new(object, setting->name, json_string(value));
	}
	return object;
}

static json_t *
adapter_json(const struct fabric_view *fabric, const struct adapter_view *view)
{
	const struct hfi1_model_adapter_info *adapter = &view->info;
	const struct hfi1_model_settings settings = {.adapter = adapter->settings};
	json_t *contexts = json_array(), *problems = json_array(), *object;

	for (unsigned int i = 0; i < adapter->context_count; i++)
		json_array_append_new(contexts,
				      context_json(&adapter->contexts[i], view->context_rates[i]));
	diagnose(fabric, adapter, append_sentence, problems);
	object =
		json_pack("{si si so si si ss si ss? so so so}", "unit", adapter->unit, "pid",
			  adapter->pid, "guid", json_sprintf("%016" PRIx64, adapter->guid), "lid",
			  adapter->lid, "port", adapter->port, "link", adapter_state(adapter),
			  "jkey", adapter->settings.jkey, "last_violation",
			  halt_text(adapter->last_violation), "problems", problems, "settings",
			  settings_json(&settings, HFI1_MODEL_SCOPE_ADAPTER), "contexts", contexts);
	return with_counters(object, adapter->counters, view->rates);
}

/* JSON has no form for a name or path that is not UTF-8, so that becomes null. */
static json_t *
text_or_null(const char *text)
{
	return json_string(text) ?: json_null();
}

static json_t *
fabric_json(const struct fabric_view *fabric)
{
	json_t *adapters;

	if (fabric->result < 0)
		return json_pack("{so so}", "name", text_or_null(fabric->name), "error",
				 text_or_null(fabric->error.text));
	adapters = json_array();
	for (unsigned int i = 0; i < fabric->adapter_count; i++)
		json_array_append_new(adapters, adapter_json(fabric, &fabric->adapters[i]));
	return json_pack("{ss so sb so so}", "name", fabric->name, "directory",
			 text_or_null(fabric->info.directory), "created", fabric->info.created,
			 "settings", settings_json(&fabric->info.settings, HFI1_MODEL_SCOPE_FABRIC),
			 "adapters", adapters);
}

void
print_json(const struct snapshot *snapshot, bool one_line)
{
	json_t *fabrics = json_array(), *root;

	for (unsigned int i = 0; i < snapshot->count; i++)
		json_array_append_new(fabrics, fabric_json(&snapshot->fabrics[i]));
	root = json_pack("{si so}", "version", FORMAT_VERSION, "fabrics", fabrics);
	if (json_dumpf(root, stdout, JSON_REAL_PRECISION(6) | (one_line ? 0 : JSON_INDENT(2))) < 0)
		err(EXIT_FAILURE, "cannot write the output");
	putchar('\n');
	json_decref(root);
}
