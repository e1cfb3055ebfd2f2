/* Windows cannot wait on the pipes that a parent hands down, so a thread reads ahead of the one
 * descriptor that the program waits on. */
#include "core/base/descriptor.h"

#ifdef _WIN32
#include <winsock2.h>

#include <errno.h>
#include <stdatomic.h>
#include <uv.h>
#include <winternl.h>

#include "core/base/macros.h"

enum { AHEAD_BYTES = 256 << 10, MOST_WRITTEN = 16 << 20, PIPE_CLOSING = 4, STANDARD_STREAMS = 3 };

static struct {
  HANDLE input;
  HANDLE is_full, is_empty; /* Events. Whichever is set says whose turn it is with the rest. */
  tsp_str unread;           /* Empty in its full turn once the input has ended. */
  char bytes[AHEAD_BYTES];
} ahead;

/* Any call on a handle waits behind a write to it that has blocked. */
static SRWLOCK writing[STANDARD_STREAMS];
static atomic_bool was_refused[STANDARD_STREAMS];

static size_t read_handle(HANDLE handle, void *into, size_t capacity) {
  DWORD size = 0;
  while (ReadFile(handle, into, (DWORD)TSP_MIN(capacity, MOST_WRITTEN), &size, NULL))
    if (size || GetFileType(handle) != FILE_TYPE_PIPE || !PeekNamedPipe(handle, 0, 0, 0, 0, 0))
      return size; /* Otherwise the other end has written no bytes. */
  return 0;
}

static DWORD WINAPI read_ahead(void *unused) {
  (void)unused;
  for (;;) {
    size_t size = read_handle(ahead.input, ahead.bytes, sizeof ahead.bytes);
    ahead.unread = (tsp_str){ahead.bytes, size};
    SetEvent(ahead.is_full);
    if (size == 0) return 0;
    WaitForSingleObject(ahead.is_empty, INFINITE);
  }
}

bool tsp_descriptor_wait(int descriptor, int timeout_ms) {
  if (!ahead.input) {
    ahead.is_full = CreateEventW(NULL, TRUE, FALSE, NULL);
    ahead.is_empty = CreateEventW(NULL, FALSE, FALSE, NULL);
    ahead.input = uv_get_osfhandle(descriptor);
    if (!CloseHandle(CreateThread(NULL, 0, read_ahead, NULL, 0, NULL))) SetEvent(ahead.is_full);
  }
  return WaitForSingleObject(ahead.is_full, (DWORD)timeout_ms) != WAIT_TIMEOUT;
}

size_t tsp_descriptor_read(int descriptor, void *into, size_t capacity) {
  HANDLE handle = uv_get_osfhandle(descriptor);
  if (handle != ahead.input) return read_handle(handle, into, capacity);
  WaitForSingleObject(ahead.is_full, INFINITE);
  size_t size = TSP_MIN(capacity, ahead.unread.size);
  if (size == 0) return 0;
  memcpy(into, ahead.unread.data, size);
  ahead.unread = tsp_str_skip(ahead.unread, size);
  if (ahead.unread.size == 0) {
    ResetEvent(ahead.is_full);
    SetEvent(ahead.is_empty);
  }
  return size;
}

/* Returns 0 or the system's code. */
static DWORD write_all(int descriptor, tsp_str bytes) {
  HANDLE handle = uv_get_osfhandle(descriptor);
  for (DWORD size = 0; bytes.size; bytes = tsp_str_skip(bytes, size)) {
    if (WriteFile(handle, bytes.data, (DWORD)TSP_MIN(bytes.size, MOST_WRITTEN), &size, NULL))
      continue;
    DWORD cause = GetLastError();
    errno = cause == ERROR_DISK_FULL ? ENOSPC : EIO;
    return cause;
  }
  return 0;
}

bool tsp_descriptor_write(int descriptor, tsp_str bytes) {
  if (descriptor >= STANDARD_STREAMS) return write_all(descriptor, bytes) == 0;
  AcquireSRWLockExclusive(&writing[descriptor]);
  DWORD cause = write_all(descriptor, bytes);
  if (cause == ERROR_NO_DATA || cause == ERROR_BROKEN_PIPE || cause == ERROR_PIPE_NOT_CONNECTED)
    was_refused[descriptor] = true;
  ReleaseSRWLockExclusive(&writing[descriptor]);
  return cause == 0;
}

bool tsp_descriptor_hung_up(int descriptor) {
  if (descriptor >= STANDARD_STREAMS) return false;
  /* A write that is under way will find out. */
  if (!TryAcquireSRWLockExclusive(&writing[descriptor])) return was_refused[descriptor];
  IO_STATUS_BLOCK result;
  FILE_PIPE_LOCAL_INFORMATION pipe;
  bool is_closed = was_refused[descriptor] ||
                   (NtQueryInformationFile(uv_get_osfhandle(descriptor), &result, &pipe,
                                           sizeof pipe, FilePipeLocalInformation) == 0 &&
                    pipe.NamedPipeState == PIPE_CLOSING);
  ReleaseSRWLockExclusive(&writing[descriptor]);
  return is_closed;
}

/* Only whoever makes a pipe can choose its size. */
void tsp_descriptor_widen_pipe(int descriptor, int size) {
  (void)descriptor, (void)size;
}

void tsp_descriptor_survive_hang_ups(void) {}
#endif
