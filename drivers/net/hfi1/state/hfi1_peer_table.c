/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_peer_table.h"

void
hfi1_peers_set_reachable(struct hfi1_peers *peers, uint32_t slot, bool reachable)
{
	uint32_t count = peers->reachable_count + (reachable ? 1 : -1);

	if (hfi1_peers_is_reachable(peers, slot) == reachable)
		return;
	HFI1_RELEASE(peers->reachable[slot / 64],
		     peers->reachable[slot / 64] ^ HFI1_BIT(slot % 64));
	HFI1_STORE(peers->reachable_count, count);
	HFI1_RELEASE(peers->only, count == 1 ? hfi1_peers_next(peers, 0) : HFI1_NO_SLOT);
}

void
hfi1_peer_publish(struct hfi1_peer *peer, const struct hfi1_peer_view *view)
{
	uint32_t generation = peer->generation;
	uint64_t words[HFI1_VIEW_WORDS];

	memcpy(words, view, sizeof(words));
	if (memcmp(words, peer->view, sizeof(words)) == 0)
		return;
	HFI1_STORE(peer->generation, generation + 1);
	for (unsigned int word = 0; word < HFI1_VIEW_WORDS; word++)
		HFI1_RELEASE(peer->view[word], words[word]);
	HFI1_RELEASE(peer->generation, generation + 2);

	if (view->lid != peer->lid) {
		HFI1_STORE(peer->earlier_lid, peer->lid);
		HFI1_STORE(peer->lid, view->lid);
	}
	HFI1_STORE(peer->ticket, view->ticket);
}

bool
hfi1_peer_read(const struct hfi1_peer *peer, struct hfi1_peer_view *view, uint32_t *generation)
{
	uint64_t words[HFI1_VIEW_WORDS];

	*generation = HFI1_ACQUIRE(peer->generation);
	for (unsigned int word = 0; word < HFI1_VIEW_WORDS; word++)
		words[word] = HFI1_ACQUIRE(peer->view[word]);
	memcpy(view, words, sizeof(words));
	return *generation % 2 == 0 && HFI1_LOAD(peer->generation) == *generation;
}
