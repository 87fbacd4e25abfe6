/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* A stand-in for the fabric manager, which sets a local port by directed-route SMPs of no hops. */

#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* What Linux's description of PortInfo expects to find. */
typedef uint8_t u8;
typedef uint32_t u32;
#define __packed __attribute__((packed))
#define OPA_MAX_VLS 32
#include <rdma/opa_port_info.h>

static const char usage[] =
	"usage: rk-fm UNIT up [SETTING...]   wait for the link, set the port and make it Active\n"
	"       rk-fm UNIT set SETTING...    change only what is named, in any state\n"
	"       rk-fm UNIT bounce|disable    take the link down, to come back or to wait for up\n"
	"settings, and what up takes without them:\n"
	"  lid=N (the port's, else UNIT + 1)  lmc=0  mtu=10240  pkeys=0x8001,0x7fff,0xffff\n"
	"  vls=1         data VLs; SL and SC n go to VL n, the other SLs to SC 15\n"
	"  sc=0          the first of the SCs in use\n"
	"  cc=0          entries of the congestion table";

enum {
	GET = 1,
	SET = 2,
	DIRECTED_ROUTE = 0x81,
	OPA_VERSION = 0x80,
	MANAGEMENT = 15
};
enum {
	PORT_INFO = 0x15,
	PKEY_TABLE = 0x16,
	SL_TO_SC = 0x17,
	SC_TO_SL = 0x82,
	SC_TO_VLT = 0x84,
	SC_TO_VLNT = 0x85,
	BUFFER_CONTROL = 0x8a,
	CONGESTION_SETTING = 0x90,
	CONGESTION_TABLE = 0x91
};
enum {
	INIT = 2,
	ARMED = 3,
	ACTIVE = 4,
	POLLING = 2 << 4,
	DISABLED = 3 << 4
};

#define ONE (1 << 24) /* port or block, in an attribute modifier */
#define STARTS_CONFIG (1 << 9)
#define NEIGHBOUR_NORMAL (1 << 4)
#define LINK_WAIT_MS 20000
#define MAX_CONGESTION_ENTRIES (14 * 64) /* what one SMP holds */

struct smp {
	uint8_t base_version, class, class_version, method;
	uint16_t status;
	uint8_t hop_pointer, hop_count;
	uint64_t transaction;
	uint16_t attribute, reserved;
	uint32_t modifier;
	uint64_t key;
	uint32_t slid, dlid;
	uint8_t paths[136];
	uint8_t data[1872];
};

/* Numbers are -1 where nothing is to change. */
static struct {
	long lid, lmc, mtu, vls, sc, cc;
	char *pkeys;
} wanted = {-1, -1, -1, -1, 0, -1, NULL};

static char default_pkeys[] = "0x8001,0x7fff,0xffff";
static int unit, umad;
static struct ib_user_mad_reg_req2 agent = {.mgmt_class = DIRECTED_ROUTE,
					    .mgmt_class_version = OPA_VERSION};

static void
open_port(void)
{
	char path[128];
	glob_t found;

	snprintf(path, sizeof(path), "/sys/class/infiniband/hfi1_%d/device/infiniband_mad/umad*",
		 unit);
	if (glob(path, 0, NULL, &found) != 0)
		errx(1, "there is no adapter %d", unit);
	snprintf(path, sizeof(path), "/dev/infiniband%s", strrchr(found.gl_pathv[0], '/'));
	umad = open(path, O_RDWR);
	if (umad < 0 || ioctl(umad, IB_USER_MAD_REGISTER_AGENT2, &agent) < 0)
		err(1, "%s", path);
}

/* The kernel takes local SMPs only under a management P_Key. */
static int
management_pkey_index(void)
{
	for (int index = 0; index < 16; index++) {
		char path[128];
		char pkey[16];

		snprintf(path, sizeof(path), "/sys/class/infiniband/hfi1_%d/ports/1/pkeys/%d", unit,
			 index);
		FILE *file = fopen(path, "r");
		if (file == NULL || fgets(pkey, sizeof(pkey), file) == NULL)
			err(1, "%s", path);
		fclose(file);
		if (strtoul(pkey, NULL, 16) == 0x7fff)
			return index;
	}
	errx(1, "the port has no management P_Key");
}

/* Sends an attribute, and replaces it with the answer. */
static void
exchange(int method, int attribute, uint32_t modifier, void *data, size_t size)
{
	static uint64_t transaction;
	struct {
		struct ib_user_mad_hdr header;
		struct smp smp;
	} mad = {
		.header = {.id = agent.id,
			   .timeout_ms = LINK_WAIT_MS,
			   .lid = 0xffff,
			   .sl = MANAGEMENT,
			   .pkey_index = management_pkey_index()},
		.smp = {.base_version = OPA_VERSION,
			.class = DIRECTED_ROUTE,
			.class_version = OPA_VERSION,
			.method = method,
			.transaction = htobe64(++transaction),
			.attribute = htobe16(attribute),
			.modifier = htobe32(modifier),
			.slid = UINT32_MAX,
			.dlid = UINT32_MAX},
	};

	memcpy(mad.smp.data, data, size);
	if (write(umad, &mad, sizeof(mad)) < 0 || read(umad, &mad, sizeof(mad)) < 0)
		err(1, "attribute %#x", attribute);
	if (mad.header.status != 0 || (be16toh(mad.smp.status) & 0x7fff) != 0)
		errx(1, "attribute %#x: error %u, status %#x", attribute, mad.header.status,
		     be16toh(mad.smp.status));
	memcpy(data, mad.smp.data, size);
}

static int
get_port_info(struct opa_port_info *info)
{
	memset(info, 0, sizeof(*info));
	exchange(GET, PORT_INFO, ONE, info, sizeof(*info));
	return info->port_states.portphysstate_portstate;
}

static int
mtu_code(long mtu)
{
	for (int code = 1; code <= 7; code++)
		if (mtu == (code == 7 ? 10240 : 128 << code))
			return code;
	errx(2, "there is no MTU of %ld", mtu);
}

/* With states of 0, they stay as they are. */
static void
set_port_info(int states)
{
	struct opa_port_info info;
	uint8_t *mtus = info.neigh_mtu.pvlx_to_mtu;

	get_port_info(&info);
	info.port_states.portphysstate_portstate = states;
	info.sm_lid = htobe32(1);
	/* Nobody answers traps, so let them repeat only once a minute. */
	info.clientrereg_subnettimeout = 24;
	if (wanted.lid >= 0 || info.lid == 0)
		info.lid = htobe32(wanted.lid >= 0 ? wanted.lid : unit + 1);
	if (wanted.lmc >= 0)
		info.mkeyprotect_lmc = wanted.lmc;
	for (int vl = 0; vl < 8 && wanted.mtu >= 0; vl++) {
		int shift = vl % 2 ? 0 : 4;
		bool used = wanted.vls >= 0 ? vl < wanted.vls : (mtus[vl / 2] >> shift & 15) != 0;

		mtus[vl / 2] &= ~(15 << shift);
		if (used)
			mtus[vl / 2] |= mtu_code(wanted.mtu) << shift;
	}
	exchange(SET, PORT_INFO, ONE | STARTS_CONFIG, &info, sizeof(info));
}

static void
set_pkeys(void)
{
	uint16_t table[32] = {0};
	char *next = wanted.pkeys;

	for (int i = 0; i < 16 && *next != '\0'; i++) {
		table[i] = htobe16(strtoul(next, &next, 0));
		next += *next == ',';
	}
	exchange(SET, PKEY_TABLE, ONE, table, sizeof(table));
}

/* The kernel refuses new maps from SC to VL once the port is Armed. */
static void
set_lanes(bool armed)
{
	uint8_t sl_to_sc[32], sc_to_sl[32], sc_to_vl[32];
	struct {
		uint16_t reserved, shared;
		uint16_t limits[OPA_MAX_VLS][2]; /* dedicated, shared */
	} buffers = {.limits[MANAGEMENT][0] = htobe16(68)};

	memset(sl_to_sc, MANAGEMENT, sizeof(sl_to_sc));
	memset(sc_to_sl, MANAGEMENT, sizeof(sc_to_sl));
	memset(sc_to_vl, MANAGEMENT, sizeof(sc_to_vl));
	for (int vl = 0; vl < wanted.vls; vl++) {
		sl_to_sc[vl] = wanted.sc + vl;
		sc_to_sl[wanted.sc + vl] = sc_to_vl[wanted.sc + vl] = vl;
		buffers.limits[vl][0] = htobe16(200);
	}
	exchange(SET, SL_TO_SC, 0, sl_to_sc, sizeof(sl_to_sc));
	exchange(SET, SC_TO_SL, 0, sc_to_sl, sizeof(sc_to_sl));
	if (!armed) {
		uint8_t copy[32];

		exchange(SET, SC_TO_VLNT, ONE, memcpy(copy, sc_to_vl, sizeof(copy)), sizeof(copy));
		exchange(SET, SC_TO_VLT, ONE, sc_to_vl, sizeof(sc_to_vl));
	}
	exchange(SET, BUFFER_CONTROL, ONE, &buffers, sizeof(buffers));
}

static void
set_congestion(void)
{
	struct __packed {
		uint32_t sls;
		uint16_t control;
		struct __packed {
			uint8_t increase, reserved;
			uint16_t timer;
			uint8_t threshold, minimum;
		} entries[32];
	} setting = {.sls = UINT32_MAX, .control = htobe16(1)};
	uint16_t table[1 + MAX_CONGESTION_ENTRIES] = {htobe16(wanted.cc - 1)};

	for (int sl = 0; sl < 32; sl++) {
		setting.entries[sl].increase = 5;
		setting.entries[sl].timer = htobe16(10);
	}
	for (int i = 0; i < wanted.cc; i++)
		table[1 + i] = htobe16(i * 16);
	exchange(SET, CONGESTION_SETTING, 0, &setting, sizeof(setting));
	exchange(SET, CONGESTION_TABLE, (wanted.cc + 63) / 64 * ONE, table, sizeof(table));
}

static void
configure(int state)
{
	set_port_info(0);
	if (wanted.pkeys != NULL)
		set_pkeys();
	if (wanted.vls >= 0)
		set_lanes(state >= ARMED);
	if (wanted.cc > 0)
		set_congestion();
}

static void
bring_up(void)
{
	struct opa_port_info info;
	int state;

	if ((get_port_info(&info) & 0xf0) == DISABLED) {
		info.port_states.portphysstate_portstate = POLLING;
		exchange(SET, PORT_INFO, ONE, &info, sizeof(info));
	}
	for (int waited = 0; (state = get_port_info(&info) & 15) < INIT; waited += 20) {
		if (waited > LINK_WAIT_MS)
			errx(1, "the link of adapter %d stays down", unit);
		usleep(20000);
	}
	wanted.mtu = wanted.mtu < 0 ? 10240 : wanted.mtu;
	wanted.vls = wanted.vls < 0 ? 1 : wanted.vls;
	wanted.pkeys = wanted.pkeys ?: default_pkeys;
	configure(state);
	if (state == INIT)
		set_port_info(ARMED);
	for (int waited = 0; waited < LINK_WAIT_MS; waited += 5, usleep(5000)) {
		get_port_info(&info);
		if (info.port_states.ledenable_offlinereason & NEIGHBOUR_NORMAL)
			break;
	}
	if (state != ACTIVE)
		set_port_info(ACTIVE);
	if ((get_port_info(&info) & 15) != ACTIVE)
		errx(1, "the port of adapter %d has not become Active", unit);
}

static long
parse_number(const char *text, long most)
{
	char *end;
	long number = strtol(text, &end, 0);

	if (end == text || *end != '\0' || number < 0 || number > most)
		errx(2, "'%s' is not a number from 0 to %ld\n%s", text, most, usage);
	return number;
}

static void
parse_setting(char *word)
{
	const struct {
		const char *name;
		long *number, most;
	} settings[] = {
		{"lid", &wanted.lid, 0xffffff}, {"lmc", &wanted.lmc, 7},
		{"mtu", &wanted.mtu, 10240},	{"vls", &wanted.vls, 8},
		{"sc", &wanted.sc, 24},		{"cc", &wanted.cc, MAX_CONGESTION_ENTRIES},
	};
	const char *name = strsep(&word, "=");

	if (word != NULL && strcmp(name, "pkeys") == 0) {
		wanted.pkeys = word;
		return;
	}
	for (size_t i = 0; word != NULL && i < sizeof(settings) / sizeof(settings[0]); i++) {
		if (strcmp(name, settings[i].name) == 0) {
			*settings[i].number = parse_number(word, settings[i].most);
			return;
		}
	}
	errx(2, "bad setting '%s'\n%s", name, usage);
}

int
main(int argc, char **argv)
{
	struct opa_port_info info;

	if (argc < 3)
		errx(2, "%s", usage);
	unit = parse_number(argv[1], UINT8_MAX);
	for (int i = 3; i < argc; i++)
		parse_setting(argv[i]);
	open_port();
	if (strcmp(argv[2], "up") == 0)
		bring_up();
	else if (strcmp(argv[2], "set") == 0)
		configure(get_port_info(&info) & 15);
	else if (strcmp(argv[2], "bounce") == 0)
		set_port_info(POLLING);
	else if (strcmp(argv[2], "disable") == 0)
		set_port_info(DISABLED);
	else
		errx(2, "%s", usage);
	return 0;
}
