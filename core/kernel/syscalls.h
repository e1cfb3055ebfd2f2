/* syscalls.h: makes system calls slices of their threads. They are named sys_read and so on.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: those of the trackers. */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_syscalls tsp_syscalls;

extern const tsp_stat tsp_stat_truncated_sys_write_duration;

tsp_syscalls *tsp_syscalls_of(tsp_trackers *trackers);

/* By the machine's architecture (see machine.h); sys_63 if that or the call is not known. 0 for a
 * number that no call can have. */
tsp_strid tsp_syscall_name(tsp_syscalls *syscalls, int64_t number);

/* `args` are packed. Entering returns whether the call is left open. */
bool tsp_syscall_enter(tsp_syscalls *syscalls, int64_t ts, tsp_row utid, tsp_strid name,
                       tsp_str args);
void tsp_syscall_exit(tsp_syscalls *syscalls, int64_t ts, tsp_row utid, tsp_strid name,
                      tsp_str args);

/* Ends the thread's write early, if it is in one. A trace marker is recorded during the write that
 * makes it, and its slice could neither begin nor end inside that one. */
void tsp_syscall_cut_write(tsp_syscalls *syscalls, int64_t ts, int64_t tid);
