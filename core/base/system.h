/* system.h: where Linux and Windows differ in paths and processes, and libuv has no call.
 *
 * This header, descriptor.h, network.h and pages.h each have a second source file in windows/. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "core/base/buffer.h"

/* How a message about something that this build lacks ends. */
#define TSP_SEE_REMOTE "run trace_processor on a Linux machine and connect to it (docs/remote.md)"

extern const bool tsp_is_linux; /* If not, the paths in a trace are never this machine's. */
extern const char tsp_path_list_separator[]; /* What stands between the folders of a list. */

bool tsp_is_separator(char character);
bool tsp_path_is_absolute(const char *path);

/* Whether a relative path may be another spelling of a file that is listed under some other name.
 */
bool tsp_path_may_be_alias(const char *path);

/* Changes a file's name, in place, into one that the system takes as that of an ordinary file. */
void tsp_name_make_plain(char *name);

/* For large temporary files. */
const char *tsp_scratch_folder(void);

/* Makes a write past a limit on the size of files fail, as on a full disk. */
void tsp_survive_size_limits(void);

/* Has each copy of the process that is forked from now on start with this call. */
void tsp_call_in_children(void (*call)(void));

/* As libuv gives it for the owner of a file. */
uint64_t tsp_user_id(void);

/* A number that differs for each boot of the machine. */
uint64_t tsp_boot_id(void);

/* Calls `visit` with the path of each file of this program's code. */
void tsp_visit_program_files(void (*visit)(const char *path));

/* A program's first call: the standard streams pass bytes unchanged, and a console shows UTF-8. */
void tsp_prepare_standard_streams(void);

/* A line of standard input with its newline, as UTF-8 in `room`. NULL once the input has ended. */
const char *tsp_read_input_line(tsp_buffer *room);
