/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

#ifndef TAP_OPTIONS_H
#define TAP_OPTIONS_H

#include "settings.h"

/* Returns 0 or an exit status. After --help and --version, the program ends here. */
int tap_options_parse(int argc, char **argv, struct tap_settings *settings);

#endif /* TAP_OPTIONS_H */
