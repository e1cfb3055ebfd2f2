#include "core/base/system.h"

#ifdef _WIN32
#include <winsock2.h>

#include <ctype.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/files.h"

enum { CONSOLE_LINE_UNITS = 16 << 10, BYTES_PER_UNIT = 3, CONTROL_Z = 0x1a, BOOT_PRECISION_S = 16 };

const bool tsp_is_linux = false;
const char tsp_path_list_separator[] = ";";

bool tsp_is_separator(char character) {
  return character == '/' || character == '\\';
}

bool tsp_path_is_absolute(const char *path) {
  bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':';
  return has_drive ? tsp_is_separator(path[2])
                   : tsp_is_separator(path[0]) && tsp_is_separator(path[1]);
}

/* As SECRET~1 stands for .secret, and a:b for a stream of the file a. */
bool tsp_path_may_be_alias(const char *path) {
  for (const char *at = path; *at; at++)
    if (*at == ':' || (*at == '~' && isdigit((unsigned char)at[1]))) return true;
  return false;
}

/* In any folder, and with any extension, these name devices. */
static bool is_device(const char *name) {
  static const char *const devices[] = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"};
  size_t size = strcspn(name, ". ");
  for (size_t i = 0; i < TSP_COUNT_OF(devices); i++)
    if (size == strlen(devices[i]) && _strnicmp(name, devices[i], size) == 0) return true;
  return (_strnicmp(name, "COM", 3) == 0 || _strnicmp(name, "LPT", 3) == 0) &&
         ((size == 4 && isdigit((unsigned char)name[3])) || (size == 5 && name[3] == '\xc2'));
}

void tsp_name_make_plain(char *name) {
  if (is_device(name)) *name = '_';
  for (char *at = name; *at; at++)
    if ((unsigned char)*at < ' ' || strchr("<>:\"|?*", *at) || (!at[1] && strchr(". ", *at)))
      *at = '_';
}

static char scratch_folder[TSP_PATH_BYTES];

static void find_scratch_folder(void) {
  if (uv_os_getenv("TMPDIR", scratch_folder, &(size_t){TSP_PATH_BYTES}) != 0 || !*scratch_folder)
    (void)uv_os_tmpdir(scratch_folder, &(size_t){TSP_PATH_BYTES});
}

const char *tsp_scratch_folder(void) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, find_scratch_folder);
  return scratch_folder;
}

void tsp_survive_size_limits(void) {}

void tsp_call_in_children(void (*call)(void)) {
  (void)call;
}

uint64_t tsp_user_id(void) {
  return 0;
}

/* The time of the boot. It also changes when the clock is set. */
uint64_t tsp_boot_id(void) {
  return ((uint64_t)time(NULL) - GetTickCount64() / 1000) / BOOT_PRECISION_S;
}

/* The libraries are linked in, so there is one file: the program, or the DLL. */
void tsp_visit_program_files(void (*visit)(const char *path)) {
  HMODULE module = NULL;
  wchar_t wide[TSP_PATH_BYTES];
  char path[TSP_PATH_BYTES];
  DWORD how = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  if (GetModuleHandleExW(how, (void *)scratch_folder, &module) &&
      GetModuleFileNameW(module, wide, TSP_COUNT_OF(wide)) &&
      WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, NULL, NULL))
    visit(path);
}

int _dowildcard = 0; /* The C library would take the * of a query for a list of files. */
static UINT first_code_page;

/* The console outlives the program. */
static void restore_console(void) {
  (void)fflush(NULL);
  SetConsoleOutputCP(first_code_page);
}

void tsp_prepare_standard_streams(void) {
  _fmode = _O_BINARY;
  (void)setvbuf(stderr, NULL, _IONBF, 0); /* Into a pipe, it would wait for a buffer to fill. */
  for (int descriptor = 0; descriptor <= 2; descriptor++) {
    (void)_setmode(descriptor, _O_BINARY);
    HANDLE console = uv_get_osfhandle(descriptor);
    DWORD mode = 0;
    if (descriptor == 0 || !GetConsoleMode(console, &mode)) continue;
    SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if (first_code_page) continue;
    first_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    (void)atexit(restore_console);
  }
}

/* The console edits the line. Ctrl-C leaves it empty, and Ctrl-Z ends the input. */
static const char *read_console_line(HANDLE console, tsp_buffer *room) {
  wchar_t units[CONSOLE_LINE_UNITS] = {0};
  DWORD count = 0;
  if (!ReadConsoleW(console, units, TSP_COUNT_OF(units) - 1, &count, NULL) || *units == CONTROL_Z)
    return NULL;
  units[count] = 0;
  int size = (int)count * BYTES_PER_UNIT + 1;
  char *line = (char *)tsp_buffer_reserve(room, (size_t)size);
  return WideCharToMultiByte(CP_UTF8, 0, units, -1, line, size, NULL, NULL) ? line : NULL;
}

const char *tsp_read_input_line(tsp_buffer *room) {
  HANDLE input = uv_get_osfhandle(0);
  if (GetConsoleMode(input, &(DWORD){0})) return read_console_line(input, room);
  room->size = 0;
  for (int byte = 0; byte != '\n' && (byte = getchar()) != EOF;)
    tsp_buffer_byte(room, (uint8_t)byte);
  tsp_buffer_byte(room, 0);
  return room->size > 1 ? (const char *)room->data : NULL;
}
#endif
