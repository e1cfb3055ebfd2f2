#include "server/cli/prompt/prompt.h"

#include <inttypes.h>
#include <signal.h>
#include <uv.h>

#include "core/export/sqlite_file.h"
#include "server/cli/print/format.h"
#include "server/cli/prompt/editor.h"
#include "server/cli/quantities.h"
#include "server/cli/script.h"
#include "server/cli/terminal.h"

enum { MAX_TEXT_WIDTH = 10000 };
static const char spaces[] = " \t\r\n";

typedef struct prompt {
  tsp_workspace *work;
  tsp_memory *memory;
  bool on_terminal;
  bool is_done;
} prompt;

static atomic_bool interrupted;

static void on_interrupt(int number) {
  (void)signal(number, on_interrupt); /* Some systems reset it. */
  interrupted = true;
}

static tsp_status run_sql(prompt *self, tsp_str script, tsp_error *err) {
  uint64_t start = uv_hrtime();
  uint64_t rows = 0;
  interrupted = false;
  TSP_TRY(tsp_script_run(self->work->session, script, &self->work->print, &rows, err));
  if (self->on_terminal)
    (void)fprintf(stderr, "(%" PRIu64 " row%s, %.1f ms)\n", rows, rows == 1 ? "" : "s",
                  (double)(uv_hrtime() - start) / 1e6);
  return TSP_OK;
}

static tsp_status read_file(prompt *self, const char *path, tsp_error *err) {
  tsp_buffer script = {.memory = self->memory};
  tsp_status status = tsp_script_read(path, &script, err);
  if (status == TSP_OK) status = run_sql(self, tsp_buffer_str(&script), err);
  tsp_release(self->memory, script.data);
  return status;
}

static tsp_status reset_session(tsp_workspace *work, tsp_error *err) {
  tsp_session *fresh = NULL;
  TSP_TRY(tsp_session_new(work->trace, &work->session_options, &fresh, err));
  tsp_session_free(work->session);
  work->session = fresh;
  return TSP_OK;
}

static void print_name(void *context, const char *name) {
  (void)context;
  for (tsp_str rest = tsp_str_of(name); rest.size;) {
    tsp_glyph glyph = tsp_take_glyph(&rest);
    (void)fputs(glyph.text, stdout);
  }
  putchar('\n');
}

typedef enum dot_id { TABLES, FORMAT, WIDTH, READ, DUMP, RESET, HELP, QUIT } dot_id;

static const struct dot_command {
  dot_id id;
  const char *name;
  const char *operand; /* Empty if it takes none. */
  const char *help;    /* NULL for a second name. */
} dot_commands[] = {
    {TABLES, ".tables", "", "List the tables and views."},
    {FORMAT, ".format", "NAME", "Print results as table, csv, jsonl or perfetto."},
    {WIDTH, ".width", "N", "Shorten text in tables to N columns (0 for no limit)."},
    {READ, ".read", "FILE", "Run the SQL in FILE."},
    {DUMP, ".dump", "FILE", "Write every table to a SQLite database."},
    {RESET, ".reset", "", "Drop the tables and views that you made."},
    {HELP, ".help", "", "Print this list."},
    {QUIT, ".quit", "", "Leave (also .q and Ctrl-D)."},
    {QUIT, ".q", "", NULL},
    {QUIT, ".exit", "", NULL},
};

static void print_help(void) {
  puts("End a statement with a semicolon. Tab completes table names; Ctrl-C stops a query.");
  for (size_t i = 0; i < TSP_COUNT_OF(dot_commands); i++)
    if (dot_commands[i].help)
      printf("  %-7s %-5s %s\n", dot_commands[i].name, dot_commands[i].operand,
             dot_commands[i].help);
}

static tsp_status obey(prompt *self, dot_id id, const char *operand, tsp_error *err) {
  tsp_workspace *work = self->work;
  switch (id) {
    case TABLES: tsp_session_list_tables(work->session, print_name, NULL); break;
    case FORMAT: return tsp_format_named(operand, &work->print.format, err);
    case WIDTH:
      return tsp_parse_count("the width", operand, MAX_TEXT_WIDTH, &work->print.text_width, err);
    case READ: return read_file(self, operand, err);
    case DUMP: return tsp_export_sqlite_file(work->session, operand, err);
    case RESET: return reset_session(work, err);
    case HELP: print_help(); break;
    case QUIT: self->is_done = true; break;
  }
  return TSP_OK;
}

/* `line` starts with the dot, and is trimmed in place. */
static tsp_status run_dot_command(prompt *self, char *line, tsp_error *err) {
  for (size_t size = strlen(line); strchr(" \t\r\n;", line[size - 1]);) line[--size] = '\0';
  tsp_str name = {line, strcspn(line, spaces)};
  const char *operand = line + name.size + strspn(line + name.size, spaces);
  for (size_t i = 0; i < TSP_COUNT_OF(dot_commands); i++) {
    const struct dot_command *command = &dot_commands[i];
    if (!tsp_str_is(name, command->name)) continue;
    if (!*operand != !*command->operand)
      return tsp_fail(err, TSP_BAD_INPUT, "usage: %s %s", command->name, command->operand);
    return obey(self, command->id, operand, err);
  }
  return tsp_fail(err, TSP_BAD_INPUT, "unknown command %.*s: see .help", TSP_STR_ARGS(name));
}

static void run_entry(prompt *self, tsp_buffer *entry, bool is_dot_command) {
  tsp_error err;
  tsp_status status = is_dot_command ? run_dot_command(self, (char *)entry->data, &err)
                                     : run_sql(self, tsp_buffer_str(entry), &err);
  (void)fflush(stdout);
  if (status == TSP_CANCELLED)
    tsp_say("\n", "Interrupted.");
  else if (status != TSP_OK)
    tsp_say("error: ", err.message);
  entry->size = 0;
}

/* Gathers lines into entries: a dot command, or statements up to a line that ends one. */
static tsp_status read_entries(void *context, tsp_error *err) {
  prompt *self = context;
  tsp_editor *editor = NULL;
  TSP_TRY(tsp_editor_new(self->memory, &self->work->session, &editor, err));
  tsp_buffer entry = {.memory = self->memory};
  while (!self->is_done) {
    /* Comments alone do not begin a statement, but are kept: one of them may still be open. */
    bool is_begun = tsp_script_has_statement(tsp_buffer_str(&entry), 0);
    const char *line = NULL;
    tsp_line_end end = tsp_editor_read(editor, is_begun ? "... " : "> ", &line);
    if (end == TSP_LINE_NONE) {
      if (is_begun) run_entry(self, &entry, false);
      break;
    }
    bool is_dot_command = end == TSP_LINE_ENTERED && !is_begun && line[0] == '.';
    if (is_dot_command || end == TSP_LINE_ABANDONED) entry.size = 0;
    if (end == TSP_LINE_ABANDONED || (entry.size == 0 && !line[strspn(line, spaces)])) continue;
    tsp_buffer_printf(&entry, "%s", line);
    if (is_dot_command || (strchr(line, ';') && tsp_script_is_complete(tsp_buffer_str(&entry)))) {
      tsp_editor_remember(editor, (const char *)entry.data);
      run_entry(self, &entry, is_dot_command);
    }
  }
  return TSP_OK;
}

tsp_status tsp_prompt_run(tsp_workspace *work, tsp_error *err) {
  prompt self = {work, tsp_memory_new(), .on_terminal = tsp_is_terminal(stdin)};
  if (!self.memory) return tsp_fail_no_memory(err);
  if (!work->print.format) work->print.format = &tsp_table_format;
  if (self.on_terminal) {
    work->print.stop = &interrupted;
    (void)signal(SIGINT, on_interrupt);
    tsp_say("", "End statements with a semicolon. Type .help for help and .quit to leave.");
  }
  tsp_status status = tsp_guard(read_entries, &self, err);
  tsp_memory_free(self.memory);
  return status;
}
