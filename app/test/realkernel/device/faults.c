/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* The commands of rk-inject. */

#include "opa100.h"

static void
halt_users(struct adapter *a, uint64_t which)
{
	uint64_t count = 0;

	for (unsigned int context = 0; context < CONTEXTS; context++)
		if (pio_is_user(a, context) && (which == 0 || which == ++count) &&
		    !a->send[context].halted)
			pio_halt(a, context, SEND_CTXT_ERR_STATUS_PIO_DISALLOWED_PACKET_ERR_SMASK);
}

static void
halt_engines(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	for (unsigned int engine = 0; engine < ENGINES; engine++)
		sdma_halt(a, engine, 0);
}

/* One of the errors on which the chip freezes by itself. */
static void
freeze(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	adapter_freeze(a);
	raise_error(a, SEND_PIO_ERR_STATUS, SEND_PIO_ERR_STATUS_PIO_SB_MEM_FIFO0_ERR_SMASK);
}

static void
resume(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	a->faults.stalled = false;
	adapter_run_later(a);
}

static void
overheat(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	interrupt(a, TCRIT_INT);
}

static void
unplug(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	link_plug(a, false);
}

static void
plug(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	link_plug(a, true);
}

static void
stall(struct adapter *a, uint64_t unused G_GNUC_UNUSED)
{
	a->faults.stalled = true;
}

static void
drop(struct adapter *a, uint64_t count)
{
	a->faults.drop = count;
}

static void
fecn(struct adapter *a, uint64_t count)
{
	a->faults.fecn = count;
}

static void
corrupt(struct adapter *a, uint64_t count)
{
	a->faults.corrupt = count;
}

static void
trace(struct adapter *a, uint64_t on)
{
	a->trace = on;
}

static const struct {
	const char *name;
	void (*run)(struct adapter *a, uint64_t number);
} commands[] = {
	{"halt", halt_users}, {"halt-engines", halt_engines},
	{"freeze", freeze},   {"overheat", overheat},
	{"unplug", unplug},   {"plug", plug},
	{"stall", stall},     {"resume", resume},
	{"drop", drop},	      {"fecn", fecn},
	{"corrupt", corrupt}, {"trace", trace},
};

static void
print_statistics(const struct statistics *s, char *answer, size_t size)
{
	snprintf(answer, size,
		 "pio=%lu sdma=%lu ahg=%lu eager=%lu expected=%lu verbs=%lu tails=%lu "
		 "header_full=%lu eager_full=%lu dropped=%lu violations=%lu",
		 s->pio, s->sdma, s->ahg, s->eager, s->expected, s->verbs, s->tails, s->header_full,
		 s->eager_full, s->dropped, s->violations);
}

static void
obey(struct adapter *a, const char *line, char *answer, size_t size)
{
	g_autofree char *name = g_strndup(line, strcspn(line, " "));
	char *end;
	uint64_t number = strtoull(line + strlen(name), &end, 10);

	if (*end != '\0') {
		snprintf(answer, size, "error: '%s' takes at most a number", name);
		return;
	}
	if (strcmp(name, "statistics") == 0) {
		print_statistics(&a->statistics, answer, size);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) == 0) {
			note(a, "injected: %s", line);
			commands[i].run(a, number);
			return;
		}
	}
	snprintf(answer, size, "error: no command '%s'", name);
}

void
faults_command(struct adapter *a, const char *line, char *answer, size_t size)
{
	g_auto(GStrv) parts = g_strsplit(line, ";", -1);

	for (char **part = parts; *part != NULL; part++)
		obey(a, g_strstrip(*part), answer, size);
}
