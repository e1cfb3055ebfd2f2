/* deobfuscation.h: gives Java frames the names that their methods had before ProGuard or R8.
 *
 * Calls unwind when memory runs out (see memory.h). Threads: whichever may use the trackers. */
#pragma once

#include "core/track/trackers.h"

typedef struct tsp_deobfuscator tsp_deobfuscator;

tsp_deobfuscator *tsp_deobfuscator_new(tsp_trackers *trackers);

/* Takes in a DeobfuscationMapping message. */
void tsp_deobfuscator_read(tsp_deobfuscator *self, tsp_str message);

/* Call it once, when all frames and samples are known. */
void tsp_deobfuscate(tsp_deobfuscator *self);
