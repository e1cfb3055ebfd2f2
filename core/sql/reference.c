/* reference.c: see reference.h.
 *
 * In a module, the `--` lines directly above a statement, a parameter, a column or RETURNS describe
 * it, and those that open the file describe the module. An object whose name starts with an
 * underscore is left out, unless one of its lines is `-- @public`. */
#include "core/sql/reference.h"

#include "core/sql/script.h"
#include "core/sql/session.h"
#include "core/sql/statements/parser.h"
#include "core/sql/table_maker.h"
#include "core/sql/vtab.h"

enum { MODULES, OBJECTS, COLUMNS, TABLE_COUNT, MAX_COLUMNS = 6 };

static const tsp_column_def module_columns[] = {
    {"name", TSP_STRING, .doc = "What to include"},
    {"description", TSP_STRING, .doc = "What it is for"},
};

static const tsp_column_def object_columns[] = {
    {"module", TSP_STRING, .doc = "The module to include; NULL if it needs none"},
    {"name", TSP_STRING, .doc = "Name"},
    {"kind", TSP_STRING, .doc = "table, view, function, table function or macro"},
    {"description", TSP_STRING, .doc = "What it holds or does"},
};

static const tsp_column_def column_columns[] = {
    {"module", TSP_STRING, .doc = "The object's module"},
    {"object", TSP_STRING, .doc = "The object's name"},
    {"role", TSP_STRING, .doc = "column, parameter or result"},
    {"name", TSP_STRING, .doc = "Name; NULL for a result"},
    {"type", TSP_STRING, .doc = "The type as PerfettoSQL declares it"},
    {"description", TSP_STRING, .doc = "What it holds"},
};

static const tsp_table_def defs[TABLE_COUNT] = {
    {"reference_modules", "The modules of the library", module_columns,
     TSP_COUNT_OF(module_columns)},
    {"reference_objects", "The built-in tables, and the public objects of the library",
     object_columns, TSP_COUNT_OF(object_columns)},
    {"reference_columns", "The columns, parameters and results of those objects, in order",
     column_columns, TSP_COUNT_OF(column_columns)},
};

typedef struct reference {
  tsp_catalog *catalog;
  sqlite3_module module;
  tsp_relation relations[TABLE_COUNT]; /* Zeroed until they are built. */
} reference;

typedef struct writer {
  reference *out;
  tsp_memory *scratch;
  tsp_table_maker makers[TABLE_COUNT];
  tsp_error *err;
} writer;

/* Has a text, or NULL, for each column. */
static tsp_status add_row(writer *w, size_t table, const char *const *texts) {
  tsp_value values[MAX_COLUMNS];
  tsp_vector vectors[MAX_COLUMNS];
  for (size_t i = 0; i < defs[table].column_count; i++) {
    values[i] = texts[i] ? (tsp_value){TSP_VALUE_TEXT, .bytes = tsp_str_of(texts[i])}
                         : (tsp_value){.type = TSP_VALUE_NULL};
    vectors[i] = (tsp_vector){.values = &values[i]};
  }
  return w->makers[table].sink.rows(&w->makers[table].sink, vectors, 1, w->err);
}

static tsp_status add_table(writer *w, const char *name, const tsp_table_def *def,
                            size_t column_count) {
  tsp_buffer doc = {.memory = w->scratch};
  tsp_buffer_printf(&doc, "%s.", def->doc);
  if (strcmp(name, def->name) != 0) tsp_buffer_printf(&doc, " Another name for %s.", def->name);
  TSP_TRY(add_row(w, OBJECTS, (const char *[MAX_COLUMNS]){NULL, name, "table", (char *)doc.data}));
  for (size_t i = 0; i < column_count; i++) {
    const tsp_column_def *column = &def->columns[i];
    doc.size = 0;
    tsp_buffer_printf(&doc, "%s.", column->doc);
    TSP_TRY(add_row(w, COLUMNS,
                    (const char *[MAX_COLUMNS]){NULL, name, "column", column->name,
                                                tsp_type_name(column->type), (char *)doc.data}));
  }
  return TSP_OK;
}

typedef struct comment {
  const char *text; /* NULL if there is none. */
  bool is_public;
} comment;

/* Joins the last run of `--` lines in what lies between two tokens, or else the first. */
static comment read_comment(const writer *w, tsp_str gap, bool first) {
  tsp_buffer text = {.memory = w->scratch};
  bool is_public = false;
  for (const char *end = NULL; gap.size && (end = memchr(gap.data, '\n', gap.size));) {
    tsp_str line = {gap.data, (size_t)(end - gap.data)};
    gap = tsp_str_skip(gap, line.size + 1);
    line = tsp_str_skip(line, strspn(line.data, " "));
    if (tsp_str_is(line, "-- @public")) {
      is_public = true;
    } else if (tsp_str_starts_with(line, TSP_STR("-- "))) {
      tsp_buffer_printf(&text, "%s%.*s", text.size ? " " : "", TSP_STR_ARGS(tsp_str_skip(line, 3)));
    } else if (!tsp_str_is(line, "--")) {
      if (first) break;
      text.size = 0;
      is_public = false;
    }
  }
  return (comment){text.size ? (const char *)text.data : NULL, is_public};
}

static tsp_status add_fields(writer *w, const char *module, const char *object, const char *role,
                             const tsp_field *fields, size_t count) {
  for (size_t i = 0; i < count; i++) {
    tsp_buffer type = {.memory = w->scratch};
    tsp_buffer_printf(&type, "%.*s", TSP_STR_ARGS(fields[i].type_name));
    TSP_TRY(
        add_row(w, COLUMNS,
                (const char *[MAX_COLUMNS]){module, object, role, fields[i].name, (char *)type.data,
                                            read_comment(w, fields[i].comments, false).text}));
  }
  return TSP_OK;
}

static tsp_status add_object(writer *w, const char *module, const tsp_definition *object,
                             comment doc) {
  static const char *const kinds[] = {[TSP_FORM_TABLE] = "table",
                                      [TSP_FORM_VIEW] = "view",
                                      [TSP_FORM_FUNCTION] = "function",
                                      [TSP_FORM_TABLE_FUNCTION] = "table function",
                                      [TSP_FORM_MACRO] = "macro"};
  const char *kind = object->form < TSP_COUNT_OF(kinds) ? kinds[object->form] : NULL;
  if (!kind || (object->name[0] == '_' && !doc.is_public)) return TSP_OK;
  const char *name = object->name;
  TSP_TRY(add_row(w, OBJECTS, (const char *[MAX_COLUMNS]){module, name, kind, doc.text}));
  TSP_TRY(
      add_fields(w, module, name, "parameter", object->parameters.items, object->parameters.count));
  TSP_TRY(add_fields(w, module, name, "column", object->columns.items, object->columns.count));
  return add_fields(w, module, name, "result", &object->result, object->result.type_name.size > 0);
}

static tsp_status add_module(writer *w, const tsp_module *module) {
  const char *name = strcmp(module->name, TSP_PRELUDE) == 0 ? NULL : module->name;
  const char *doc = read_comment(w, module->sql, true).text;
  if (name) TSP_TRY(add_row(w, MODULES, (const char *[MAX_COLUMNS]){name, doc}));
  tsp_source source = {module->name, .text = module->sql};
  for (size_t at = 0; tsp_script_has_statement(module->sql, at);) {
    const char *gap = module->sql.data + at;
    tsp_str sql = tsp_script_next(module->sql, &at);
    tsp_site site = {&source, (size_t)(sql.data - module->sql.data), NULL};
    tsp_text text = tsp_text_of(site, sql.size, w->scratch);
    tsp_definition object;
    TSP_TRY(tsp_parse_definition(&text, w->scratch, &object, w->err));
    TSP_TRY(add_object(w, name, &object, read_comment(w, (tsp_str){gap, sql.data - gap}, false)));
  }
  return TSP_OK;
}

static void start_table(writer *w, size_t table) {
  const tsp_table_def *def = &defs[table];
  const char *names[MAX_COLUMNS];
  for (size_t i = 0; i < def->column_count; i++) names[i] = def->columns[i].name;
  tsp_table_maker_init(&w->makers[table], def->name, names, def->column_count,
                       w->out->catalog->memory, w->scratch);
  for (size_t i = 0; i < def->column_count; i++)
    tsp_table_maker_declare(&w->makers[table], i, TSP_STRING);
}

static tsp_status write_tables(void *context, tsp_error *err) {
  (void)err;
  writer *w = context;
  const tsp_catalog *catalog = w->out->catalog;
  for (size_t i = 0; i < TABLE_COUNT; i++) start_table(w, i);
  for (size_t i = 0; i < catalog->relations.count; i++) {
    const tsp_relation *relation = &catalog->relations.items[i];
    TSP_TRY(add_table(w, relation->name, relation->table->def, relation->column_count));
  }
  TSP_TRY(add_table(w, tsp_args_def.name, &tsp_args_def, tsp_args_def.column_count));
  for (size_t i = 0; i < TABLE_COUNT; i++)
    TSP_TRY(add_table(w, defs[i].name, &defs[i], defs[i].column_count));
  for (const tsp_module *module = tsp_library; module->name; module++)
    if (!tsp_module_is_private(module)) TSP_TRY(add_module(w, module));
  for (size_t i = 0; i < TABLE_COUNT; i++)
    w->out->relations[i] = (tsp_relation){defs[i].name, tsp_table_maker_finish(&w->makers[i]),
                                          defs[i].column_count, .is_made = true};
  return TSP_OK;
}

static tsp_status build(reference *self, tsp_error *err) {
  writer w = {self, tsp_memory_new(), .err = err};
  tsp_status status = w.scratch ? tsp_guard(write_tables, &w, err) : tsp_fail_no_memory(err);
  tsp_memory_free(w.scratch);
  return status;
}

static int connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error) {
  (void)db, (void)argc;
  reference *self = context;
  tsp_error err;
  if (!self->relations[TABLE_COUNT - 1].table && build(self, &err) != TSP_OK) {
    *error = sqlite3_mprintf("%s", err.message);
    return SQLITE_ERROR;
  }
  const tsp_relation *relation = self->relations;
  while (sqlite3_stricmp(relation->name, argv[0]) != 0) relation++;
  return tsp_table_connect(self->catalog, relation, out);
}

int tsp_reference_register(tsp_catalog *catalog) {
  reference *self = TSP_NEW(catalog->memory, reference);
  self->catalog = catalog;
  self->module = tsp_table_module;
  self->module.xCreate = NULL; /* So each table is named after its module. */
  self->module.xConnect = connect_table;
  int result = SQLITE_OK;
  for (size_t i = 0; i < TABLE_COUNT && result == SQLITE_OK; i++)
    result = sqlite3_create_module(catalog->db, defs[i].name, &self->module, self);
  return result;
}
