/* libmicrohttpd's settings for Windows are written for Microsoft's compiler. */
#include <_mingw.h>
#include <stdbool.h>
#undef __forceinline
#define __forceinline inline
