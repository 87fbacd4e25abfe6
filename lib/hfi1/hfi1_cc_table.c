/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#include "hfi1_cc_table.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#define SERVICE_LEVELS 32U
/* Linux init.c cca_timer_fn */
#define TIMER_UNIT_NS 1024U

/* Host order: Linux mad.h opa_congestion_setting_attr_shadow */
struct level_settings {
	uint8_t increase;
	uint8_t unused;
	uint16_t timer;
	uint8_t log_threshold;
	uint8_t minimum;
};

struct settings_file {
	uint16_t controlled_levels[2]; /* one 32-bit mask; the kernel packs the structure */
	uint16_t port_control;
	struct level_settings levels[SERVICE_LEVELS];
};
static_assert(sizeof(struct settings_file) == 198, "kernel layout");

#define BUILTIN_LIMIT 255U
/* 16384 ^ (1 / BUILTIN_LIMIT), rounded up: each step takes the same share off the rate. */
#define BUILTIN_GROWTH 1.03879
/* From the limit to the full rate in 90 ms. */
#define BUILTIN_TIMER_NS 350000U
/* A fifth off the rate. More wastes a fast bottleneck, and less cannot hold a slow one. */
#define BUILTIN_INCREASE 6U
#define BUILTIN_LOG_THRESHOLD 128U
/*
 * A receiver that pauses finds hundreds of marks, all of packets sent at one rate. Obeying each
 * would leave it idle for tens of milliseconds; obeying fewer than this cannot hold jumbo frames.
 */
#define BUILTIN_MOST_RAISES 7U

/* The highest index, then the entries: Linux sysfs.c cc_table_bin_read */
static int
parse_entries(const uint8_t *file, size_t size, struct hfi1_cc_table *table,
	      struct hfi1_error *error)
{
	size_t needed;

	if (size < sizeof(table->limit))
		return HFI1_FAIL(error, EINVAL,
				 "the congestion table is cut short before its limit");
	memcpy(&table->limit, file, sizeof(table->limit));
	if (table->limit == 0)
		return HFI1_FAIL(error, ENOENT, "the fabric manager has set no congestion table");
	if (table->limit >= HFI1_CC_MAX_ENTRIES)
		return HFI1_FAIL(error, EINVAL, "the congestion table's limit, %u, is above %u",
				 table->limit, HFI1_CC_MAX_ENTRIES - 1);
	needed = (table->limit + 1U) * sizeof(table->entries[0]);
	if (size - sizeof(table->limit) < needed)
		return HFI1_FAIL(error, EINVAL,
				 "the congestion table is cut short: %zu bytes for %u entries",
				 size, table->limit + 1U);
	memcpy(table->entries, file + sizeof(table->limit), needed);
	for (unsigned int i = 0; i <= table->limit; i++)
		if (HFI1_GET(HFI1_CC_MULTIPLIER, table->entries[i]) != 0)
			return 0;
	return HFI1_FAIL(error, EINVAL, "every delay of the congestion table is zero");
}

static int
parse_settings(const void *file, size_t size, uint8_t sl, struct hfi1_cc_table *table,
	       struct hfi1_error *error)
{
	struct settings_file settings;
	struct level_settings level;

	if (size < sizeof(settings))
		return HFI1_FAIL(error, EINVAL,
				 "the congestion settings are cut short: %zu bytes of %zu", size,
				 sizeof(settings));
	memcpy(&settings, file, sizeof(settings));
	if (sl >= SERVICE_LEVELS || !(settings.controlled_levels[sl / 16] & RTE_BIT64(sl % 16)))
		return HFI1_FAIL(error, ENOENT,
				 "the fabric manager has not put SL %u under congestion control",
				 sl);
	level = settings.levels[sl];
	if (level.timer == 0)
		return HFI1_FAIL(error, EINVAL,
				 "the congestion timer of SL %u is zero, so the rate would never "
				 "come back",
				 sl);
	if (level.increase == 0)
		return HFI1_FAIL(
			error, EINVAL,
			"the congestion increase of SL %u is zero, so nothing would slow down", sl);
	if (level.minimum > table->limit)
		return HFI1_FAIL(error, EINVAL,
				 "the lowest congestion index of SL %u, %u, is above the limit, %u",
				 sl, level.minimum, table->limit);
	table->timer_ns = level.timer * TIMER_UNIT_NS;
	table->increase = level.increase;
	table->minimum = level.minimum;
	table->log_threshold = level.log_threshold;
	return 0;
}

int
hfi1_cc_table_parse(const void *settings, size_t settings_size, const void *entries,
		    size_t entries_size, uint8_t sl, struct hfi1_cc_table *table,
		    struct hfi1_error *error)
{
	struct hfi1_cc_table parsed = {0};
	int result = parse_entries(entries, entries_size, &parsed, error);

	if (result == 0)
		result = parse_settings(settings, settings_size, sl, &parsed, error);
	if (result == 0)
		*table = parsed;
	return result;
}

static ssize_t
read_file(struct hfi1_adapter *adapter, unsigned int port, const char *name, void *buffer,
	  size_t size)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "ports/%u/CCMgtA/%s", port, name);
	return hfi1_adapter_read(adapter, path, buffer, size);
}

int
hfi1_cc_table_read(struct hfi1_adapter *adapter, unsigned int port, uint8_t sl,
		   struct hfi1_cc_table *table, struct hfi1_error *error)
{
	uint16_t entries[1 + HFI1_CC_MAX_ENTRIES];
	struct settings_file settings;
	ssize_t entries_size = read_file(adapter, port, "cc_table_bin", entries, sizeof(entries));
	ssize_t size = read_file(adapter, port, "cc_setting_bin", &settings, sizeof(settings));

	/* The older spelling: PSM2 opa_service_gen1.c hfi_get_cc_settings_bin */
	if (size == -ENOENT)
		size = read_file(adapter, port, "cc_settings_bin", &settings, sizeof(settings));
	if (size < 0 || entries_size < 0) {
		const int cause = (int)-(entries_size < 0 ? entries_size : size);

		/* EINVAL while there is no table yet: Linux sysfs.c cc_table_bin_read */
		return HFI1_FAIL(error, cause == EINVAL ? ENOENT : cause,
				 "sysfs offers no congestion %s (%s)",
				 entries_size < 0 ? "table" : "settings", strerror(cause));
	}
	return hfi1_cc_table_parse(&settings, (size_t)size, entries, (size_t)entries_size, sl,
				   table, error);
}

/* The nearest entry, with the greatest shift that its multiplier has room for. */
static uint16_t
entry_for(double delay)
{
	const uint64_t most = HFI1_MASK(HFI1_CC_MULTIPLIER);

	for (int shift = 3; shift >= 0; shift--) {
		uint64_t multiplier = ((uint64_t)(delay * (2 << shift)) + 1) >> 1;

		if (multiplier <= most)
			return multiplier == 0 ? 0 : HFI1_PUT(HFI1_CC_SHIFT, shift) | multiplier;
	}
	return most;
}

void
hfi1_cc_table_builtin(struct hfi1_cc_table *table)
{
	double slowdown = 1;

	*table = (struct hfi1_cc_table){
		.timer_ns = BUILTIN_TIMER_NS,
		.limit = BUILTIN_LIMIT,
		.increase = BUILTIN_INCREASE,
		.log_threshold = BUILTIN_LOG_THRESHOLD,
		.most_raises = BUILTIN_MOST_RAISES,
	};
	for (unsigned int i = 1; i <= BUILTIN_LIMIT; i++) {
		slowdown *= BUILTIN_GROWTH;
		table->entries[i] = entry_for(slowdown - 1);
	}
}
