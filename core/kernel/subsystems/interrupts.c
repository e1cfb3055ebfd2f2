/* interrupts.c: the module for the work that interrupts a CPU: IRQs, softirqs and timers. */
#include "core/kernel/rule.h"

static const tsp_track_kind irq = {"cpu_irq", .name = "Irq Cpu {0}", .dimensions = {{"cpu"}}};
static const tsp_track_kind softirq = {"cpu_softirq", .name = "SoftIrq Cpu {0}",
                                       .dimensions = {{"cpu"}}};
static const tsp_track_kind hrtimer = {"cpu_hrtimer", .name = "Hrtimer Cpu {0}",
                                       .dimensions = {{"cpu"}}};

#define ON_CPU(track, what) track, {"{$cpu}"}, .category = what

static const tsp_kernel_handler handlers[] = {
    TSP_RULE("irq_handler_entry", TSP_BEGIN, ON_CPU(&irq, "irq"), .name = "IRQ ({name})"),
    TSP_RULE("irq_handler_exit", TSP_END, ON_CPU(&irq, "irq"),
             .args = {{"ret", TSP_ARG_STRING, "{ret:1=handled,unhandled}"}}),
    TSP_RULE("local_timer_entry", TSP_BEGIN, ON_CPU(&irq, "irq"), .name = "IRQ (LocalTimer)"),
    TSP_RULE("local_timer_exit", TSP_END, ON_CPU(&irq, "irq")),
    TSP_RULE("softirq_entry", TSP_BEGIN, ON_CPU(&softirq, "irq"),
             .name = "{vec:0=HI,1=TIMER,2=NET_TX,3=NET_RX,4=BLOCK,5=BLOCK_IOPOLL,6=TASKLET,7=SCHED,"
                     "8=HRTIMER,9=RCU}"),
    TSP_RULE("softirq_exit", TSP_END, ON_CPU(&softirq, "irq"),
             .args = {{"vec", TSP_ARG_INT, "{vec}"}}),
    TSP_RULE("hrtimer_expire_entry", TSP_BEGIN, ON_CPU(&hrtimer, "hrtimer"),
             .name = "{function:x}"),
    TSP_RULE("hrtimer_expire_exit", TSP_END, ON_CPU(&hrtimer, "hrtimer")),
    {0},
};

const tsp_kernel_module tsp_interrupts_module = {handlers, .state = &tsp_rules_type};
