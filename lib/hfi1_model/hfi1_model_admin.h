/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/*
 * Managing software fabrics: for dpdk-hfi1 and for tests. Calls return a negative errno and word
 * the failure. All may be made from any thread of any process of the fabric's user.
 */

#ifndef HFI1_MODEL_ADMIN_H
#define HFI1_MODEL_ADMIN_H

#include <limits.h>

#include "hfi1_abi.h"
#include "hfi1_model.h"
#include "hfi1_model_settings.h"

/* A name has up to 63 letters, digits, '_', '-' and '.', and does not start with '.' or '-'. */
#define HFI1_MODEL_NAME_SIZE 64U
/* In place of a unit or a context number: every one that there is now. */
#define HFI1_MODEL_ALL UINT_MAX

/* Makes a fabric that lasts until it is removed. -EEXIST if the name is taken. */
int hfi1_model_create(const char *name, const struct hfi1_model_settings *settings,
		      struct hfi1_error *error);

/* Removes even a damaged fabric. -ENOENT if there is none, -EBUSY while it has adapters. */
int hfi1_model_remove(const char *name, struct hfi1_error *error);

/* Returns the number of this user's fabrics, and their sorted names for the caller to free(). */
int hfi1_model_list(char (**names)[HFI1_MODEL_NAME_SIZE], struct hfi1_error *error);

/* A handle keeps a fabric that was made on first use from vanishing. */
struct hfi1_model_fabric;

/* Makes a missing fabric with default settings, as plugging an adapter in does; else -ENOENT. */
#define HFI1_MODEL_MAKE 1U

int hfi1_model_open(const char *name, unsigned int flags, struct hfi1_model_fabric **fabric,
		    struct hfi1_error *error);
void hfi1_model_close(struct hfi1_model_fabric *fabric);

/*
 * hfi1_model_attach() with settings of the adapter's own: alter a copy of the fabric's. The adapter
 * holds the fabric by itself. It lasts until this handle is released, or this process ends or
 * calls exec, and then for as long as any process has one of its contexts open.
 */
int hfi1_model_plug(struct hfi1_model_fabric *fabric,
		    const struct hfi1_model_adapter_settings *settings,
		    struct hfi1_adapter **adapter, struct hfi1_error *error);

/*
 * For seam->open, when the program never calls flush: a thread watches the PIO windows, and
 * CTXT_INFO reports unit 0. file->fd is -1 until ASSIGN_CTXT. The model itself calls open, mmap,
 * poll and the like, so whatever interposes those must let calls from within the seam pass.
 */
#define HFI1_MODEL_OPEN_WATCHED 0x100U

/*
 * Calls visit with the path of each file that seam->read_attribute serves, such as "ports/1/lid",
 * until it returns non-zero, which is returned. "device/uevent" has the PCI address.
 */
int hfi1_model_attributes(struct hfi1_adapter *adapter, int (*visit)(const char *path, void *data),
			  void *data);

/* Inspection */

enum hfi1_model_counter {
	HFI1_MODEL_TX_PACKETS, /* that left the adapter, whatever became of them */
	HFI1_MODEL_TX_BYTES,
	HFI1_MODEL_TX_VIOLATIONS,
	/* Packets of this sender that were lost, by reason */
	HFI1_MODEL_DROP_LINK_DOWN,  /* at either end */
	HFI1_MODEL_DROP_NO_ROUTE,   /* nobody has the LID */
	HFI1_MODEL_DROP_NO_CONTEXT, /* closed, stopped or frozen */
	HFI1_MODEL_DROP_FORMAT,	    /* 16B to an OPA100, or a wrong KDETH version */
	HFI1_MODEL_DROP_JKEY,
	HFI1_MODEL_DROP_PKEY,
	HFI1_MODEL_DROP_HEADER_FULL,
	HFI1_MODEL_DROP_EAGER_FULL,
	HFI1_MODEL_DROP_LINK_FULL, /* the switch's buffer before a slow link */
	HFI1_MODEL_DROP_STALLED,   /* head-of-line timeout */
	HFI1_MODEL_DROP_INJECTED,
	/* At the receiver */
	HFI1_MODEL_RX_PACKETS,
	HFI1_MODEL_RX_BYTES,
	HFI1_MODEL_RX_FECN,
	HFI1_MODEL_RX_BECN,
	HFI1_MODEL_RX_ERRORS, /* entries with injected error flags */
	HFI1_MODEL_RX_HEADER_FULL,
	HFI1_MODEL_RX_EAGER_FULL,
	HFI1_MODEL_RX_JKEY_MISMATCH,
	HFI1_MODEL_RX_PKEY_MISMATCH,
	HFI1_MODEL_COUNTERS
};
#define HFI1_MODEL_FIRST_DROP HFI1_MODEL_DROP_LINK_DOWN
#define HFI1_MODEL_LAST_DROP HFI1_MODEL_DROP_INJECTED

/* Such as "tx_packets" and "drop_jkey". */
const char *hfi1_model_counter_name(enum hfi1_model_counter counter);

/* Why a send context halted. */
enum hfi1_model_halt {
	HFI1_MODEL_HALT_NONE,
	HFI1_MODEL_HALT_INJECTED,
	HFI1_MODEL_HALT_FREEZE,
	/* Violations, from here on */
	HFI1_MODEL_HALT_SOP,
	HFI1_MODEL_HALT_INCOMPLETE,
	HFI1_MODEL_HALT_CREDITS,
	HFI1_MODEL_HALT_OUT_OF_BOUNDS,
	HFI1_MODEL_HALT_NO_PKEY,
	HFI1_MODEL_HALT_NOT_KDETH,
	HFI1_MODEL_HALT_FORMAT,
	HFI1_MODEL_HALT_OPCODE,
	HFI1_MODEL_HALT_JKEY,
	HFI1_MODEL_HALT_PKEY,
	HFI1_MODEL_HALT_SLID,
	HFI1_MODEL_HALT_VL,
	HFI1_MODEL_HALT_LENGTH,
	HFI1_MODEL_HALT_TOO_LONG,
	HFI1_MODEL_HALT_PBC,
	HFI1_MODEL_HALTS
};

/* A phrase, such as "the source LID is not the port's". */
const char *hfi1_model_halt_text(enum hfi1_model_halt halt);

struct hfi1_model_fabric_info {
	char directory[128];
	bool created; /* by hfi1_model_create(), and not on first use */
	unsigned int adapters;
	unsigned int unit_limit; /* every unit is below this */
	struct hfi1_model_settings settings;
};

struct hfi1_model_context_info {
	unsigned int number;
	int pid; /* that opened it */
	uint16_t pkey;
	bool lossy;
	bool receiving;
	bool stalled;
	bool halted;
	bool frozen;
	enum hfi1_model_halt last_halt; /* outlasts the reset */
	unsigned int queued;		/* header entries that the head register has not passed */
	uint64_t counters[HFI1_MODEL_COUNTERS];
};

struct hfi1_model_adapter_info {
	unsigned int unit;
	int pid; /* that plugged it in */
	uint64_t guid;
	uint32_t lid;
	unsigned int port; /* the cabled one */
	bool link_up;
	bool failed;
	enum hfi1_model_halt last_violation; /* of any context, closed ones too */
	struct hfi1_model_adapter_settings settings;
	uint64_t counters[HFI1_MODEL_COUNTERS]; /* of all contexts, closed ones too */
	unsigned int context_count;
	struct hfi1_model_context_info contexts[HFI1_MODEL_MAX_CONTEXTS];
};

/* Also reclaims what dead processes left. */
void hfi1_model_fabric_info(struct hfi1_model_fabric *fabric, struct hfi1_model_fabric_info *info);

/* -ENODEV if no adapter has that unit. */
int hfi1_model_adapter_info(struct hfi1_model_fabric *fabric, unsigned int unit,
			    struct hfi1_model_adapter_info *info);

/* Injection */

enum hfi1_model_fault_kind {
	HFI1_MODEL_LINK_DOWN, /* freezes an OPA100 too, and halts the contexts of a CN5000 */
	HFI1_MODEL_LINK_UP,
	HFI1_MODEL_HALT,	     /* of `context`; CTXT_RESET blocks for `milliseconds` */
	HFI1_MODEL_FREEZE,	     /* the chip stays frozen for `milliseconds` */
	HFI1_MODEL_LID_CHANGE,	     /* to `lid`; the value follows the event by `milliseconds` */
	HFI1_MODEL_FATAL,	     /* for good */
	HFI1_MODEL_FALSE_EAGER_FULL, /* of `context` */
	/* These befall packets on their way to the adapter, by `context`, `share` and `count`. */
	HFI1_MODEL_LOSS,
	HFI1_MODEL_FECN,
	HFI1_MODEL_BECN,
	HFI1_MODEL_DAMAGE, /* sets `errors` in the entry, and spoils the payload */
};

#define HFI1_MODEL_EVERY_PACKET 1000000U

struct hfi1_model_fault {
	enum hfi1_model_fault_kind kind;
	unsigned int unit;    /* or HFI1_MODEL_ALL */
	unsigned int context; /* a receive context's number; 0 or HFI1_MODEL_ALL for all */
	unsigned int milliseconds;
	uint32_t lid;	 /* 0 for any free one */
	uint32_t share;	 /* packets in a million; 0 ends the fault */
	uint32_t count;	 /* ends after so many packets; 0 for never */
	uint64_t errors; /* HFI1_ERROR_* flags; 0 for a bad ICRC */
};

/* -ENODEV if there is no such adapter or context. */
int hfi1_model_inject(struct hfi1_model_fabric *fabric, const struct hfi1_model_fault *fault,
		      struct hfi1_error *error);

/* Alters a live setting of one adapter or of all. A slow link is "rate". */
int hfi1_model_change(struct hfi1_model_fabric *fabric, unsigned int unit, const char *name,
		      const char *value, struct hfi1_error *error);

/* Capture */

#define HFI1_MODEL_MAX_PACKET (HFI1_MAX_PAYLOAD + 128U)

/* A packet as it leaves the switch, marks included, or as it was when it was dropped. */
struct hfi1_model_packet {
	uint64_t time_ns; /* CLOCK_REALTIME */
	uint32_t length;
	uint16_t unit; /* of the sender */
	uint8_t is_16b;
	uint8_t drop; /* an HFI1_MODEL_DROP_* counter, or 0 */
	/* From the link header through the ICRC, which is zero; 16B has its tail byte too. */
	uint8_t bytes[HFI1_MODEL_MAX_PACKET];
};

struct hfi1_model_tap;

/* One tap a fabric, else -EBUSY. It holds the fabric. Senders never wait for its reader. */
int hfi1_model_tap_open(struct hfi1_model_fabric *fabric, struct hfi1_model_tap **tap,
			struct hfi1_error *error);

/* Returns false at once if no packet waits. */
bool hfi1_model_tap_read(struct hfi1_model_tap *tap, struct hfi1_model_packet *packet);

/* Packets that found the tap's ring full. */
uint64_t hfi1_model_tap_missed(const struct hfi1_model_tap *tap);

void hfi1_model_tap_close(struct hfi1_model_tap *tap);

#endif /* HFI1_MODEL_ADMIN_H */
