/* progress.h: what a load says on standard error: a progress line and a summary if that is a
 * terminal, and always the problems that it met.
 *
 * Threads: any, since a server loads on threads of its own. */
#pragma once

#include "server/serve.h"

/* Sets the options' `load.on_progress` and `on_loaded`. Call it before any load starts. */
void tsp_progress_watch(tsp_serve_options *options);

/* Erases the progress line, if it shows: for a load that failed. */
void tsp_progress_erase(void);
