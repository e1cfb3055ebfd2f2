#include "core/import/ftrace_text/layouts.h"

#include "core/base/macros.h"

#define PREVIOUS_TASK                                                  \
  "prev_comm={prev_comm:s} prev_pid={prev_pid} prev_prio={prev_prio} " \
  "prev_state={prev_state:state}"
#define NEXT_TASK "next_comm={next_comm:s} next_pid={next_pid} next_prio={next_prio}"

static const tsp_ftrace_layout layouts[] = {
    /* trace-cmd puts the writing function, or its address, before the text. */
    {{"print"},
     .patterns = {"tracing_mark_write: {buf:s}", "0x{:x}s: {buf:s}", "0x{:x}: {buf:s}", "{buf:s}"}},

    {{"sched_switch"},
     .patterns = {PREVIOUS_TASK " ==> " NEXT_TASK, PREVIOUS_TASK " " NEXT_TASK,
                  "{prev_comm:s}:{prev_pid} [{prev_prio}] {prev_state:state} ==> "
                  "{next_comm:s}:{next_pid} [{next_prio}]",
                  PREVIOUS_TASK " {:s} " NEXT_TASK},
     .needed = {"prev_pid", "prev_prio", "next_pid", "next_prio"}},
    {{"sched_waking", "sched_wakeup", "sched_wakeup_new"},
     .patterns = {"comm={comm:s} pid={pid} prio={prio} target_cpu={target_cpu}",
                  "comm={comm:s} pid={pid} prio={prio} success={success} target_cpu={target_cpu}",
                  "{comm:s}:{pid} [{prio}]{:s}CPU:{target_cpu}"},
     .needed = {"pid"}},
    {{"sched_blocked_reason"},
     .patterns = {"pid={pid} iowait={io_wait} caller={caller:w}",
                  "pid={pid} io_wait={io_wait} caller={caller:w}", "pid={pid} iowait={io_wait}"}},
    {{"sched_process_exit", "sched_process_free"}, .needed = {"pid"}},
    {{"sched_process_fork"},
     .patterns =
         {"comm={parent_comm:s} pid={parent_pid} child_comm={child_comm:s} child_pid={child_pid}"},
     .needed = {"parent_pid", "child_pid"}},
    {{"task_newtask"},
     .patterns =
         {"pid={pid} comm={comm:s} clone_flags={clone_flags:x} oom_score_adj={oom_score_adj}"}},

    {{"cpu_frequency", "cpu_idle"},
     .patterns = {"state={state} cpu_id={cpu_id}"},
     .needed = {"state", "cpu_id"}},
    {{"cpu_frequency_limits"},
     .patterns = {"min={min_freq} max={max_freq} cpu_id={cpu_id}"},
     .needed = {"cpu_id"}},
    {{"clock_set_rate", "clock_enable", "clock_disable"},
     .patterns = {"name={name:w} state={state}", "{name:w} state={state}"}},
    {{"suspend_resume"}, .patterns = {"{action:s}[{val}] {start:end|begin}"}, .needed = {"start"}},
    {{"wakeup_source_activate", "wakeup_source_deactivate"},
     .patterns = {"{name:s} state={state}"}},
    {{"cpuhp_enter", "cpuhp_multi_enter"}, .patterns = {"cpu: {cpu} target: {target} step: {idx}"}},
    {{"cpuhp_exit"},
     .patterns = {"cpu: {cpu}  state: {state} step: {idx} ret: {ret}",
                  "cpu: {cpu} state: {state} step: {idx} ret: {ret}"}},
    {{"rpm_status"},
     .patterns = {"{name:s} status=RPM_{status:ACTIVE|RESUMING|SUSPENDED|SUSPENDING}"}},
    {{"device_pm_callback_start"},
     .patterns = {"{driver:s} {device:s}, parent: {parent:s}, {pm_ops:s}[{event:s}]"}},
    {{"device_pm_callback_end"}, .patterns = {"{driver:s} {device:s}, err={error}"}},
    {{"devfreq_frequency"}, .patterns = {"dev_name={dev_name:w}{:s} freq={freq}"}},
    {{"thermal_temperature"}, .needed = {"temp"}},
    {{"cdev_update"}, .needed = {"target"}},

    {{"irq_handler_entry"}, .patterns = {"irq={irq} name={name:s}"}},
    {{"irq_handler_exit"},
     .patterns = {"irq={irq} ret={ret:unhandled|handled}"},
     .needed = {"irq"}},
    {{"softirq_entry", "softirq_exit", "softirq_raise"}, .patterns = {"vec={vec}"}},
    {{"hrtimer_expire_entry"},
     .patterns = {"hrtimer={:w} function={function:w}",
                  "hrtimer={:w} now={now} function={function:w}"}},
    {{"workqueue_execute_start", "workqueue_execute_end"},
     .patterns = {"work struct {:s}: function {function:s}", "work struct{:s}",
                  "work={:w} function={function:s}", "work={:w}"}},
    {{"sys_enter"},
     .patterns = {"NR {id} ({args[0]:x}, {args[1]:x}, {args[2]:x}, {args[3]:x}, {args[4]:x}, "
                  "{args[5]:x})",
                  "NR {id}"},
     .needed = {"id"}},
    {{"sys_exit"}, .patterns = {"NR {id} = {ret}"}, .needed = {"id"}},
    {{"block_io_start", "block_io_done"},
     .patterns = {"{dev:device} {rwbs:w} {bytes} ({cmd:s}) {sector} + {nr_sector}"},
     .needed = {"dev"}},
    {{"i2c_read", "i2c_write"}, .patterns = {"i2c-{adapter_nr} #{msg_nr}"}},
    {{"i2c_result"}, .patterns = {"i2c-{adapter_nr} n={nr_msgs}"}},
    {{"scm_call_start"}, .patterns = {"func id={x0}"}},
    {{"netif_receive_skb", "net_dev_xmit"},
     .patterns = {"dev={name:w} skbaddr={:w} len={len} rc={rc}",
                  "dev={name:w} skbaddr={:w} len={len}"}},

    {{"binder_transaction"},
     .patterns = {"transaction={debug_id} dest_node={target_node} dest_proc={to_proc} "
                  "dest_thread={to_thread} reply={reply} flags={flags:x} code={code:w}"},
     .needed = {"debug_id", "to_proc"}},
    {{"binder_transaction_received"},
     .patterns = {"transaction={debug_id}"},
     .needed = {"debug_id"}},
    {{"binder_transaction_alloc_buf"},
     .patterns = {"transaction={debug_id} data_size={data_size} offsets_size={offsets_size}"},
     .needed = {"data_size", "offsets_size"}},
    {{"binder_command", "binder_return"}, .patterns = {"cmd={cmd}"}},

    {{"rss_stat"},
     .patterns = {"mm_id={mm_id} curr={curr} member={member} size={size}",
                  "member={member} size={size}",
                  "mm_id={mm_id} curr={curr} "
                  "type=MM_{member:FILEPAGES|ANONPAGES|SWAPENTS|SHMEMPAGES} size={size}"},
     .needed = {"member", "size"}},
    {{"rss_stat_throttled"}, .needed = {"member", "size"}},
    {{"dmabuf_rss_stat"}, .needed = {"rss"}},
    {{"mm_event_record"},
     .patterns = {"{type:min_flt|maj_flt|read_io|compaction|reclaim|swp_flt|kern_alloc} "
                  "count={count} avg_lat={avg_lat} max_lat={max_lat}"},
     .needed = {"type"}},
    {{"oom_score_adj_update"}, .needed = {"pid", "oom_score_adj"}},
    {{"mark_victim"}, .needed = {"pid"}},
    {{"ion_heap_grow", "ion_heap_shrink"},
     .patterns = {"heap_name={heap_name:s}, len={len}, total_allocated={total_allocated}"},
     .needed = {"len", "total_allocated"}},
    {{"ion_stat", "dma_heap_stat", "fastrpc_dma_stat"}, .needed = {"len", "total_allocated"}},
    {{"gpu_mem_total"}, .needed = {"pid", "size"}},
    {{"mm_shrink_slab_start"},
     .patterns = {"{shrink:s}+0x{:s} total_scan {total_scan} priority {priority}",
                  "{shrink:w} {:s} total_scan {total_scan} priority {priority}",
                  "{shrink:s}+0x{:s} total_scan {total_scan}",
                  "{shrink:w} {:s} total_scan {total_scan}"}},
    {{"mm_shrink_slab_end"}, .patterns = {"{:s} last shrinker return val {retval}"}},
};

bool tsp_ftrace_is_unreadable(tsp_str name) {
  static const char *const names[] = {
      "funcgraph_entry",     "funcgraph_exit",      "ufshcd_command",    "ufshcd_clk_gating",
      "f2fs_iostat",         "f2fs_iostat_latency", "gpu_power_state",   "kgsl_gpu_frequency",
      "drm_sched_job_queue", "drm_sched_job_run",   "drm_sched_job_done"};
  for (size_t i = 0; i < TSP_COUNT_OF(names); i++)
    if (tsp_str_is(name, names[i])) return true;
  return false;
}

tsp_str tsp_ftrace_binary_name(tsp_str printed) {
  /* The kernel prints the name of the function that wrote a marker, or 0 if it has no symbols. */
  bool is_marker = tsp_str_is(printed, "tracing_mark_write") || tsp_str_is(printed, "0");
  return is_marker ? TSP_STR("print") : printed;
}

const tsp_ftrace_layout *tsp_ftrace_layout_of(tsp_str name) {
  for (const tsp_ftrace_layout *layout = layouts; layout < layouts + TSP_COUNT_OF(layouts);
       layout++)
    for (const char *const *event = layout->events; *event; event++)
      if (tsp_str_is(name, *event)) return layout;
  return NULL;
}
