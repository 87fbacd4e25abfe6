# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

pmd_sources = files(
        'hfi1_devargs.c',
        'hfi1_ethdev.c',
        'hfi1_filter.c',
        'hfi1_mp.c',
        'hfi1_queue.c',
        'hfi1_queue_state.c',
        'hfi1_rss.c',
        'hfi1_rx_intr.c',
        'hfi1_stats.c',
        'hfi1_telemetry.c',
        'hfi1_vdev.c',
        'control/hfi1_announcement.c',
        'control/hfi1_discovery.c',
        'control/hfi1_link.c',
        'control/hfi1_link_path.c',
        'control/hfi1_log.c',
        'control/hfi1_pass.c',
        'control/hfi1_peer_protocol.c',
        'control/hfi1_peer_state.c',
        'control/hfi1_port.c',
        'control/hfi1_queue_pair.c',
        'control/hfi1_record.c',
        'control/hfi1_recovery.c',
        'control/hfi1_rendezvous.c',
        'control/hfi1_service.c',
        'control/hfi1_thread.c',
        'datapath/hfi1_congestion.c',
        'datapath/hfi1_control_message.c',
        'datapath/hfi1_hash.c',
        'datapath/hfi1_rx.c',
        'datapath/hfi1_rx_check.c',
        'datapath/hfi1_rx_offload.c',
        'datapath/hfi1_rx_unpack.c',
        'datapath/hfi1_rx_unpack_sse.c',
        'datapath/hfi1_trace.c',
        'datapath/hfi1_tx.c',
        'datapath/hfi1_tx_peer.c',
        'datapath/hfi1_tx_stage.c',
        'state/hfi1_mac_table.c',
        'state/hfi1_peer_table.c',
)

# By the key of simd_args.
pmd_simd_sources = {
    'avx2': files('datapath/hfi1_rx_unpack_avx2.c') + hfi1_avx2_sources,
    'avx512': files('datapath/hfi1_rx_unpack_avx512.c') + hfi1_avx512_sources,
    'gfni': files('datapath/hfi1_hash_gfni.c'),
}

pmd_includes = [model_includes, include_directories('.', 'control', 'datapath', 'state')]
