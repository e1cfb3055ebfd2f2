/* ctf.h: folders of LTTng traces in the Common Trace Format (see docs/formats/lttng.md).
 *
 *   traces.h   finds the traces and their stream files
 *   jobs.h     shares the files among child processes, and narrows down damage
 *   reader.h   in a child: libbabeltrace2's messages become records on a pipe
 *   decoder.h  records become sorted runs of events
 *   handler.h  events become rows, through core/kernel */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_ctf_format;
