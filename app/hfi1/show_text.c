/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include <inttypes.h>

#include "command.h"
#include "show.h"

static void
print_sentence(const char *sentence, void *data)
{
	(void)data;
	printf("    ! %s\n", sentence);
}

static void
print_row(const uint64_t *counters, const double *rates)
{
	printf(" %12" PRIu64 " %12" PRIu64 " %10" PRIu64 " %9.0f %9.0f %7.2f %7.2f\n",
	       counters[HFI1_MODEL_TX_PACKETS], counters[HFI1_MODEL_RX_PACKETS],
	       dropped_packets(counters), rates[HFI1_MODEL_TX_PACKETS],
	       rates[HFI1_MODEL_RX_PACKETS], rates[HFI1_MODEL_TX_BYTES] * 8 / 1e9,
	       rates[HFI1_MODEL_RX_BYTES] * 8 / 1e9);
}

/* Those that make a fabric slower or lossy, if any is set. */
static void
print_limits(const struct hfi1_model_adapter_settings *settings)
{
	if (settings->rate == 0 && settings->credit_delay == 0 && !settings->lossy)
		return;
	printf("    %s", settings->lossy ? "lossy" : "lossless");
	if (settings->rate != 0)
		printf(", link rate %u Mb/s", settings->rate);
	if (settings->credit_delay != 0)
		printf(", credit delay %u ns", settings->credit_delay);
	putchar('\n');
}

static void
print_adapter(const struct fabric_view *fabric, const struct adapter_view *view)
{
	const struct hfi1_model_adapter_info *adapter = &view->info;
	char process[HFI1_MODEL_PROCESS_TEXT_SIZE];

	printf("  adapter %u: %s, link %s, LID %u, job key 0x%04x, MTU %u, %u credits, %u of %u "
	       "contexts, %s\n",
	       adapter->unit, hfi1_chip_name(adapter->settings.chip), adapter_state(adapter),
	       adapter->lid, adapter->settings.jkey, adapter->settings.mtu,
	       adapter->settings.credits, adapter->context_count, adapter->settings.contexts,
	       hfi1_model_process_text(adapter->pid, process));
	print_limits(&adapter->settings);
	printf("    %-7s %-7s %-6s %6s %12s %12s %10s %9s %9s %7s %7s\n", "context", "state",
	       "P_Key", "queued", "tx packets", "rx packets", "tx drops", "tx pkt/s", "rx pkt/s",
	       "tx Gb/s", "rx Gb/s");
	for (unsigned int i = 0; i < adapter->context_count; i++) {
		const struct hfi1_model_context_info *context = &adapter->contexts[i];

		printf("    %-7u %-7s 0x%04x %6u", context->number, context_state(context),
		       context->pkey, context->queued);
		print_row(context->counters, view->context_rates[i]);
	}
	printf("    %-29s", "all, closed ones too");
	print_row(adapter->counters, view->rates);
	diagnose(fabric, adapter, print_sentence, NULL);
}

void
print_text(const struct snapshot *snapshot)
{
	if (snapshot->count == 0)
		puts("No software fabrics. `dpdk-hfi1 check` shows this host's real adapters.");
	for (unsigned int f = 0; f < snapshot->count; f++) {
		const struct fabric_view *fabric = &snapshot->fabrics[f];

		if (fabric->result < 0)
			continue;
		printf("fabric %s: %u adapter%s, %s, in %s\n", fabric->name, fabric->adapter_count,
		       fabric->adapter_count == 1 ? "" : "s",
		       fabric->info.created ? "kept until removed" : "made on first use",
		       fabric->info.directory);
		for (unsigned int a = 0; a < fabric->adapter_count; a++)
			print_adapter(fabric, &fabric->adapters[a]);
	}
}
