/* without_libedit.c: editor.h with only the editing that the terminal itself does. */
#include "server/cli/prompt/editor.h"

#ifdef TSP_WITHOUT_libedit
#include "core/base/system.h"
#include "server/cli/terminal.h"

struct tsp_editor {
  tsp_buffer line;
};

tsp_status tsp_editor_new(tsp_memory *memory, tsp_session *const *session, tsp_editor **out,
                          tsp_error *err) {
  (void)session, (void)err;
  *out = TSP_NEW(memory, tsp_editor);
  (*out)->line.memory = memory;
  if (tsp_is_terminal(stdin)) tsp_say("", "This build has no completion, and saves no history.");
  return TSP_OK;
}

tsp_line_end tsp_editor_read(tsp_editor *editor, const char *prompt, const char **line) {
  bool on_terminal = tsp_is_terminal(stdin);
  if (on_terminal) (void)fputs(prompt, stderr);
  *line = tsp_read_input_line(&editor->line);
  if (!*line) return TSP_LINE_NONE;
  if (**line || !on_terminal) return TSP_LINE_ENTERED;
  (void)fputs("^C\n", stderr);
  return TSP_LINE_ABANDONED;
}

void tsp_editor_remember(tsp_editor *editor, const char *entry) {
  (void)editor, (void)entry;
}
#endif
