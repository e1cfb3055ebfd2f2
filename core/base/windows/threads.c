/* threads.c: the linker sends every start of a thread here. A new thread would otherwise have the
 * stack size of whichever program loaded the DLL, and would round each long double to 53 bits. */
#include <stdlib.h>

#ifdef _WIN32
#include <winsock2.h>

#include <float.h>
#include <stdbool.h>
#include <uv.h>

enum { STACK_BYTES = 8 << 20 };

extern IMAGE_DOS_HEADER __ImageBase; /* The start of this program or DLL. */
__typeof__(uv_thread_create) __wrap_uv_thread_create;
__typeof__(uv_thread_create_ex) __wrap_uv_thread_create_ex, __real_uv_thread_create_ex;

typedef struct start {
  uv_thread_cb run;
  void *context;
} start;

static void run_thread(void *context) {
  start self = *(start *)context;
  free(context);
  _fpreset();
  self.run(self.context);
}

int __wrap_uv_thread_create_ex(uv_thread_t *thread, const uv_thread_options_t *options,
                               uv_thread_cb run, void *context) {
  start *self = malloc(sizeof *self);
  if (!self) return UV_ENOMEM;
  *self = (start){run, context};
  int result = __real_uv_thread_create_ex(thread, options, run_thread, self);
  if (result != 0) free(self);
  return result;
}

/* A stated size is charged at once, so the program's own default, which is as large, is better. */
int __wrap_uv_thread_create(uv_thread_t *thread, uv_thread_cb run, void *context) {
  bool is_program = (void *)GetModuleHandleW(NULL) == &__ImageBase;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, is_program ? 0 : STACK_BYTES};
  return __wrap_uv_thread_create_ex(thread, &options, run, context);
}
#endif
