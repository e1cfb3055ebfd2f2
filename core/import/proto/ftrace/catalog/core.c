/* core.c: the events of scheduling, power, interrupts, timers, system calls and binder. */
#include "core/import/proto/ftrace/catalog.h"

const tsp_ftrace_entry tsp_ftrace_core_events[] = {
    /* binder */
    {485, "binder_command", "cmd"},
    {53, "binder_lock", "tag:s"},
    {54, "binder_locked", "tag:s"},
    {486, "binder_return", "cmd"},
    {52, "binder_set_priority", "proc:i thread:i old_prio new_prio desired_prio"},
    {50, "binder_transaction", "debug_id:i target_node:i to_proc:i to_thread:i reply:i code flags"},
    {323, "binder_transaction_alloc_buf", "data_size debug_id:i offsets_size extra_buffers_size"},
    {51, "binder_transaction_received", "debug_id:i"},
    {55, "binder_unlock", "tag:s"},
    /* cgroup */
    {67, "cgroup_attach_task", "dst_root:i dst_id:i pid:i comm:s cname:s dst_level:i dst_path:s"},
    {72, "cgroup_destroy_root", "root:i ss_mask name:s"},
    {68, "cgroup_mkdir", "root:i id:i cname:s level:i path:s"},
    {73, "cgroup_release", "root:i id:i cname:s level:i path:s"},
    {69, "cgroup_remount", "root:i ss_mask name:s"},
    {74, "cgroup_rename", "root:i id:i cname:s level:i path:s"},
    {70, "cgroup_rmdir", "root:i id:i cname:s level:i path:s"},
    {75, "cgroup_setup_root", "root:i ss_mask name:s"},
    {71, "cgroup_transfer_tasks",
     "dst_root:i dst_id:i pid:i comm:s cname:s dst_level:i dst_path:s"},
    /* clk */
    {321, "clk_disable", "name:s"},
    {320, "clk_enable", "name:s"},
    {322, "clk_set_rate", "name:s rate"},
    /* cpuhp */
    {345, "cpuhp_enter", "cpu fun idx:i target:i"},
    {343, "cpuhp_exit", "cpu idx:i ret:i state:i"},
    {346, "cpuhp_latency", "cpu ret:i state time"},
    {344, "cpuhp_multi_enter", "cpu fun idx:i target:i"},
    {352, "cpuhp_pause", "active_cpus cpus pause time"},
    /* devfreq */
    {541, "devfreq_frequency", "dev_name:s freq prev_freq busy_time total_time"},
    /* ftrace */
    {437, "funcgraph_entry", "depth:i func:k"},
    {438, "funcgraph_exit", "calltime depth:i func:k overrun rettime"},
    /* kprobes */
    {542, "kprobe_event", "name:s type:i"},
    /* ipi */
    {21, "ipi_entry", "reason:s"},
    {22, "ipi_exit", "reason:s"},
    {23, "ipi_raise", "target_cpus reason:s"},
    /* irq */
    {36, "irq_handler_entry", "irq:i name:s handler"},
    {37, "irq_handler_exit", "irq:i ret:i"},
    {24, "softirq_entry", "vec"},
    {25, "softirq_exit", "vec"},
    {26, "softirq_raise", "vec"},
    /* irq_vectors */
    {559, "local_timer_entry", "vector:i"},
    {560, "local_timer_exit", "vector:i"},
    /* perf_trace_counters */
    {487, "sched_switch_with_ctrs",
     "old_pid:i new_pid:i cctr ctr0 ctr1 ctr2 ctr3 lctr0 lctr1 ctr4 ctr5 prev_comm:s prev_pid:i "
     "cyc inst stallbm l3dm next_pid:i next_comm:s prev_state:i amu0 amu1 amu2"},
    /* power */
    {15, "clock_disable", "name:s state cpu_id"},
    {14, "clock_enable", "name:s state cpu_id"},
    {16, "clock_set_rate", "name:s state cpu_id"},
    {11, "cpu_frequency", "state cpu_id"},
    {12, "cpu_frequency_limits", "min_freq max_freq cpu_id"},
    {13, "cpu_idle", "state cpu_id"},
    {505, "device_pm_callback_end", "device:s driver:s error:i"},
    {504, "device_pm_callback_start", "device:s driver:s parent:s pm_ops:s event:i"},
    {332, "gpu_frequency", "gpu_id state"},
    {601, "gpu_power_state", "old_state:i new_state:i"},
    {488, "gpu_work_period", "gpu_id uid start_time_ns end_time_ns total_active_duration_ns"},
    {615, "psci_domain_idle_enter", "cpu_id state s2idle"},
    {614, "psci_domain_idle_exit", "cpu_id state s2idle"},
    {113, "suspend_resume", "action:s val:i start"},
    {404, "wakeup_source_activate", "name:s state"},
    {405, "wakeup_source_deactivate", "name:s state"},
    /* printk */
    {408, "console", "msg:s"},
    /* raw_syscalls */
    {329, "sys_enter", "id:i args:l"},
    {330, "sys_exit", "id:i ret:i"},
    /* regulator */
    {60, "regulator_disable", "name:s"},
    {61, "regulator_disable_complete", "name:s"},
    {62, "regulator_enable", "name:s"},
    {63, "regulator_enable_complete", "name:s"},
    {64, "regulator_enable_delay", "name:s"},
    {65, "regulator_set_voltage", "name:s min:i max:i"},
    {66, "regulator_set_voltage_complete", "name:s val"},
    /* rpm */
    {489, "rpm_status", "name:s status:i"},
    /* sched */
    {18, "sched_blocked_reason", "pid:i caller:k io_wait"},
    {19, "sched_cpu_hotplug", "affected_cpu:i error:i status:i"},
    {421, "sched_cpu_util_cfs",
     "active:i capacity capacity_orig cpu cpu_importance cpu_util exit_lat group_capacity "
     "grp_overutilized idle_cpu nr_running spare_cap:i task_fits wake_group_util wake_util"},
    {604, "sched_group_tracker", "comm:s pid:i group:s group_num:i"},
    {491, "sched_migrate_task", "comm:s pid:i prio:i orig_cpu:i dest_cpu:i running:i load"},
    {353, "sched_pi_setprio", "comm:s newprio:i oldprio:i pid:i"},
    {237, "sched_process_exec", "filename:s pid:i old_pid:i"},
    {238, "sched_process_exit", "comm:s pid:i tgid:i prio:i"},
    {239, "sched_process_fork", "parent_comm:s parent_pid:i child_comm:s child_pid:i"},
    {240, "sched_process_free", "comm:s pid:i prio:i"},
    {241, "sched_process_hang", "comm:s pid:i"},
    {242, "sched_process_wait", "comm:s pid:i prio:i"},
    {4, "sched_switch",
     "prev_comm:s prev_pid:i prev_prio:i prev_state:i next_comm:s next_pid:i next_prio:i"},
    {17, "sched_wakeup", "comm:s pid:i prio:i success:i target_cpu:i"},
    {114, "sched_wakeup_new", "comm:s pid:i prio:i success:i target_cpu:i"},
    {540, "sched_wakeup_task_attr", "pid:i cpu_affinity task_util uclamp_min vruntime"},
    {20, "sched_waking", "comm:s pid:i prio:i success:i target_cpu:i"},
    /* signal */
    {324, "signal_deliver", "code:i sa_flags sig:i"},
    {325, "signal_generate", "code:i comm:s group:i pid:i result:i sig:i"},
    /* synthetic */
    {359, "rss_stat_throttled", "curr member:i mm_id size:i"},
    {481, "suspend_resume_minimal", "start"},
    /* systrace */
    {331, "zero", "flag:i name:s pid:i value:i"},
    /* task */
    {235, "task_newtask", "pid:i comm:s clone_flags oom_score_adj:i"},
    {236, "task_rename", "pid:i oldcomm:s newcomm:s oom_score_adj:i"},
    /* thermal */
    {342, "cdev_update", "target type:s"},
    {341, "thermal_temperature", "id:i temp:i temp_prev:i thermal_zone:s"},
    /* timer */
    {552, "hrtimer_cancel", "hrtimer"},
    {553, "hrtimer_expire_entry", "hrtimer now:i function:k"},
    {554, "hrtimer_expire_exit", "hrtimer"},
    {551, "hrtimer_start", "hrtimer function expires:i softexpires:i mode"},
    {556, "timer_cancel", "timer"},
    {557, "timer_expire_entry", "timer now function baseclk"},
    {558, "timer_expire_exit", "timer"},
    {555, "timer_start", "timer function expires now deferrable flags bucket_expiry"},
    /* workqueue */
    {56, "workqueue_activate_work", "work function:k"},
    {57, "workqueue_execute_end", "work function:k"},
    {58, "workqueue_execute_start", "work function:k"},
    {59, "workqueue_queue_work", "work function:k - req_cpu:i cpu:i workqueue:s"},
    {0},
};
