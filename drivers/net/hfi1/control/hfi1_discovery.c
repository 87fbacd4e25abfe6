/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_service.h"

static struct hfi1_contact *
find(struct hfi1_contacts *contacts, struct hfi1_endpoint endpoint)
{
	for (uint32_t index = 0; index < contacts->count; index++) {
		struct hfi1_contact *contact = &contacts->list[index];

		if (contact->endpoint.lid == endpoint.lid &&
		    contact->endpoint.context == endpoint.context)
			return contact;
	}
	return NULL;
}

void
hfi1_contacts_add(struct hfi1_local *local, struct hfi1_endpoint endpoint, uint64_t until)
{
	struct hfi1_contacts *contacts = &local->service->contacts;
	struct hfi1_contact *contact = find(contacts, endpoint);

	if (contact != NULL) {
		contact->until = RTE_MAX(contact->until, until);
	} else if (contacts->count < RTE_DIM(contacts->list)) {
		contacts->list[contacts->count++] =
			(struct hfi1_contact){.endpoint = endpoint, .until = until};
		contacts->next_run = 0;
	}
}

void
hfi1_contacts_refused(struct hfi1_local *local, struct hfi1_endpoint endpoint)
{
	struct hfi1_contact *contact = find(&local->service->contacts, endpoint);

	if (contact != NULL)
		contact->explained = true;
}

void
hfi1_contacts_restart(struct hfi1_local *local)
{
	struct hfi1_contacts *contacts = &local->service->contacts;
	const struct hfi1_port *port = local->port;

	/* A looped port sends through the switch to itself, as PSM2 ips_proto_connect does. */
	if (port->loopback && port->path.lid != 0)
		hfi1_contacts_add(
			local, (struct hfi1_endpoint){port->path.lid, port->self.control_context},
			HFI1_FOR_EVER);
	for (uint32_t index = 0; index < contacts->count; index++) {
		contacts->list[index].since = 0;
		contacts->list[index].next_greeting = 0;
	}
	contacts->next_run = 0;
}

/* The chip drops a packet with another job key and tells nobody: Linux chip.c hfi1_set_ctxt_jkey */
static void
explain_silence(struct hfi1_local *local, struct hfi1_contact *contact, uint64_t now)
{
	/* A port that died leaves its record for the rest of the lease. */
	uint64_t patience = HFI1_GREET_COMPLAINT_US +
			    (contact->until == HFI1_FOR_EVER ? 0 : HFI1_LEASE_SECONDS * US_PER_S);

	if (contact->explained || now - contact->since < hfi1_ticks(patience))
		return;
	contact->explained = true;
	hfi1_complain(local,
		      "port %u:%u does not answer; check that it runs and logs that address, "
		      "job key 0x%04x (the same user and privilege) and P_Key 0x%04x",
		      contact->endpoint.lid, contact->endpoint.context,
		      local->port->channels[HFI1_CONTROL]->info.base.jkey, local->port->path.pkey);
}

static void
greet(struct hfi1_local *local, struct hfi1_contact *contact, uint64_t now)
{
	uint64_t wait;

	if (contact->since == 0) {
		contact->since = now;
		hfi1_service_stay_alert(local, now);
	}
	explain_silence(local, contact, now);
	if (now < contact->next_greeting || !hfi1_segment_greet(local, contact->endpoint))
		return;
	wait = RTE_MAX((now - contact->since) / 4, hfi1_ticks(HFI1_GREET_MIN_US));
	contact->next_greeting = now + RTE_MIN(wait, hfi1_ticks(HFI1_GREET_MAX_US));
}

void
hfi1_contacts_run(struct hfi1_local *local, uint64_t now)
{
	struct hfi1_contacts *contacts = &local->service->contacts;
	uint64_t awaited_until = 0;

	/* While a start may be waiting, each pass looks whether the answers have come. */
	if (!local->port->link_active ||
	    (now >= contacts->awaited_until && now < contacts->next_run))
		return;
	contacts->next_run = now + hfi1_ticks(HFI1_TICK_US);
	for (uint32_t index = contacts->count; index-- > 0;) {
		struct hfi1_contact *contact = &contacts->list[index];
		bool answered =
			hfi1_session_at(&local->service->segment, contact->endpoint) != NULL;

		if (contact->until != HFI1_FOR_EVER && (answered || now > contact->until)) {
			*contact = contacts->list[--contacts->count];
		} else if (answered) {
			*contact = (struct hfi1_contact){.endpoint = contact->endpoint,
							 .until = HFI1_FOR_EVER};
		} else {
			greet(local, contact, now);
			awaited_until =
				RTE_MAX(awaited_until, contact->since + hfi1_ticks(HFI1_ANSWER_US));
		}
	}
	contacts->awaited_until = awaited_until;
}
