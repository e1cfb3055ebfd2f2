/* syscall_names.h: Linux's system calls, as its asm/unistd.h headers number them.
 *
 * A list is names with a space between them, in the order of their numbers from 0. After a gap, a
 * name states its number: "403=clock_gettime64". */
#pragma once

extern const char tsp_x86_64_syscalls[], tsp_x86_syscalls[], tsp_arm64_syscalls[],
    tsp_arm_syscalls[];

/* From Linux 5.1 on, a new call has one number on all architectures. */
extern const char tsp_common_syscalls[];
