/* symbolizer.h: gives names, source lines and inlined calls to the frames of core/track/stacks.h,
 * from the files of this machine, when the load ends.
 *
 * An importer only says which mappings it wants that for. What is looked for follows from the
 * mapping as it stands at the end, so a build id may be filled in late:
 *
 *   [kernel.kallsyms]SYMBOL   the kernel; SYMBOL was at `exact_offset`, or if that is 0 at `start`
 *   x.ko, or [x] high up      a module of the kernel
 *   /tmp/perf-PID.map         code from a JIT compiler: give a process's anonymous code this name
 *   [vdso], or a path         an ELF file
 *
 * A frame's `rel_pc` is always address - start + exact_offset + load_bias. A caller's address must
 * lie in its call, not after it. Frames that have a name or a symbol set are left alone.
 *
 * Ownership: the load's scope owns everything. Calls unwind when memory runs out (see memory.h). */
#pragma once

#include "core/load/options.h"
#include "core/track/stacks.h"

typedef struct tsp_symbolizer tsp_symbolizer;
typedef struct tsp_binary tsp_binary;

/* These three are for the thread that may use the trackers. */
tsp_symbolizer *tsp_symbolizer_of(tsp_trackers *trackers, const tsp_load_options *options);
void tsp_symbolize_mapping(tsp_symbolizer *symbolizer, tsp_row mapping);

/* States the recording machine's kernel release, before any unwinding. If it is not this machine's,
 * a file that merely lies at a recorded path is not taken for the one that was there. */
void tsp_symbolizer_set_origin(tsp_symbolizer *symbolizer, tsp_str kernel_release);

/* The file that was mapped, for unwind.h. `build_id` is hex text, or empty if it is not known.
 * The file is sought when it is first needed. Any thread may call this. */
tsp_binary *tsp_binary_of(tsp_symbolizer *symbolizer, tsp_str path, tsp_str build_id);
