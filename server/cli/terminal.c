#include "server/cli/terminal.h"

#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>
#include <uv.h>

bool tsp_is_terminal(FILE *stream) {
  return uv_guess_handle(fileno(stream)) == UV_TTY;
}

tsp_glyph tsp_take_glyph(tsp_str *text) {
  tsp_glyph glyph = {0};
  const uint8_t *bytes = (const uint8_t *)text->data;
  ucs4_t code = 0;
  int size = u8_mbtoucr(&code, bytes, text->size);
  *text = tsp_str_skip(*text, size < 0 ? 1 : (size_t)size);

  int width = 0;
  if (code == '\n' || code == '\t') {
    width = snprintf(glyph.text, sizeof glyph.text, "\\%c", code == '\n' ? 'n' : 't');
  } else if (size < 0 || code < ' ' || code == 0x7f) {
    width = snprintf(glyph.text, sizeof glyph.text, "\\x%02x", bytes[0]);
  } else if ((width = uc_width(code, "UTF-8")) < 0 || uc_is_property_bidi_control(code)) {
    width = snprintf(glyph.text, sizeof glyph.text, "\\u%04x", (unsigned)code);
  } else {
    memcpy(glyph.text, bytes, (size_t)size);
  }
  glyph.width = (size_t)width;
  return glyph;
}

/* Pieces are gathered because standard error has no buffer of its own. */
void tsp_say(const char *prefix, const char *lines) {
  char out[1024];
  size_t size = (size_t)snprintf(out, sizeof out, "%s", prefix);
  for (tsp_str rest = tsp_str_of(lines); rest.size;) {
    char first = rest.data[0];
    tsp_glyph glyph = tsp_take_glyph(&rest);
    if (first == '\n' || first == '\t') glyph = (tsp_glyph){.text = {first}};
    size += (size_t)snprintf(out + size, sizeof out - size, "%s", glyph.text);
    if (rest.size == 0 && first != '\n') out[size++] = '\n';
    if (rest.size == 0 || sizeof out - size <= sizeof glyph.text) {
      (void)fwrite(out, 1, size, stderr);
      size = 0;
    }
  }
}
