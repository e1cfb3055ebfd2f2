#include "server/cli/prompt/editor.h"

#ifndef TSP_WITHOUT_libedit
#include <histedit.h>
#include <locale.h>
#include <uv.h>

#include "core/base/buffer.h"
#include "core/base/system.h"
#include "server/cli/prompt/completion.h"
#include "server/cli/terminal.h"

enum { HISTORY_ENTRIES = 1000, MAX_PATH_SIZE = 4096 };

struct tsp_editor {
  tsp_memory *memory;
  tsp_session *const *session;
  const char *prompt;
  bool is_abandoned;

  /* On a terminal. */
  EditLine *edit_line;
  History *history;
  const char *history_path; /* NULL if there is no home folder. */

  tsp_buffer line; /* Otherwise. */
};

static tsp_editor *editor_of(EditLine *edit_line) {
  tsp_editor *editor = NULL;
  el_get(edit_line, EL_CLIENTDATA, &editor);
  return editor;
}

static const char *current_prompt(EditLine *edit_line) {
  return editor_of(edit_line)->prompt;
}

static unsigned char on_tab(EditLine *edit_line, wint_t key) {
  (void)key;
  const LineInfo *line = el_line(edit_line);
  tsp_str typed = {line->buffer, (size_t)(line->cursor - line->buffer)};
  tsp_completion found = tsp_complete(*editor_of(edit_line)->session, typed);
  if (found.word.size == 0) return el_insertstr(edit_line, "  ") == 0 ? CC_REFRESH : CC_ERROR;
  if (found.count == 0) return CC_REFRESH_BEEP;
  if (found.count > 1 && strlen(found.common) == found.word.size) {
    tsp_print_completions(*editor_of(edit_line)->session, found.word);
    return CC_REDISPLAY;
  }
  el_deletestr(edit_line, (int)found.word.size);
  return el_insertstr(edit_line, found.common) == 0 ? CC_REFRESH : CC_ERROR;
}

static unsigned char on_control_c(EditLine *edit_line, wint_t key) {
  (void)key;
  editor_of(edit_line)->is_abandoned = true;
  return CC_EOF;
}

static void free_editor(void *object) {
  tsp_editor *editor = object;
  if (editor->edit_line) el_end(editor->edit_line);
  if (editor->history) history_end(editor->history);
}

static void load_history(tsp_editor *editor) {
  HistEvent event;
  history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
  history(editor->history, &event, H_SETUNIQUE, 1);
  char home[MAX_PATH_SIZE];
  if (uv_os_homedir(home, &(size_t){sizeof home}) != 0) return;
  tsp_buffer path = {.memory = editor->memory};
  tsp_buffer_printf(&path, "%s/.tracespool_history", home);
  editor->history_path = (const char *)path.data;
  history(editor->history, &event, H_LOAD, editor->history_path);
}

static void configure(tsp_editor *editor) {
  EditLine *edit_line = editor->edit_line;
  el_set(edit_line, EL_CLIENTDATA, editor);
  el_set(edit_line, EL_PROMPT, current_prompt);
  el_set(edit_line, EL_EDITOR, "emacs");
  el_set(edit_line, EL_SIGNAL, 1);
  el_set(edit_line, EL_HIST, history, editor->history);
  /* The wide form, because el_set() leaks its copies of the names. */
  el_wset(edit_line, EL_ADDFN, L"complete", L"Complete a table name", on_tab);
  el_wset(edit_line, EL_ADDFN, L"abandon", L"Abandon the statement", on_control_c);
  el_set(edit_line, EL_SETTY, "-d", "-intr", NULL); /* Ctrl-C is a key while editing. */
  static const char *const keys[][2] = {{"^I", "complete"},
                                        {"^C", "abandon"},
                                        {"^R", "em-inc-search-prev"},
                                        {"^W", "ed-delete-prev-word"},
                                        {"\\e[3~", "ed-delete-next-char"}};
  for (size_t i = 0; i < TSP_COUNT_OF(keys); i++)
    el_set(edit_line, EL_BIND, keys[i][0], keys[i][1], NULL);
  el_source(edit_line, NULL); /* The user's ~/.editrc. */
}

tsp_status tsp_editor_new(tsp_memory *memory, tsp_session *const *session, tsp_editor **out,
                          tsp_error *err) {
  tsp_editor *editor = *out = TSP_NEW(memory, tsp_editor);
  *editor = (tsp_editor){.memory = memory, .session = session, .line.memory = memory};
  tsp_memory_defer(memory, free_editor, editor);
  if (!tsp_is_terminal(stdin)) return TSP_OK;

  (void)setlocale(LC_CTYPE, "C.UTF-8"); /* SQL is UTF-8, whatever the user's locale. */
  /* The prompt goes to standard error, so that results can be redirected. */
  editor->edit_line = el_init("trace_processor", stdin, stderr, stderr);
  editor->history = history_init();
  if (!editor->edit_line || !editor->history) return tsp_fail_no_memory(err);
  load_history(editor);
  configure(editor);
  return TSP_OK;
}

tsp_line_end tsp_editor_read(tsp_editor *editor, const char *prompt, const char **line) {
  if (!editor->edit_line)
    return (*line = tsp_read_input_line(&editor->line)) ? TSP_LINE_ENTERED : TSP_LINE_NONE;
  editor->prompt = prompt;
  editor->is_abandoned = false;
  *line = el_gets(editor->edit_line, &(int){0});
  if (*line && !editor->is_abandoned) return TSP_LINE_ENTERED;
  (void)fputs(editor->is_abandoned ? "^C\n" : "\n", stderr);
  return editor->is_abandoned ? TSP_LINE_ABANDONED : TSP_LINE_NONE;
}

void tsp_editor_remember(tsp_editor *editor, const char *entry) {
  if (!editor->history) return;
  HistEvent event;
  history(editor->history, &event, H_ENTER, entry);
  if (editor->history_path) history(editor->history, &event, H_SAVE, editor->history_path);
}
#endif
