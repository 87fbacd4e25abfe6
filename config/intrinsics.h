/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Precompiled. DPDK's headers include this one, and parsing it is half of the build's time. */

#include <x86intrin.h>
