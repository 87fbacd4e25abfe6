/* SPDX-License-Identifier: BSD-3-Clause
 * Copyright(c) 2026 The dpdk-hfi1 contributors
 */

/* Short names for accesses to words that other threads, processes or the chip use too. */

#ifndef HFI1_ATOMIC_H
#define HFI1_ATOMIC_H

#define HFI1_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define HFI1_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define HFI1_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define HFI1_RELEASE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

/* True if place held expected, a variable; otherwise expected gets what place holds. */
#define HFI1_CAS(place, expected, value)                                                           \
	__atomic_compare_exchange_n(&(place), &(expected), value, 0, __ATOMIC_ACQ_REL,             \
				    __ATOMIC_RELAXED)

#endif /* HFI1_ATOMIC_H */
