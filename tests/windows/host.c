/* host.c: a Windows program that passes its standard input and output on.
 *
 *   host library TRACE     to tracespool.dll
 *   host parent COMMAND    to a child, through pipes of Windows's own, which Wine's are not. When
 *                          the input ends it closes only the pipe that the child writes to, and
 *                          exits as the child does. */
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>

#include "library/tracespool.h"

static tracespool *handle;
static HANDLE to_child;

static DWORD WINAPI pass_requests(void *unused) {
  (void)unused;
  char bytes[4096];
  DWORD size = 0;
  while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, NULL) && size) {
    if (handle)
      tracespool_send(handle, bytes, size);
    else
      WriteFile(to_child, bytes, size, &size, NULL);
  }
  return 0;
}

static void pass_reply(const void *bytes, size_t size) {
  if (size) WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, (DWORD)size, &(DWORD){0}, NULL);
}

static int use_library(const wchar_t *trace) {
  char path[4096];
  WideCharToMultiByte(CP_UTF8, 0, trace, -1, path, sizeof path, NULL, NULL);
  handle = tracespool_create((const char *[]){path}, 1);
  HANDLE sender = CreateThread(NULL, 0, pass_requests, NULL, 0, NULL);
  while (WaitForSingleObject(sender, 0) == WAIT_TIMEOUT) {
    const void *bytes = NULL;
    size_t size = 0;
    if (tracespool_receive(handle, 5, &bytes, &size) == TRACESPOOL_OK) pass_reply(bytes, size);
  }
  tracespool_destroy(handle);
  return 0;
}

static int be_parent(wchar_t *command) {
  STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
  HANDLE from_child = NULL;
  CreatePipe(&start.hStdInput, &to_child, NULL, 0);
  CreatePipe(&from_child, &start.hStdOutput, NULL, 0);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  SetHandleInformation(start.hStdInput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SetHandleInformation(start.hStdOutput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  PROCESS_INFORMATION child;
  if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 1;
  HANDLE sender = CreateThread(NULL, 0, pass_requests, NULL, 0, NULL);
  static char bytes[64 << 10];
  for (DWORD size = 0; WaitForSingleObject(sender, size ? 0 : 5) == WAIT_TIMEOUT;) {
    PeekNamedPipe(from_child, NULL, 0, NULL, &size, NULL);
    if (size && ReadFile(from_child, bytes, sizeof bytes, &size, NULL)) pass_reply(bytes, size);
  }
  CloseHandle(from_child);
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = 1;
  GetExitCodeProcess(child.hProcess, &status);
  return (int)status;
}

int wmain(int argc, wchar_t **argv) {
  if (argc != 3) return 1;
  return wcscmp(argv[1], L"library") == 0 ? use_library(argv[2]) : be_parent(argv[2]);
}
#endif
