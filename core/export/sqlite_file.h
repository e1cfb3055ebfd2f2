/* sqlite_file.h: writes what a session can see to a database that any SQLite can open.
 *
 * Each table and view, the user's own included, becomes a plain table of the same name, so the file
 * needs none of our functions. It is written beside its place and moved there once whole. */
#pragma once

#include "core/sql/session.h"

/* Fails if something other than an empty file or a SQLite database is at `path`: the export would
 * replace it, and it may well be the trace. */
tsp_status tsp_check_sqlite_target(const char *path, tsp_error *err);

/* Checks the target too. */
tsp_status tsp_export_sqlite_file(tsp_session *session, const char *path, tsp_error *err);
