/* dialect.h: respells what Perfetto accepts and our SQLite does not. */
#pragma once

#include "core/sql/catalog.h"

/* The statement as SQLite is to read it: `sql` itself, or a copy in `memory`. Errors in either are
 * at the same offsets. May unwind (see memory.h). */
tsp_str tsp_dialect_respell(tsp_str sql, tsp_catalog *catalog, tsp_memory *memory);

/* Perfetto's tables once had a column `type`, which old clients still select. Ours have it as a
 * hidden column under this name, and the word comes to mean it only where it has no other meaning.
 * Under its own name it would clash with track.type in a join, and outrank a user's alias. */
#define TSP_OLD_TYPE_COLUMN "typ$"

static inline bool tsp_relation_has_old_type(const tsp_relation *relation) {
  return !relation->is_made && !tsp_relation_find_column(relation, "type", &(size_t){0});
}

/* If SQLite's complaint is that there is no column `type` at `offset`, makes `*sql` a copy that has
 * the hidden column there, and returns true. May unwind. */
bool tsp_dialect_use_old_type(tsp_str *sql, size_t offset, const char *complaint,
                              tsp_memory *memory);

/* A copy of a result column's name, as the user wrote it. May unwind. */
const char *tsp_dialect_column_name(const char *name, tsp_memory *memory);
