/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The PCI function: its BAR, configuration space, reset and freeze. */

#include "opa100.h"

#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/module.h"

#include "mailbox.h"

#define BAR_BYTES (TXE_PIO_SEND + TXE_PIO_SIZE)
#define REGISTER_BYTES TXE_PIO_SEND
#define EXPRESS_CAP 0x70
/* An engine never reads memory before the doorbell's write has returned. */
#define SDMA_DELAY_US 20

#define FROZEN_BLOCKS                                                                              \
	(CCE_STATUS_SDMA_FROZE_SMASK | CCE_STATUS_RXE_FROZE_SMASK | CCE_STATUS_TXE_FROZE_SMASK |   \
	 CCE_STATUS_TXE_PIO_FROZE_SMASK)

static struct adapter *
adapter_of(void *device)
{
	return device;
}

static void
reset_chip(struct adapter *a)
{
	g_free(a->registers);
	g_free(a->send);
	a->registers = g_malloc0(REGISTER_BYTES);
	a->send = g_new0(struct send_context, CONTEXTS);
	a->frozen = false;

	/*
	 * B-step silicon. To pass for the functional simulator would spare the firmware, but
	 * Linux's paths for that deadlock when a link goes down: chip.c goto_offline,
	 * acquire_lcb_access.
	 */
	REG(a, CCE_REVISION) =
		3 << CCE_REVISION_SW_SHIFT | 7 << CCE_REVISION_CHIP_REV_MAJOR_SHIFT | 0x11;
	REG(a, CCE_REVISION2) = ICODE_RTL_SILICON << CCE_REVISION2_IMPL_CODE_SHIFT;
	REG(a, RCV_CONTEXTS) = CONTEXTS;
	REG(a, RCV_ARRAY_CNT) = RCV_ARRAY_SLOTS;
	REG(a, RCV_STATUS) = RCV_STATUS_RX_RBUF_INIT_DONE_SMASK;
	REG(a, SEND_CONTEXTS) = CONTEXTS;
	REG(a, SEND_DMA_ENGINES) = ENGINES;
	REG(a, SEND_PIO_MEM_SIZE) = 1 << 20;
	REG(a, SEND_DMA_MEM_SIZE) = 392 << 10;
	link_reset(a);
}

void
adapter_freeze(struct adapter *a)
{
	a->frozen = true;
	REG(a, CCE_STATUS) |= FROZEN_BLOCKS;
	pio_freeze(a);
	for (unsigned int engine = 0; engine < ENGINES; engine++)
		KERNEL_REG(a, SEND_DMA_HEAD, engine) = KERNEL_REG(a, SEND_DMA_TAIL, engine) = 0;
}

static void
write_control(struct adapter *a, uint64_t value)
{
	if (value & CCE_CTRL_SPC_FREEZE_SMASK)
		adapter_freeze(a);
	if (value & CCE_CTRL_SPC_UNFREEZE_SMASK) {
		a->frozen = false;
		REG(a, CCE_STATUS) &= ~FROZEN_BLOCKS;
	}
}

static void
run(void *opaque)
{
	pio_run(opaque);
	sdma_run(opaque);
}

void
adapter_run_later(struct adapter *a)
{
	if (!timer_pending(a->timer))
		timer_mod(a->timer,
			  qemu_clock_get_us(QEMU_CLOCK_VIRTUAL) + MAX(a->delay_us, SDMA_DELAY_US));
}

static uint64_t
bar_read(void *opaque, hwaddr offset, unsigned int size G_GNUC_UNUSED)
{
	struct adapter *a = opaque;

	if (offset >= REGISTER_BYTES) {
		violation(a, "load from the PIO window of send context %u",
			  (uint8_t)(offset >> 16));
		return 0;
	}
	return REG(a, offset) >> offset % 8 * 8;
}

static void
bar_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct adapter *a = opaque;

	if (offset >= REGISTER_BYTES)
		pio_store(a, offset - REGISTER_BYTES, value, size);
	else if (size != 8 || offset % 8 != 0)
		violation(a, "%u-byte store to register %#" PRIx64, size, offset);
	else if (offset == CCE_CTRL)
		write_control(a, value);
	else if (!receive_write(a, offset, value) && !interrupts_write(a, offset, value) &&
		 !pio_write(a, offset, value) && !sdma_write(a, offset, value) &&
		 !link_write(a, offset, value) && !loader_write(a, offset, value))
		REG(a, offset) = value;
}

static const MemoryRegionOps bar_operations = {
	.read = bar_read,
	.write = bar_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = {.min_access_size = 1, .max_access_size = 8, .unaligned = true},
	.impl = {.min_access_size = 1, .max_access_size = 8, .unaligned = true},
};

static void
config_write(PCIDevice *pci, uint32_t offset, uint32_t value, int size)
{
	struct adapter *a = adapter_of(pci);
	uint8_t *control = pci->config + EXPRESS_CAP + PCI_EXP_DEVCTL;
	char *command = (char *)pci->config + COMMAND, *answer = (char *)pci->config + ANSWER;

	pci_default_write_config(pci, offset, value, size);
	if (pci_word_test_and_clear_mask(control, PCI_EXP_DEVCTL_BCR_FLR))
		reset_chip(a);

	char *end = memchr(command, '\n', COMMAND_BYTES);
	if (end != NULL) {
		*end = '\0';
		memset(answer, 0, ANSWER_BYTES);
		faults_command(a, command, answer, ANSWER_BYTES);
		memset(command, 0, COMMAND_BYTES);
	}
}

static void
realize(PCIDevice *pci, Error **error)
{
	struct adapter *a = adapter_of(pci);

	if (!switch_attach(a)) {
		error_setg(error, "the switch has no free port");
		return;
	}
	memory_region_init_io(&a->bar, OBJECT(pci), &bar_operations, a, "opa100", BAR_BYTES);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_MEM_TYPE_64, &a->bar);
	pcie_endpoint_cap_init(pci, EXPRESS_CAP);
	pcie_cap_flr_init(pci);
	/* At full speed from the start, so that the kernel does not retrain the link. */
	pci_set_word(pci->config + EXPRESS_CAP + PCI_EXP_LNKCAP,
		     PCI_EXP_LNKCAP_SLS_8_0GB | PCI_EXP_LNKSTA_NLW_X8 << 1);
	pci_set_word(pci->config + EXPRESS_CAP + PCI_EXP_LNKSTA,
		     PCI_EXP_LNKSTA_CLS_8_0GB | PCI_EXP_LNKSTA_NLW_X8 << 1);
	if (msix_init(pci, CCE_NUM_MSIX_VECTORS, &a->bar, 0, CCE_MSIX_TABLE_LOWER, &a->bar, 0,
		      CCE_MSIX_PBA_OFFSET, PCI_CFG_MSIX0, error) < 0)
		return;
	for (unsigned int vector = 0; vector < CCE_NUM_MSIX_VECTORS; vector++)
		msix_vector_use(pci, vector);
	memset(pci->wmask + COMMAND, 0xff, COMMAND_BYTES);
	a->timer = timer_new_us(QEMU_CLOCK_VIRTUAL, run, a);
	reset_chip(a);
}

static Property properties[] = {
	DEFINE_PROP_UINT32("delay-us", struct adapter, delay_us, 0),
	DEFINE_PROP_BOOL("cable", struct adapter, cable, false),
	DEFINE_PROP_BOOL("eager-leak", struct adapter, eager_leak, true),
	DEFINE_PROP_BOOL("freeze-halts", struct adapter, freeze_halts, false),
	DEFINE_PROP_BOOL("trace", struct adapter, trace, false),
	DEFINE_PROP_END_OF_LIST(),
};

static void
class_init(ObjectClass *class, void *data G_GNUC_UNUSED)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = realize;
	pci->config_write = config_write;
	pci->vendor_id = PCI_VENDOR_ID_INTEL;
	pci->device_id = 0x24f0;
	pci->revision = 0x11;
	pci->class_id = 0x0208; /* fabric controller */
	DEVICE_CLASS(class)->desc = "Omni-Path 100 host fabric interface";
	DEVICE_CLASS(class)->hotpluggable = false;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static void
register_type(void)
{
	static InterfaceInfo interfaces[] = {{INTERFACE_PCIE_DEVICE}, {}};
	static const TypeInfo type = {
		.name = "opa100",
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct adapter),
		.class_init = class_init,
		.interfaces = interfaces,
	};

	type_register_static(&type);
}

type_init(register_type)
