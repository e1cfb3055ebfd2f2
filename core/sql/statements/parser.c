/* parser.c: see parser.h. */
#include "core/sql/statements/parser.h"

#include <sqlite3.h>

#include "core/sql/tokenizer.h"

enum { MAX_FIELDS = 2000 }; /* As many as SQLite allows columns. */

typedef struct parser {
  const tsp_text *text;
  tsp_memory *memory;
  tsp_error *err;
  tsp_token token;
  size_t offset;    /* After the token. */
  tsp_str comments; /* Before it. */
} parser;

typedef enum field_kind { FIELD_NAME_ONLY, FIELD_VALUE, FIELD_MACRO } field_kind;

static const struct {
  const char *name;
  tsp_type type;
} value_types[] = {
    {"LONG", TSP_INTEGER},     {"TIMESTAMP", TSP_INTEGER}, {"DURATION", TSP_INTEGER},
    {"ARGSETID", TSP_INTEGER}, {"BOOL", TSP_INTEGER},      {"BOOLEAN", TSP_INTEGER},
    {"INT", TSP_INTEGER},      {"UINT", TSP_INTEGER},      {"ID", TSP_INTEGER},
    {"JOINID", TSP_INTEGER},   {"DOUBLE", TSP_REAL},       {"FLOAT", TSP_REAL},
    {"STRING", TSP_STRING},    {"BYTES", TSP_BLOB},        {"PROTO", TSP_BLOB},
};

static const char *const macro_kinds[] = {"Expr",           "TableOrSubquery",    "ColumnName",
                                          "ColumnNameList", "ExprList",           "UnparenExprList",
                                          "_TableNameList", "_ProjectionFragment"};

static void advance(parser *p) {
  const char *end = p->text->sql.data + p->offset;
  p->token = tsp_token_next(p->text->sql, &p->offset);
  p->comments = (tsp_str){end, (size_t)(p->token.text.data - end)};
}

static bool accept(parser *p, const char *spelling) {
  bool matches = tsp_token_is(p->token, spelling);
  if (matches) advance(p);
  return matches;
}

static tsp_status unexpected(const parser *p, const char *wanted) {
  tsp_str found = p->token.text;
  if (p->token.kind == TSP_TOKEN_END)
    return tsp_fail_at(p->text, found.data, p->err, "incomplete input: expected %s", wanted);
  return tsp_fail_at(p->text, found.data, p->err, "syntax error near '%.*s': expected %s",
                     (int)TSP_MIN(found.size, 100), found.data, wanted);
}

static tsp_status expect(parser *p, const char *spelling) {
  return accept(p, spelling) ? TSP_OK : unexpected(p, spelling);
}

static tsp_status expect_end(const parser *p) {
  return p->token.kind == TSP_TOKEN_END ? TSP_OK : unexpected(p, "the end of the statement");
}

static tsp_status parse_name(parser *p, const char **out) {
  if (p->token.kind != TSP_TOKEN_WORD && p->token.kind != TSP_TOKEN_QUOTED_NAME)
    return unexpected(p, "a name");
  *out = tsp_token_name(p->token, p->memory);
  advance(p);
  return TSP_OK;
}

static tsp_status parse_macro_kind(parser *p, tsp_field *field) {
  field->type_name = p->token.text;
  for (size_t i = 0; i < TSP_COUNT_OF(macro_kinds); i++)
    if (accept(p, macro_kinds[i])) return TSP_OK;
  return unexpected(p,
                    "a kind: Expr, TableOrSubquery, ColumnName, ColumnNameList, ExprList or "
                    "UnparenExprList");
}

/* The (table.column) of a key is only for the reader. */
static tsp_status parse_key(parser *p, tsp_field *field) {
  const char *name = NULL;
  TSP_TRY(parse_name(p, &name));
  TSP_TRY(expect(p, "."));
  TSP_TRY(parse_name(p, &name));
  field->type_name.size = (size_t)(p->token.text.data + 1 - field->type_name.data);
  return expect(p, ")");
}

static tsp_status parse_type(parser *p, tsp_field *field) {
  field->type_name = p->token.text;
  bool is_key = tsp_token_is(p->token, "ID") || tsp_token_is(p->token, "JOINID");
  for (size_t i = 0; i < TSP_COUNT_OF(value_types); i++) {
    if (!accept(p, value_types[i].name)) continue;
    field->type = value_types[i].type;
    return is_key && accept(p, "(") ? parse_key(p, field) : TSP_OK;
  }
  return unexpected(p,
                    "a type: LONG, DOUBLE, STRING, BYTES, BOOL, TIMESTAMP, DURATION, ID, JOINID or "
                    "ARGSETID");
}

size_t tsp_fields_find(const tsp_fields *fields, const char *name) {
  size_t i = 0;
  while (i < fields->count && sqlite3_stricmp(fields->items[i].name, name) != 0) i++;
  return i;
}

static tsp_status parse_field(parser *p, field_kind kind, tsp_fields *fields) {
  tsp_field field = {.at = p->token.text.data, .comments = p->comments};
  TSP_TRY(parse_name(p, &field.name));
  if (fields->count == MAX_FIELDS)
    return tsp_fail_at(p->text, field.at, p->err, "a list may have %d names at most", MAX_FIELDS);
  if (tsp_fields_find(fields, field.name) < fields->count)
    return tsp_fail_at(p->text, field.at, p->err, "'%s' is in the list twice", field.name);
  if (kind == FIELD_VALUE) TSP_TRY(parse_type(p, &field));
  if (kind == FIELD_MACRO) TSP_TRY(parse_macro_kind(p, &field));
  *TSP_PUSH(p->memory, fields) = field;
  return TSP_OK;
}

static tsp_status parse_fields(parser *p, field_kind kind, bool may_be_empty, tsp_fields *fields) {
  TSP_TRY(expect(p, "("));
  if (may_be_empty && accept(p, ")")) return TSP_OK;
  do {
    TSP_TRY(parse_field(p, kind, fields));
  } while (accept(p, ","));
  return accept(p, ")") ? TSP_OK : unexpected(p, "a comma or a closing bracket");
}

static tsp_status parse_body(parser *p, tsp_definition *out) {
  TSP_TRY(expect(p, "AS"));
  out->body = tsp_str_skip(p->text->sql, p->offset - p->token.text.size);
  if (out->form == TSP_FORM_MACRO) return out->body.size ? TSP_OK : unexpected(p, "a body");
  bool is_query = accept(p, "SELECT") || accept(p, "WITH") || accept(p, "VALUES");
  return is_query ? TSP_OK : unexpected(p, "SELECT");
}

static tsp_status parse_table(parser *p, tsp_definition *out) {
  if (out->form == TSP_FORM_TABLE && accept(p, "USING")) TSP_TRY(expect(p, "DATAFRAME"));
  if (tsp_token_is(p->token, "(")) TSP_TRY(parse_fields(p, FIELD_VALUE, false, &out->columns));
  return parse_body(p, out);
}

static tsp_status parse_signature(parser *p, field_kind kind, tsp_definition *out) {
  TSP_TRY(parse_fields(p, kind, true, &out->parameters));
  out->result = (tsp_field){NULL, p->token.text.data, .comments = p->comments};
  return expect(p, "RETURNS");
}

static tsp_status parse_function(parser *p, tsp_definition *out) {
  TSP_TRY(parse_signature(p, FIELD_VALUE, out));
  if (accept(p, "TABLE")) {
    out->form = TSP_FORM_TABLE_FUNCTION;
    TSP_TRY(parse_fields(p, FIELD_VALUE, false, &out->columns));
    return parse_body(p, out);
  }
  if (!accept(p, "ANY")) TSP_TRY(parse_type(p, &out->result));
  out->delegates = accept(p, "DELEGATES");
  if (!out->delegates) return parse_body(p, out);
  TSP_TRY(expect(p, "TO"));
  out->body = p->token.text;
  const char *target = NULL;
  TSP_TRY(parse_name(p, &target));
  return expect_end(p);
}

static tsp_status parse_macro(parser *p, tsp_definition *out) {
  TSP_TRY(parse_signature(p, FIELD_MACRO, out));
  TSP_TRY(parse_macro_kind(p, &out->result));
  return parse_body(p, out);
}

static tsp_status parse_index(parser *p, tsp_definition *out) {
  TSP_TRY(expect(p, "ON"));
  out->body = p->token.text;
  TSP_TRY(parse_name(p, &out->table));
  if (out->form == TSP_FORM_INDEX) TSP_TRY(parse_fields(p, FIELD_NAME_ONLY, false, &out->columns));
  return expect_end(p);
}

static tsp_status parse_named(parser *p, tsp_form form, tsp_definition *out,
                              tsp_status (*parse_rest)(parser *, tsp_definition *)) {
  out->form = form;
  out->name_at = p->token.text.data;
  TSP_TRY(parse_name(p, &out->name));
  return parse_rest(p, out);
}

static tsp_status parse_create(parser *p, tsp_definition *out) {
  if (accept(p, "TABLE")) return parse_named(p, TSP_FORM_TABLE, out, parse_table);
  if (accept(p, "VIEW")) return parse_named(p, TSP_FORM_VIEW, out, parse_table);
  if (accept(p, "FUNCTION")) return parse_named(p, TSP_FORM_FUNCTION, out, parse_function);
  if (accept(p, "MACRO")) return parse_named(p, TSP_FORM_MACRO, out, parse_macro);
  if (accept(p, "INDEX")) return parse_named(p, TSP_FORM_INDEX, out, parse_index);
  return unexpected(p, "TABLE, VIEW, FUNCTION, MACRO or INDEX");
}

/* A name is taken as written, since it comes from a file's, which may hold digits and hyphens. */
static tsp_status parse_include(parser *p, tsp_definition *out) {
  TSP_TRY(expect(p, "PERFETTO"));
  TSP_TRY(expect(p, "MODULE"));
  out->form = TSP_FORM_INCLUDE;
  out->name_at = p->token.text.data;
  tsp_buffer name = {.memory = p->memory};
  do {
    if (p->token.kind == TSP_TOKEN_END) return unexpected(p, "the name of a module");
    tsp_buffer_printf(&name, "%.*s", TSP_STR_ARGS(p->token.text));
    advance(p);
  } while (p->token.kind != TSP_TOKEN_END && p->comments.size == 0);
  out->name = tsp_buffer_str(&name).data;
  return expect_end(p);
}

/* Moves past CREATE [OR REPLACE] PERFETTO. */
static bool accept_create(parser *p, bool *replaces) {
  if (!accept(p, "CREATE")) return false;
  *replaces = accept(p, "OR");
  return (!*replaces || accept(p, "REPLACE")) && accept(p, "PERFETTO");
}

bool tsp_defines_macro(tsp_str sql) {
  parser p = {.text = &(tsp_text){.sql = sql}};
  advance(&p);
  bool replaces = false;
  return accept_create(&p, &replaces) && accept(&p, "MACRO");
}

tsp_status tsp_parse_definition(const tsp_text *text, tsp_memory *memory, tsp_definition *out,
                                tsp_error *err) {
  parser p = {text, memory, .err = err};
  advance(&p);
  *out = (tsp_definition){.form = TSP_FORM_SQLITE};
  if (accept(&p, "INCLUDE")) return parse_include(&p, out);
  if (accept(&p, "DROP")) {
    if (!accept(&p, "PERFETTO")) return TSP_OK;
    TSP_TRY(expect(&p, "INDEX"));
    return parse_named(&p, TSP_FORM_DROP_INDEX, out, parse_index);
  }
  return accept_create(&p, &out->replaces) ? parse_create(&p, out) : TSP_OK;
}
