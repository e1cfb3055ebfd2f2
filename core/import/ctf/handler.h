/* handler.h: finds the thread of each event, records it, and gives it to the kernel's modules under
 * the name that they know. Events that mean more in LTTng than in ftrace get `lttng_` before their
 * name, as does each system call: lttng_sys_read, and lttng_syscall_exit for the return of any.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: the reading one, and then that of the
 * sorter's handlers. */
#pragma once

#include "core/import/ctf/traces.h"
#include "core/import/format.h"
#include "core/kernel/kernel.h"
#include "core/kernel/syscalls.h"

enum { TSP_CTF_NO_CPU = TSP_MOST_CPUS };

typedef struct tsp_ctf_class tsp_ctf_class;

typedef struct tsp_ctf_handler {
  const tsp_import *import;
  tsp_kernel *kernel;
  tsp_syscalls *syscalls;
  tsp_event_kind kind;
  tsp_strid call_exit;
  TSP_ARRAY(tsp_ctf_class *) classes;
  tsp_map classes_by_name;         /* And by trace. */
  TSP_ARRAY(tsp_strid) open_calls; /* By thread. */
  TSP_ARRAY(struct tsp_ctf_cpu) cpus;
} tsp_ctf_handler;

tsp_ctf_handler *tsp_ctf_handler_new(const tsp_import *import);

tsp_ctf_class *tsp_ctf_class_of(tsp_ctf_handler *handler, const tsp_ctf_trace *trace, tsp_str name);

/* Its fields are those in the draft's arg writer, which is left empty. */
void tsp_ctf_add_event(tsp_ctf_handler *handler, tsp_events *events, tsp_ctf_class *event_class,
                       int64_t ts, uint32_t cpu);
