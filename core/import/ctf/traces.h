/* traces.h: finds the CTF traces beneath a folder, and what their metadata says of their origin.
 *
 * That much is needed to tell the format, so it is read here and not by the library.
 * Calls unwind when memory runs out (see memory.h). Threads: any. */
#pragma once

#include "core/base/str.h"
#include "core/input/folder.h"

/* Every packet of an LTTng stream starts with a magic number and the uuid of its trace. The ids of
 * the stream follow. */
enum { TSP_CTF_MAGIC_BYTES = 4, TSP_CTF_MARK_BYTES = 20, TSP_CTF_STREAM_BYTES = 32 };

typedef struct tsp_ctf_file {
  const char *path;
  uint64_t size;
  char head[TSP_CTF_STREAM_BYTES];
} tsp_ctf_file;

/* The chunks of a rotated trace are one. Text that the metadata does not state is empty. */
typedef struct tsp_ctf_trace {
  tsp_ctf_file metadata;   /* The longest of the chunks', which describes the events of all. */
  tsp_str mended_metadata; /* If that is cut, the text of its whole declarations. */
  TSP_ARRAY(tsp_ctf_file) files; /* Those of one stream are together. */
  const char *uuid, *clock_uuid, *hostname, *kernel_release, *tracer, *process_name;
  bool is_kernel, is_monotonic;
  int64_t tracer_version; /* 21005 for 2.10.5. */
  int64_t pid;            /* Of the one process that it traces, or 0. */

  bool is_checked, is_unreadable; /* Its metadata. For jobs.h. */
} tsp_ctf_trace;

typedef struct tsp_ctf_traces {
  TSP_ARRAY(tsp_ctf_trace) list;
  tsp_names strays; /* Paths that belong to no trace, or that may not or cannot be read. */
} tsp_ctf_traces;

/* Whether the folder is a trace, or holds nothing but traces that one session may have made. */
bool tsp_ctf_is_session(const char *folder);

/* Follows no link out of `root`, unless that is NULL. */
tsp_ctf_traces tsp_ctf_find_traces(tsp_memory *memory, const char *folder, const char *root);

/* Returns how many bytes it has read: 0 if the file cannot be. */
size_t tsp_ctf_read_at(const char *path, uint64_t offset, void *into, size_t size);
