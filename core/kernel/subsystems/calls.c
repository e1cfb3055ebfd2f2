/* calls.c: the module for what a thread does inside the kernel: work items, probed functions,
 * signals, and calls to firmware and to I2C devices. */
#include "core/kernel/conventions.h"
#include "core/kernel/rule.h"

static const tsp_track_kind thread_graph = {"thread_funcgraph", .name = "Funcgraph",
                                            .dimensions = {{"utid"}}};
static const tsp_track_kind idle_graph = {"cpu_funcgraph", .name = "swapper{0} -funcgraph",
                                          .dimensions = {{"cpu"}}};

/* All idle tasks have tid 0, and several run at once, so theirs go by CPU. */
#define FUNCTION_GRAPH(event, action)                                     \
  TSP_RULE(event, action, &thread_graph, {"{$utid}"}, .name = "{func:x}", \
           .when = {"{$tid}", 0, .unless = true}),                        \
      TSP_RULE(event, action, &idle_graph, {"{$cpu}"}, .name = "{func:x}", .when = {"{$tid}", 0})

static const tsp_kernel_handler handlers[] = {
    TSP_RULE("workqueue_execute_start", TSP_BEGIN, .category = "workqueue", .name = "{function:x}",
             .args = {{"cpu", TSP_ARG_INT, "{$cpu}"}}),
    TSP_RULE("workqueue_execute_end", TSP_END, .category = "workqueue"),
    TSP_RULE("kprobe_event", TSP_BEGIN, .name = "{name}", .when = {"{type}", 1}),
    TSP_RULE("kprobe_event", TSP_END, .name = "{name}", .when = {"{type}", 2}),
    TSP_RULE("kprobe_event", TSP_INSTANT, .name = "{name}", .when = {"{type}", 3}),
    FUNCTION_GRAPH("funcgraph_entry", TSP_BEGIN),
    FUNCTION_GRAPH("funcgraph_exit", TSP_END),
    TSP_RULE("signal_generate", TSP_INSTANT, .dimensions = {"{pid}"}, .name = "signal_generate",
             .args = {{"signal.sig", TSP_ARG_INT, "{sig}"}}),
    TSP_RULE("signal_deliver", TSP_INSTANT, .name = "signal_deliver",
             .args = {{"signal.sig", TSP_ARG_INT, "{sig}"}}),
    TSP_RULE("scm_call_start", TSP_BEGIN, .name = "scm id={x0:x}"),
    TSP_RULE("scm_call_end", TSP_END, .name = NULL),
    /* A transfer is messages, numbered from 0, and then one result. */
    TSP_RULE("i2c_read", TSP_BEGIN, .name = "i2c-{adapter_nr:d}", .when = {"{msg_nr}", 0}),
    TSP_RULE("i2c_write", TSP_BEGIN, .name = "i2c-{adapter_nr:d}", .when = {"{msg_nr}", 0}),
    TSP_RULE("i2c_result", TSP_END, .name = "i2c-{adapter_nr:d}"),
    {0},
};
static const tsp_stat *const stats[] = {&tsp_stat_kernel_trackevent_format_error, NULL};

const tsp_kernel_module tsp_calls_module = {handlers, &tsp_rules_type, stats};
