/* connection.h: opens the SQLite connection of a session: in memory, tuned for one thread, and kept
 * away from files and from the other sessions. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "core/base/status.h"

/* For a process that has other users of SQLite. If this comes before the first connection, SQLite's
 * process-wide settings are left alone, and so its heap is charged to no budget. */
void tsp_connection_share_sqlite(void);

/* The caller closes `*out`, even after a failure. */
tsp_status tsp_connection_open(bool allow_file_access, sqlite3 **out, tsp_error *err);

/* Words the connection's last failure. */
tsp_status tsp_connection_fail(sqlite3 *db, tsp_error *err);

/* Passes on the result of a call on `db` as a status. */
static inline tsp_status tsp_connection_check(sqlite3 *db, int result, tsp_error *err) {
  return result == SQLITE_OK ? TSP_OK : tsp_connection_fail(db, err);
}
