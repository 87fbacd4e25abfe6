/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_pio_header.h"

#include <string.h>

/* An HCRC field of 0 has the chip insert it: PSM2 psm_hal_inline_i.h ips_proto_pbc_update */
static uint64_t
pbc_base(const struct hfi1_context_info *from, const struct hfi1_path *path,
	 struct hfi1_destination to)
{
	uint64_t pbc = HFI1_PUT(HFI1_PBC_VL, path->vl) | HFI1_PUT(HFI1_PBC_SC4, path->sc >> 4);

	if (from->chip != HFI1_CHIP_CN5000)
		return pbc;
	/* OPX fi_opx_ep.c fi_opx_ep_tx_model_init, fi_opx_ep_tx_model_init_16B */
	return pbc | HFI1_PUT(HFI1_CN5000_PBC_PORT_INDEX, from->port - 1) |
	       HFI1_PUT(HFI1_CN5000_PBC_L2, to.is_16b ? HFI1_L2_16B : HFI1_L2_9B) |
	       HFI1_PUT(HFI1_CN5000_PBC_DLID, to.lid) |
	       HFI1_PUT(HFI1_CN5000_PBC_SEND_CONTEXT, from->sizes.send_ctxt) |
	       (to.is_16b ? HFI1_PBC_INSERT_BYPASS_ICRC : 0);
}

/* PSM2 ips_proto_help.h ips_proto_hdr */
static void
init_9b(struct hfi1_header_9b *header, const struct hfi1_path *path, uint32_t dlid)
{
	header->service = rte_cpu_to_be_16(HFI1_PUT(HFI1_9B_SC, path->sc) |
					   HFI1_PUT(HFI1_9B_SL, path->sl) | HFI1_9B_NEXT_IS_BTH);
	header->dlid = rte_cpu_to_be_16(dlid);
	header->slid = rte_cpu_to_be_16(path->lid);
}

/* Linux hfi.h hfi1_make_16b_hdr; the entropy: OPX fi_opx_ep.c fi_opx_ep_tx_model_init_16B */
static void
init_16b(struct hfi1_header_16b *header, const struct hfi1_path *path, uint32_t dlid,
	 uint8_t send_context)
{
	header->source = HFI1_PUT(HFI1_16B_LID_LOW, path->lid);
	header->destination = HFI1_PUT(HFI1_16B_LID_LOW, dlid) | HFI1_PUT(HFI1_16B_SC, path->sc) |
			      HFI1_PUT(HFI1_16B_L2, HFI1_L2_16B);
	header->partition = HFI1_PUT(HFI1_16B_PKEY, path->pkey) |
			    HFI1_PUT(HFI1_16B_DLID_HIGH, dlid >> HFI1_16B_LID_LOW_BITS) |
			    HFI1_PUT(HFI1_16B_SLID_HIGH, path->lid >> HFI1_16B_LID_LOW_BITS) |
			    HFI1_16B_L4_IS_BTH;
	header->entropy = send_context;
}

void
hfi1_pio_header_init(struct hfi1_pio_header *pio_header, const struct hfi1_context_info *from,
		     const struct hfi1_path *path, struct hfi1_destination to, uint8_t opcode)
{
	struct hfi1_bth *bth = to.is_16b ? &pio_header->as_16b.bth : &pio_header->as_9b.bth;
	struct hfi1_kdeth *kdeth = to.is_16b ? &pio_header->as_16b.kdeth : &pio_header->as_9b.kdeth;

	memset(pio_header, 0, sizeof(*pio_header));
	pio_header->is_16b = to.is_16b;
	pio_header->pbc_base = pbc_base(from, path, to);
	pio_header->qp_base = rte_cpu_to_be_32(HFI1_PUT(HFI1_BTH_QP_PREFIX, from->base.bthqp));
	if (to.is_16b)
		init_16b(&pio_header->as_16b, path, to.lid, from->sizes.send_ctxt);
	else
		init_9b(&pio_header->as_9b, path, to.lid);
	bth->opcode_pkey = rte_cpu_to_be_32(HFI1_PUT(HFI1_BTH_OPCODE, opcode) | path->pkey);
	kdeth->version_tid = HFI1_PUT(HFI1_KDETH_VERSION, HFI1_KDETH_CURRENT_VERSION);
	kdeth->jkey = from->base.jkey;
}

void
hfi1_pio_header_set_becn(struct hfi1_pio_header *pio_header)
{
	if (pio_header->is_16b)
		pio_header->as_16b.source |= HFI1_16B_BECN;
	else
		pio_header->qp_base |= rte_cpu_to_be_32(HFI1_BTH_9B_BECN);
}
