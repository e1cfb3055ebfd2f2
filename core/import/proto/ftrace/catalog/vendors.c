/* vendors.c: the events of drivers outside the mainline kernel. */
#include "core/import/proto/ftrace/catalog.h"

const tsp_ftrace_entry tsp_ftrace_vendors_events[] = {
    /* bcl_exynos */
    {533, "bcl_irq_trigger",
     "id:i throttle:i cpu0_limit:i cpu1_limit:i cpu2_limit:i tpu_limit:i gpu_limit:i voltage:i "
     "capacity:i"},
    /* cpm_trace */
    {543, "param_set_value_cpm", "body:s value timestamp:i"},
    /* cros_ec */
    {364, "cros_ec_sensorhub_data",
     "current_time:i current_timestamp:i delta:i ec_fifo_timestamp ec_sensor_num fifo_timestamp:i"},
    /* dcvsh */
    {508, "dcvsh_freq", "cpu freq"},
    /* dpu */
    {613, "dpu_disp_dpu_line_underrun", "id:i frames_pending:i vsync_count:i"},
    {549, "dpu_disp_dpu_underrun", "id:i frames_pending:i vsync_count:i"},
    {609, "dpu_disp_frame_done_missing", "display_id:i output_id frames_pending:i te_count:i"},
    {605, "dpu_disp_frame_done_timeout",
     "display_id:i output_id frames_pending:i te_count:i during_disable"},
    {610, "dpu_disp_frame_start_missing", "display_id:i output_id frames_pending:i te_count:i"},
    {606, "dpu_disp_frame_start_timeout", "display_id:i output_id frames_pending:i te_count:i"},
    {550, "dpu_disp_vblank_irq_enable", "id:i output_id:i enable:i"},
    {492, "dpu_dsi_cmd_fifo_status", "header payload"},
    {493, "dpu_dsi_rx", "cmd - rx_buf:s"},
    {494, "dpu_dsi_tx", "type - last delay_ms tx_buf:s"},
    {348, "dpu_tracing_mark_write", "pid:i trace_name:s trace_begin name:s type value:i"},
    /* fastrpc */
    {499, "fastrpc_dma_alloc", "cid:i phys size attr mflags:i"},
    {498, "fastrpc_dma_free", "cid:i phys size"},
    {501, "fastrpc_dma_map", "cid:i fd:i phys size len attr mflags:i"},
    {347, "fastrpc_dma_stat", "cid:i len:i total_allocated"},
    {500, "fastrpc_dma_unmap", "cid:i phys size"},
    /* fwtp_ftrace */
    {596, "fwtp_perfetto_counter", "timestamp track_id category:s name:s value"},
    {600, "fwtp_perfetto_slice", "timestamp track_id category:s name:s begin"},
    /* g2d */
    {349, "g2d_tracing_mark_write", "pid:i - - name:s type value:i"},
    /* google_icc_trace */
    {502, "google_icc_event", "event:s timestamp"},
    /* google_irm_trace */
    {503, "google_irm_event", "event:s timestamp"},
    /* kgsl */
    {534, "kgsl_adreno_cmdbatch_queued", "id timestamp queued flags prio"},
    {537, "kgsl_adreno_cmdbatch_retired",
     "id timestamp inflight:i recovery flags start retire prio:i rb_id:i rptr wptr q_inflight:i "
     "fault_recovery dispatch_queue submitted_to_rb retired_on_gmu active"},
    {535, "kgsl_adreno_cmdbatch_submitted",
     "id timestamp inflight:i flags ticks secs usecs prio:i rb_id:i rptr wptr q_inflight:i "
     "dispatch_queue:i"},
    {536, "kgsl_adreno_cmdbatch_sync", "id timestamp ticks prio:i"},
    {509, "kgsl_gpu_frequency", "gpu_freq gpu_id"},
    /* lwis */
    {467, "lwis_tracing_mark_write", "lwis_name:s type pid:i func_name:s value:i"},
    /* mali */
    {548, "mali_gpu_power_state", "change_ns from_state:i to_state:i"},
    {483, "mali_mali_CSF_INTERRUPT_END", "kctx_tgid:i kctx_id info_val"},
    {482, "mali_mali_CSF_INTERRUPT_START", "kctx_tgid:i kctx_id info_val"},
    {470, "mali_mali_KCPU_CQS_SET", "id info_val1 info_val2 kctx_id kctx_tgid:i"},
    {472, "mali_mali_KCPU_CQS_WAIT_END", "id info_val1 info_val2 kctx_id kctx_tgid:i"},
    {471, "mali_mali_KCPU_CQS_WAIT_START", "id info_val1 info_val2 kctx_id kctx_tgid:i"},
    {473, "mali_mali_KCPU_FENCE_SIGNAL", "info_val1 info_val2 kctx_tgid:i kctx_id id"},
    {475, "mali_mali_KCPU_FENCE_WAIT_END", "info_val1 info_val2 kctx_tgid:i kctx_id id"},
    {474, "mali_mali_KCPU_FENCE_WAIT_START", "info_val1 info_val2 kctx_tgid:i kctx_id id"},
    {510, "mali_mali_PM_MCU_HCTL_CORES_DOWN_SCALE_NOTIFY_PEND", "kctx_tgid:i kctx_id info_val"},
    {511, "mali_mali_PM_MCU_HCTL_CORES_NOTIFY_PEND", "kctx_tgid:i kctx_id info_val"},
    {512, "mali_mali_PM_MCU_HCTL_CORE_INACTIVE_PEND", "kctx_tgid:i kctx_id info_val"},
    {513, "mali_mali_PM_MCU_HCTL_MCU_ON_RECHECK", "kctx_tgid:i kctx_id info_val"},
    {514, "mali_mali_PM_MCU_HCTL_SHADERS_CORE_OFF_PEND", "kctx_tgid:i kctx_id info_val"},
    {515, "mali_mali_PM_MCU_HCTL_SHADERS_PEND_OFF", "kctx_tgid:i kctx_id info_val"},
    {516, "mali_mali_PM_MCU_HCTL_SHADERS_PEND_ON", "kctx_tgid:i kctx_id info_val"},
    {517, "mali_mali_PM_MCU_HCTL_SHADERS_READY_OFF", "kctx_tgid:i kctx_id info_val"},
    {518, "mali_mali_PM_MCU_IN_SLEEP", "kctx_tgid:i kctx_id info_val"},
    {519, "mali_mali_PM_MCU_OFF", "kctx_tgid:i kctx_id info_val"},
    {520, "mali_mali_PM_MCU_ON", "kctx_tgid:i kctx_id info_val"},
    {521, "mali_mali_PM_MCU_ON_CORE_ATTR_UPDATE_PEND", "kctx_tgid:i kctx_id info_val"},
    {522, "mali_mali_PM_MCU_ON_GLB_REINIT_PEND", "kctx_tgid:i kctx_id info_val"},
    {523, "mali_mali_PM_MCU_ON_HALT", "kctx_tgid:i kctx_id info_val"},
    {524, "mali_mali_PM_MCU_ON_HWCNT_DISABLE", "kctx_tgid:i kctx_id info_val"},
    {525, "mali_mali_PM_MCU_ON_HWCNT_ENABLE", "kctx_tgid:i kctx_id info_val"},
    {526, "mali_mali_PM_MCU_ON_PEND_HALT", "kctx_tgid:i kctx_id info_val"},
    {527, "mali_mali_PM_MCU_ON_PEND_SLEEP", "kctx_tgid:i kctx_id info_val"},
    {528, "mali_mali_PM_MCU_ON_SLEEP_INITIATE", "kctx_tgid:i kctx_id info_val"},
    {529, "mali_mali_PM_MCU_PEND_OFF", "kctx_tgid:i kctx_id info_val"},
    {530, "mali_mali_PM_MCU_PEND_ON_RELOAD", "kctx_tgid:i kctx_id info_val"},
    {531, "mali_mali_PM_MCU_POWER_DOWN", "kctx_tgid:i kctx_id info_val"},
    {532, "mali_mali_PM_MCU_RESET_WAIT", "kctx_tgid:i kctx_id info_val"},
    {350, "mali_tracing_mark_write", "name:s pid:i type value:i"},
    /* mdss */
    {76, "mdp_cmd_kickoff", "ctl_num kickoff_cnt:i"},
    {81, "mdp_cmd_pingpong_done", "ctl_num intf_num pp_num koff_cnt:i"},
    {85, "mdp_cmd_readptr_done", "ctl_num koff_cnt:i"},
    {89, "mdp_cmd_release_bw", "ctl_num"},
    {93, "mdp_cmd_wait_pingpong", "ctl_num kickoff_cnt:i"},
    {77, "mdp_commit", "num play_cnt clk_rate bandwidth"},
    {82, "mdp_compare_bw", "new_ab new_ib new_wb old_ab old_ib old_wb params_changed update_bw"},
    {86, "mdp_misr_crc", "block_id vsync_cnt crc"},
    {90, "mdp_mixer_update", "mixer_num"},
    {94, "mdp_perf_prefill_calc",
     "pnum latency_buf ot y_buf y_scaler pp_lines pp_bytes post_sc fbc_bytes prefill_bytes"},
    {78, "mdp_perf_set_ot", "pnum xin_id rd_lim is_vbif_rt"},
    {83, "mdp_perf_set_panic_luts", "pnum fmt mode panic_lut robust_lut"},
    {87, "mdp_perf_set_qos_luts", "pnum fmt intf rot fl lut linear"},
    {91, "mdp_perf_set_wm_levels", "pnum use_space priority_bytes wm0 wm1 wm2 mb_cnt mb_size"},
    {95, "mdp_perf_update_bus", "client:i ab_quota ib_quota"},
    {79, "mdp_sspp_change",
     "num play_cnt mixer stage flags format img_w img_h src_x src_y src_w src_h dst_x dst_y dst_w "
     "dst_h"},
    {84, "mdp_sspp_set",
     "num play_cnt mixer stage flags format img_w img_h src_x src_y src_w src_h dst_x dst_y dst_w "
     "dst_h"},
    {88, "mdp_trace_counter", "pid:i counter_name:s value:i"},
    {92, "mdp_video_underrun_done", "ctl_num underrun_cnt"},
    {96, "rotator_bw_ao_as_context", "state"},
    {80, "tracing_mark_write", "pid:i trace_name:s trace_begin"},
    /* panel */
    {428, "dsi_cmd_fifo_status", "header payload"},
    {429, "dsi_rx", "cmd - rx_buf:s"},
    {430, "dsi_tx", "last - type tx_buf:s"},
    {602, "gram_collision", "panel_index:i collision_cnt"},
    {611, "panel_settings_full",
     "panel_index:i hbm irc h_pwm fi_auto fi_manual early_exit min_rr max_rr te_freq"},
    {612, "panel_settings_lite", "panel_index:i vrr min_rr max_rr te_freq"},
    {490, "panel_write_generic", "pid:i trace_name:s trace_begin name:s type value:i"},
    /* pixel_metrics */
    {616, "long_irq", "irq:i latency count"},
    {617, "long_softirq", "vec_nr:i latency count"},
    /* pixel_mm */
    {539, "pixel_mm_kswapd_done",
     "delta_nr_scanned delta_nr_reclaimed delta_nr_allocated duration_ns"},
    {538, "pixel_mm_kswapd_wake", "whatever:i"},
    /* print */
    {3, "print", "ip buf:s"},
    /* samsung */
    {484, "samsung_tracing_mark_write", "pid:i trace_name:s trace_begin trace_type value:i"},
    /* scm */
    {339, "scm_call_end", ""},
    {338, "scm_call_start", "arginfo x0 x5"},
    /* sde */
    {354, "sde_sde_evtlog",
     "evtlog_tag:s pid:i tag_id d00 d01 d02 d03 d04 d05 d06 d07 d08 d09 d10 d11 d12 d13 d14"},
    {355, "sde_sde_perf_calc_crtc",
     "bw_ctl_ebi bw_ctl_llcc bw_ctl_mnoc core_clk_rate crtc ib_ebi ib_llcc ib_mnoc"},
    {356, "sde_sde_perf_crtc_update",
     "bw_ctl_ebi bw_ctl_llcc bw_ctl_mnoc core_clk_rate crtc params:i per_pipe_ib_ebi "
     "per_pipe_ib_llcc per_pipe_ib_mnoc stop_req update_bus update_clk"},
    {357, "sde_sde_perf_set_qos_luts", "fl fmt lut lut_usage pnum rt"},
    {358, "sde_sde_perf_update_bus", "ab_quota bus_id client:i ib_quota"},
    {333, "sde_tracing_mark_write", "pid:i trace_name:s trace_type value:i trace_begin"},
    /* thermal_exynos */
    {506, "thermal_exynos_acpm_bulk",
     "tz_id current_temp ctrl_temp cdev_state pid_et_p:i pid_power_range:i pid_p:i pid_i:i k_p:i "
     "k_i:i timestamp"},
    {507, "thermal_exynos_acpm_high_overhead",
     "tz_id:i current_temp ctrl_temp cdev_state pid_et_p:i k_p:i k_i:i"},
    /* trusty */
    {464, "trusty_enqueue_nop", "arg1 arg2 arg3"},
    {455, "trusty_ipc_connect", "chan port:s state:i"},
    {456, "trusty_ipc_connect_end", "chan err:i state:i"},
    {454, "trusty_ipc_handle_event", "chan event_id srv_name:s"},
    {458, "trusty_ipc_poll", "chan poll_mask srv_name:s"},
    {460, "trusty_ipc_read", "chan srv_name:s"},
    {461, "trusty_ipc_read_end", "buf_id chan len_or_err:i shm_cnt srv_name:s"},
    {462, "trusty_ipc_rx", "buf_id chan srv_name:s"},
    {457, "trusty_ipc_write", "buf_id chan kind_shm:i len_or_err:i shm_cnt srv_name:s"},
    {453, "trusty_irq", "irq:i"},
    {451, "trusty_reclaim_memory", "id"},
    {452, "trusty_reclaim_memory_done", "id ret:i"},
    {449, "trusty_share_memory", "len lend nents"},
    {450, "trusty_share_memory_done", "handle len lend nents ret:i"},
    {445, "trusty_smc", "r0 r1 r2 r3"},
    {446, "trusty_smc_done", "ret"},
    {447, "trusty_std_call32", "r0 r1 r2 r3"},
    {448, "trusty_std_call32_done", "ret:i"},
    {0},
};
