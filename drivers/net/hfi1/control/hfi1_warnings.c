/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_warnings.h"

#include <stdarg.h>
#include <stdio.h>

#include <rte_string_fns.h>

#include "hfi1_port.h"

/* The place that has this text, or else the one that was renewed the longest ago. */
static struct hfi1_warning *
find_place(struct hfi1_warning *places, const char *text)
{
	struct hfi1_warning *oldest = places;

	for (unsigned int index = 0; index < HFI1_WARNINGS_OF_A_KIND; index++) {
		if (strncmp(places[index].text, text, HFI1_WARNING_SIZE - 1) == 0)
			return &places[index];
		if (places[index].until < oldest->until)
			oldest = &places[index];
	}
	return oldest;
}

void
hfi1_warning_raise(struct hfi1_port *port, enum hfi1_warning_kind kind, uint32_t lid,
		   const char *text)
{
	struct hfi1_warning *warning = find_place(port->warnings.by_kind[kind], text);
	/* The more peers a port has, the more seldom it reads the rendezvous directory. */
	const uint64_t listing_us = (uint64_t)HFI1_RENDEZVOUS_PERIOD_US *
				    port->tables.peers.reachable_count / HFI1_FEW_PEERS;

	warning->until = rte_get_tsc_cycles() + hfi1_ticks(HFI1_WARNING_US + listing_us);
	warning->lid = lid;
	(void)rte_strscpy(warning->text, text, sizeof(warning->text));
}

void
hfi1_warn(struct hfi1_port *port, enum hfi1_warning_kind kind, uint32_t lid, const char *format,
	  ...)
{
	char text[HFI1_WARNING_SIZE];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	hfi1_warning_raise(port, kind, lid, text);
	va_start(arguments, format);
	hfi1_vlog_limited(port, format, arguments);
	va_end(arguments);
}

void
hfi1_warnings_withdraw(struct hfi1_port *port, enum hfi1_warning_kind kind)
{
	for (unsigned int index = 0; index < HFI1_WARNINGS_OF_A_KIND; index++)
		port->warnings.by_kind[kind][index].until = 0;
}

void
hfi1_warnings_withdraw_about(struct hfi1_port *port, uint32_t lid)
{
	for (unsigned int kind = 0; kind < HFI1_WARNING_KINDS; kind++) {
		for (unsigned int index = 0; index < HFI1_WARNINGS_OF_A_KIND; index++) {
			if (port->warnings.by_kind[kind][index].lid == lid)
				port->warnings.by_kind[kind][index].until = 0;
		}
	}
}
