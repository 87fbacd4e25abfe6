/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "perf_fabric.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_ethdev.h>

#include "hfi1_model_admin.h"
#include "perf_internals.h"
#include "perf_port.h"

static char name[HFI1_MODEL_NAME_SIZE];
static struct hfi1_model_fabric *fabric;
static struct hfi1_error error;
static uint64_t file_bytes;

static void
check(int result)
{
	if (result < 0)
		rte_exit(EXIT_FAILURE, "%s\n", error.text);
}

void
perf_fabric_open(bool lossy)
{
	struct hfi1_model_settings settings;

	hfi1_model_settings_default(&settings);
	settings.adapter.lossy = lossy;
	(void)snprintf(name, sizeof(name), "perf-%d", getpid());
	check(hfi1_model_create(name, &settings, &error));
	check(hfi1_model_open(name, 0, &fabric, &error));
}

void
perf_fabric_close(void)
{
	hfi1_model_close(fabric);
	check(hfi1_model_remove(name, &error));
}

uint16_t
perf_fabric_port(struct rte_mempool *pool, unsigned int length, const char *devargs)
{
	char device[RTE_ETH_NAME_MAX_LEN];
	char arguments[2 * HFI1_MODEL_NAME_SIZE];
	uint16_t port;

	(void)snprintf(device, sizeof(device), "net_hfi1_%u", rte_eth_dev_count_total());
	(void)snprintf(arguments, sizeof(arguments), "fabric=%s,%s", name, devargs);
	port = perf_plug(device, arguments);
	perf_start(port, pool, length, 0);
	return port;
}

void
perf_fabric_set_rate(uint16_t port, unsigned int mbps)
{
	char value[16];

	(void)snprintf(value, sizeof(value), "%u", mbps);
	check(hfi1_model_change(fabric, perf_unit(port), "rate", value, &error));
}

uint64_t
perf_fabric_packets_received(uint16_t port)
{
	static struct hfi1_model_adapter_info info;

	perf_check(hfi1_model_adapter_info(fabric, perf_unit(port), &info), "read the counters");
	return info.counters[HFI1_MODEL_RX_PACKETS];
}

static int
add_file(const char *path __rte_unused, const struct stat *status, int type)
{
	if (type == FTW_F)
		file_bytes += status->st_size / status->st_nlink;
	return 0;
}

uint64_t
perf_fabric_bytes(void)
{
	static struct hfi1_model_fabric_info info;

	hfi1_model_fabric_info(fabric, &info);
	file_bytes = 0;
	perf_check(ftw(info.directory, add_file, 4) < 0 ? -errno : 0, "list the fabric's files");
	return file_bytes;
}
