/* devices.c: the events of networks, buses, graphics and virtual machines. */
#include "core/import/proto/ftrace/catalog.h"

const tsp_ftrace_entry tsp_ftrace_devices_events[] = {
    /* dma_fence */
    {415, "dma_fence_emit", "context driver:s seqno timeline:s"},
    {414, "dma_fence_init", "context driver:s seqno timeline:s"},
    {416, "dma_fence_signaled", "context driver:s seqno timeline:s"},
    {418, "dma_fence_wait_end", "context driver:s seqno timeline:s"},
    {417, "dma_fence_wait_start", "context driver:s seqno timeline:s"},
    /* drm */
    {409, "drm_vblank_event", "crtc:i high_prec seq time:i"},
    {410, "drm_vblank_event_delivered", "crtc:i file seq"},
    /* dwc3 */
    {561, "dwc3_alloc_request",
     "name:s req actual length status:i zero:i short_not_ok:i no_interrupt:i"},
    {562, "dwc3_complete_trb",
     "name:s trb allocated queued bpl bph size ctrl type enqueue dequeue"},
    {563, "dwc3_ctrl_req", "bRequestType bRequest wValue wIndex wLength str:s"},
    {564, "dwc3_ep_dequeue",
     "name:s req actual length status:i zero:i short_not_ok:i no_interrupt:i"},
    {565, "dwc3_ep_queue",
     "name:s req actual length status:i zero:i short_not_ok:i no_interrupt:i"},
    {566, "dwc3_event", "event ep0state str:s"},
    {567, "dwc3_free_request",
     "name:s req actual length status:i zero:i short_not_ok:i no_interrupt:i"},
    {568, "dwc3_gadget_ep_cmd", "name:s cmd param0 param1 param2 cmd_status:i"},
    {569, "dwc3_gadget_ep_disable",
     "name:s maxpacket maxpacket_limit max_streams maxburst flags direction trb_enqueue "
     "trb_dequeue"},
    {570, "dwc3_gadget_ep_enable",
     "name:s maxpacket maxpacket_limit max_streams maxburst flags direction trb_enqueue "
     "trb_dequeue"},
    {571, "dwc3_gadget_generic_cmd", "cmd param status:i"},
    {572, "dwc3_gadget_giveback",
     "name:s req actual length status:i zero:i short_not_ok:i no_interrupt:i"},
    {573, "dwc3_prepare_trb", "name:s trb allocated queued bpl bph size ctrl type enqueue dequeue"},
    {574, "dwc3_readl", "base offset value msg:s"},
    {575, "dwc3_writel", "base offset value msg:s"},
    /* fence */
    {317, "fence_destroy", "context driver:s seqno timeline:s"},
    {318, "fence_enable_signal", "context driver:s seqno timeline:s"},
    {316, "fence_init", "context driver:s seqno timeline:s"},
    {319, "fence_signaled", "context driver:s seqno timeline:s"},
    /* gpu_scheduler */
    {412, "drm_run_job", "entity fence hw_job_count:i id job_count name:s"},
    {411, "drm_sched_job", "entity fence hw_job_count:i id job_count name:s"},
    {591, "drm_sched_job_add_dep", "fence_context fence_seqno ctx seqno"},
    {592, "drm_sched_job_done", "fence_context fence_seqno"},
    {593, "drm_sched_job_queue",
     "name:s job_count hw_job_count:i dev:s fence_context fence_seqno client_id"},
    {594, "drm_sched_job_run",
     "name:s job_count hw_job_count:i dev:s fence_context fence_seqno client_id"},
    {595, "drm_sched_job_unschedulable", "fence_context fence_seqno ctx seqno"},
    {413, "drm_sched_process_job", "fence"},
    /* hyp */
    {578, "host_ffa_call", "func_id res_a1 res_a2 res_a3 res_a4 handled:i err:i"},
    {478, "host_hcall", "id invalid"},
    {480, "host_mem_abort", "esr addr"},
    {479, "host_smc", "id forwarded"},
    {476, "hyp_enter", ""},
    {477, "hyp_exit", ""},
    {580, "iommu_idmap", "from to prot:i"},
    {581, "psci_mem_protect", "count was"},
    /* hypervisor */
    {582, "hypervisor_host_hcall", "id invalid"},
    {587, "hypervisor_host_mem_abort", "esr addr"},
    {583, "hypervisor_host_smc", "id forwarded"},
    {588, "hypervisor_hyp_enter", ""},
    {584, "hypervisor_hyp_exit", ""},
    {585, "hypervisor_iommu_idmap", "from to prot:i"},
    {589, "hypervisor_iommu_idmap_complete", "map"},
    {586, "hypervisor_psci_mem_protect", "count was"},
    {590, "hypervisor_vcpu_illegal_trap", "esr"},
    /* i2c */
    {27, "i2c_read", "adapter_nr:i msg_nr addr flags len"},
    {30, "i2c_reply", "adapter_nr:i msg_nr addr flags len - buf:s"},
    {29, "i2c_result", "adapter_nr:i nr_msgs ret:i"},
    {28, "i2c_write", "adapter_nr:i msg_nr addr flags len - buf:s"},
    {31, "smbus_read", "adapter_nr:i flags addr command protocol"},
    {34, "smbus_reply", "adapter_nr:i addr flags command len protocol"},
    {33, "smbus_result", "adapter_nr:i addr flags read_write command res:i protocol"},
    {32, "smbus_write", "adapter_nr:i addr flags command len protocol"},
    /* kvm */
    {368, "kvm_access_fault", "ipa"},
    {369, "kvm_ack_irq", "irqchip pin"},
    {370, "kvm_age_hva", "end start"},
    {371, "kvm_age_page", "gfn hva level referenced"},
    {372, "kvm_arm_clear_debug", "guest_debug"},
    {373, "kvm_arm_set_dreg32", "name:s value"},
    {374, "kvm_arm_set_regset", "len:i name:s"},
    {375, "kvm_arm_setup_debug", "guest_debug vcpu"},
    {376, "kvm_entry", "vcpu_pc"},
    {377, "kvm_exit", "esr_ec ret:i vcpu_pc"},
    {378, "kvm_fpu", "load"},
    {379, "kvm_get_timer_map", "direct_ptimer:i direct_vtimer:i emul_ptimer:i vcpu_id"},
    {380, "kvm_guest_fault", "hsr hxfar ipa vcpu_pc"},
    {381, "kvm_handle_sys_reg", "hsr"},
    {382, "kvm_hvc_arm64", "imm r0 vcpu_pc"},
    {383, "kvm_irq_line", "irq_num:i level:i type vcpu_idx:i"},
    {384, "kvm_mmio", "gpa len type val"},
    {385, "kvm_mmio_emulate", "cpsr instr vcpu_pc"},
    {386, "kvm_set_guest_debug", "guest_debug vcpu"},
    {387, "kvm_set_irq", "gsi irq_source_id:i level:i"},
    {388, "kvm_set_spte_hva", "hva"},
    {389, "kvm_set_way_flush", "cache vcpu_pc"},
    {390, "kvm_sys_access", "CRm CRn Op0 Op1 Op2 is_write name:s vcpu_pc"},
    {391, "kvm_test_age_hva", "hva"},
    {392, "kvm_timer_emulate", "should_fire timer_idx:i"},
    {393, "kvm_timer_hrtimer_expire", "timer_idx:i"},
    {394, "kvm_timer_restore_state", "ctl cval timer_idx:i"},
    {395, "kvm_timer_save_state", "ctl cval timer_idx:i"},
    {396, "kvm_timer_update_irq", "irq level:i vcpu_id"},
    {397, "kvm_toggle_cache", "now vcpu_pc was"},
    {398, "kvm_unmap_hva_range", "end start"},
    {399, "kvm_userspace_exit", "reason"},
    {400, "kvm_vcpu_wakeup", "ns valid waited"},
    {401, "kvm_wfx_arm64", "is_wfe vcpu_pc"},
    {402, "trap_reg", "fn:s is_write reg:i write_value"},
    {403, "vgic_update_irq_pending", "irq level vcpu_id"},
    /* net */
    {365, "napi_gro_receive_entry",
     "data_len gso_size gso_type hash ip_summed l4_hash len mac_header:i mac_header_valid name:s "
     "napi_id nr_frags protocol queue_mapping skbaddr truesize vlan_proto vlan_tagged vlan_tci"},
    {366, "napi_gro_receive_exit", "ret:i"},
    {361, "net_dev_xmit", "len name:s rc:i skbaddr"},
    {360, "netif_receive_skb", "len name:s skbaddr"},
    /* skb */
    {367, "kfree_skb", "location protocol skbaddr"},
    /* sock */
    {362, "inet_sock_set_state",
     "daddr dport family newstate:i oldstate:i protocol saddr skaddr sport"},
    /* sync */
    {38, "sync_pt", "timeline:s value:s"},
    {39, "sync_timeline", "name:s value:s"},
    {40, "sync_wait", "name:s status:i begin"},
    /* tcp */
    {363, "tcp_retransmit_skb", "daddr dport saddr skaddr skbaddr sport state:i"},
    /* v4l2 */
    {423, "v4l2_dqbuf",
     "bytesused field flags index minor:i sequence timecode_flags timecode_frames timecode_hours "
     "timecode_minutes timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 "
     "timecode_userbits2 timecode_userbits3 timestamp:i type"},
    {422, "v4l2_qbuf",
     "bytesused field flags index minor:i sequence timecode_flags timecode_frames timecode_hours "
     "timecode_minutes timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 "
     "timecode_userbits2 timecode_userbits3 timestamp:i type"},
    {425, "vb2_v4l2_buf_done",
     "field flags minor:i sequence timecode_flags timecode_frames timecode_hours timecode_minutes "
     "timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 timecode_userbits2 "
     "timecode_userbits3 timestamp:i"},
    {424, "vb2_v4l2_buf_queue",
     "field flags minor:i sequence timecode_flags timecode_frames timecode_hours timecode_minutes "
     "timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 timecode_userbits2 "
     "timecode_userbits3 timestamp:i"},
    {427, "vb2_v4l2_dqbuf",
     "field flags minor:i sequence timecode_flags timecode_frames timecode_hours timecode_minutes "
     "timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 timecode_userbits2 "
     "timecode_userbits3 timestamp:i"},
    {426, "vb2_v4l2_qbuf",
     "field flags minor:i sequence timecode_flags timecode_frames timecode_hours timecode_minutes "
     "timecode_seconds timecode_type timecode_userbits0 timecode_userbits1 timecode_userbits2 "
     "timecode_userbits3 timestamp:i"},
    /* virtio_gpu */
    {468, "virtio_gpu_cmd_queue", "ctx_id dev:i fence_id flags name:s num_free seqno type vq"},
    {469, "virtio_gpu_cmd_response", "ctx_id dev:i fence_id flags name:s num_free seqno type vq"},
    /* virtio_video */
    {439, "virtio_video_cmd", "stream_id type"},
    {440, "virtio_video_cmd_done", "stream_id type"},
    {441, "virtio_video_resource_queue",
     "data_size0 data_size1 data_size2 data_size3 queue_type resource_id:i stream_id:i timestamp"},
    {442, "virtio_video_resource_queue_done",
     "data_size0 data_size1 data_size2 data_size3 queue_type resource_id:i stream_id:i timestamp"},
    {0},
};
