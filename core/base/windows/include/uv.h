/* uv.h: stands before libuv's header, which brings in windows.h, and keeps the plain words that
 * Windows defines free for the project's constants. A file that needs them includes winsock2.h
 * first. */
#pragma once

#ifdef _WINDOWS_
#include_next <uv.h>
#else
#define NOMINMAX
#define CONTEXT windows_CONTEXT
#define FLOAT windows_FLOAT
#define GROUP windows_GROUP
#define INT windows_INT
#define SIZE windows_SIZE
#define UINT windows_UINT
#define WORD windows_WORD
#include_next <uv.h>
#undef CONTEXT
#undef FLOAT
#undef GROUP
#undef INT
#undef SIZE
#undef UINT
#undef WORD

#undef DELETE
#undef FAILED
#undef FAR
#undef IN
#undef NEAR
#undef OPTIONAL
#undef OUT
#undef STRICT
#undef TEXT
#endif
