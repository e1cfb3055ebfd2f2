/* tables.c: CREATE PERFETTO TABLE, VIEW and INDEX. */
#include <ctype.h>

#include "core/sql/statements/forms.h"
#include "core/sql/table_maker.h"
#include "core/store/index.h"

/* More than any index costs to build. */
enum { SCANS_CLAIMED = 64 };

static bool is_identifier(const char *name) {
  if (!*name || isdigit((unsigned char)*name)) return false;
  while (isalnum((unsigned char)*name) || *name == '_') name++;
  return !*name;
}

static tsp_status check_names(const tsp_statement *statement, const tsp_query *query,
                              tsp_error *err) {
  const char *const *names = query->column_names;
  for (size_t i = 0; i < query->column_count; i++) {
    if (!is_identifier(names[i]) || sqlite3_stricmp(names[i], "_auto_id") == 0)
      return tsp_fail_at(&statement->text, query->sql.data, err,
                         "CREATE PERFETTO TABLE: column %zu cannot be named '%s': give it a name "
                         "of letters, digits and underscores with AS",
                         i + 1, names[i]);
    for (size_t before = 0; before < i; before++)
      if (sqlite3_stricmp(names[before], names[i]) == 0)
        return tsp_fail_at(&statement->text, query->sql.data, err,
                           "CREATE PERFETTO TABLE: multiple columns are named: %s", names[i]);
  }
  return statement->definition.columns.count ? tsp_statement_check_columns(statement, query, err)
                                             : TSP_OK;
}

static tsp_status fill(const tsp_statement *statement, const tsp_query *query, tsp_memory *memory,
                       tsp_relation *out, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  const tsp_fields *declared = &definition->columns;
  tsp_table_maker maker;
  tsp_table_maker_init(&maker, definition->name, query->column_names, query->column_count, memory,
                       statement->memory);
  for (size_t i = 0; i < declared->count; i++)
    tsp_table_maker_declare(
        &maker, i, declared->items[tsp_fields_find(declared, query->column_names[i])].type);
  tsp_status status = tsp_query_run(query, &maker.sink, err);
  if (maker.failed)
    return tsp_fail_at(&statement->text, query->sql.data, err, "CREATE PERFETTO TABLE(%s): %s",
                       definition->name, err->message);
  TSP_TRY(status);
  *out = (tsp_relation){maker.def->name, tsp_table_maker_finish(&maker), query->column_count,
                        .is_made = true};
  return TSP_OK;
}

tsp_status tsp_create_table(tsp_statement *statement, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  tsp_query query;
  TSP_TRY(tsp_statement_prepare(statement, &statement->text, definition->body, &query, err));
  TSP_TRY(check_names(statement, &query, err));

  tsp_holding *holding = tsp_catalog_hold(statement->interpreter->catalog, TSP_TABLE_MODULE);
  tsp_text creation = {0};
  tsp_statement_write(statement, &creation, "CREATE VIRTUAL TABLE \"%w\"%s", definition->name,
                      holding->clause);
  /* Preparing this finds a name that is taken, before the rows are worked out in vain. */
  if (!definition->replaces)
    TSP_TRY(tsp_statement_prepare(statement, &creation, creation.sql, &(tsp_query){0}, err));
  tsp_relation *relation = TSP_NEW(holding->memory, tsp_relation);
  TSP_TRY(fill(statement, &query, holding->memory, relation, err));
  relation->number = holding->number;
  holding->object = relation;
  return tsp_statement_install(statement, "TABLE", &creation, NULL, NULL, err);
}

tsp_status tsp_create_view(tsp_statement *statement, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  if (definition->columns.count && !statement->interpreter->is_starting) {
    tsp_query query;
    TSP_TRY(tsp_statement_prepare(statement, &statement->text, definition->body, &query, err));
    TSP_TRY(tsp_statement_check_columns(statement, &query, err));
  }
  tsp_text creation = {0};
  tsp_statement_write(statement, &creation, "CREATE VIEW \"%w\" AS ", definition->name);
  tsp_text_append(&creation, &statement->text, definition->body);
  return tsp_statement_install(statement, "VIEW", &creation, NULL, NULL, err);
}

/* The indexed table, and where the index's name is noted. */
static tsp_status find_index(tsp_statement *statement, const tsp_relation **relation, void ***slot,
                             tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  *relation = tsp_catalog_resolve_any(statement->interpreter->catalog, definition->table);
  if (!*relation)
    return tsp_fail_at(&statement->text, definition->body.data, err,
                       "no such Perfetto table: %s (a view or a plain table cannot have a Perfetto "
                       "index)",
                       definition->table);
  *slot = tsp_registry_slot(&statement->interpreter->indexes,
                            tsp_statement_key(statement, (*relation)->number));
  return TSP_OK;
}

/* Any column gets an index once it has been searched a few times. This has the first one's built
 * now, and the other columns are then tested on the rows that it lists. */
tsp_status tsp_create_index(tsp_statement *statement, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  const tsp_relation *relation = NULL;
  void **slot = NULL;
  TSP_TRY(find_index(statement, &relation, &slot, err));
  if (*slot && !definition->replaces)
    return tsp_fail_at(&statement->text, definition->name_at, err, "index %s already exists on %s",
                       definition->name, definition->table);
  tsp_table *table = relation->table;
  size_t column = 0;
  for (size_t i = definition->columns.count; i-- > 0;) {
    const tsp_field *field = &definition->columns.items[i];
    if (!tsp_relation_find_column(relation, field->name, &column))
      return tsp_fail_at(&statement->text, field->at, err, "no such column: %s", field->name);
  }
  if (!table->columns[column].sorted && !tsp_type_is_opaque(table->columns[column].type))
    for (int i = 0; i < 2; i++) /* The first demand notes the scans that the second one weighs. */
      tsp_index_demand(table, column, (size_t)SCANS_CLAIMED * table->row_count);
  *slot = table;
  return TSP_OK;
}

tsp_status tsp_drop_index(tsp_statement *statement, tsp_error *err) {
  const tsp_definition *definition = &statement->definition;
  const tsp_relation *relation = NULL;
  void **slot = NULL;
  TSP_TRY(find_index(statement, &relation, &slot, err));
  if (!*slot)
    return tsp_fail_at(&statement->text, definition->name_at, err, "no such index on %s: %s",
                       definition->table, definition->name);
  *slot = NULL;
  return TSP_OK;
}
