# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

pmd_sources = files(
        'hfi1_addresses.c',
        'hfi1_announcement.c',
        'hfi1_channel.c',
        'hfi1_congestion.c',
        'hfi1_contacts.c',
        'hfi1_control.c',
        'hfi1_devargs.c',
        'hfi1_ethdev.c',
        'hfi1_filter.c',
        'hfi1_hash.c',
        'hfi1_link.c',
        'hfi1_link_path.c',
        'hfi1_log.c',
        'hfi1_mp.c',
        'hfi1_pass.c',
        'hfi1_peer.c',
        'hfi1_port.c',
        'hfi1_queue.c',
        'hfi1_queue_state.c',
        'hfi1_record.c',
        'hfi1_recovery.c',
        'hfi1_rendezvous.c',
        'hfi1_route.c',
        'hfi1_rss.c',
        'hfi1_rx.c',
        'hfi1_rx_check.c',
        'hfi1_rx_intr.c',
        'hfi1_rx_unpack.c',
        'hfi1_rx_work.c',
        'hfi1_segment.c',
        'hfi1_service.c',
        'hfi1_session.c',
        'hfi1_stats.c',
        'hfi1_telemetry.c',
        'hfi1_thread.c',
        'hfi1_trace.c',
        'hfi1_tx.c',
        'hfi1_tx_stage.c',
        'hfi1_vdev.c',
)

# DPDK's thash header offers its GFNI code only to a file compiled for these extensions.
# All other vector code names its extensions in target attributes.
pmd_gfni_sources = files(
        'hfi1_hash_gfni.c',
)
pmd_gfni_args = ['-mgfni', '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi']

pmd_includes = [model_includes, include_directories('.')]
