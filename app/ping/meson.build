# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

ping_sources = files('ping.c')

install_data(ping_sources, 'Makefile', install_dir: get_option('datadir') / 'dpdk-hfi1/ping')
