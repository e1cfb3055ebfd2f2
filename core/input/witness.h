/* witness.h: the paths that a load has looked at, and what each was like, so that a later run can
 * tell whether it would find the same.
 *
 * A file is known by its inode, size and both ends, and by its time of last change, which unlike
 * the time of modification no program can set back. A folder is known by the names in it. That
 * nothing is at a path counts too.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: any number may note paths at once. */
#pragma once

#include "core/base/buffer.h"

/* What the cache's own files have in their names. They are never inputs. */
#define TSP_CACHE_SUFFIX ".tspcache"

typedef struct tsp_witness tsp_witness;

tsp_witness *tsp_witness_new(tsp_memory *memory);

/* These three accept NULL. Note a path before reading it: that waits, for a file that was written
 * a moment ago, until a further change would have another time. */
void tsp_witness_note(tsp_witness *witness, const char *path);
void tsp_witness_note_input(tsp_witness *witness, const char *path); /* And all beneath it. */
void tsp_witness_spoil(tsp_witness *witness); /* Something was used that cannot be checked. */

/* Appends all that was noted, or returns false if the witness is spoilt. */
bool tsp_witness_write(const tsp_witness *witness, tsp_buffer *out);

/* Whether each path in what was written is as it was then. */
bool tsp_witness_holds(tsp_str written, tsp_memory *scratch);

/* A hash of what an open file is known by. It is 0 if `waits` and the file is still changing. */
uint64_t tsp_file_fingerprint(int descriptor, bool waits);
