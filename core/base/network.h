/* network.h: the socket calls that differ between systems. On Windows a socket is no descriptor,
 * though it too fits in an int. Reads and writes block, whatever mode the socket is in. */
#pragma once

#include "core/base/str.h"

struct sockaddr;

/* Returns a socket that does not block, or one of libuv's codes. A port of 0 in `address` becomes
 * the one that was free. */
int tsp_socket_listen(struct sockaddr *address, size_t size);

void tsp_socket_close(int socket);

/* Ends both directions, which also wakes a thread that waits on the socket. */
void tsp_socket_shut_down(int socket);

/* These three are like those of descriptor.h. */
bool tsp_socket_wait(int socket, int timeout_ms);
size_t tsp_socket_read(int socket, void *into, size_t capacity);
bool tsp_socket_write(int socket, tsp_str bytes);

/* Whether the other end has closed or has only stopped sending, which look alike. Does not wait. */
bool tsp_socket_input_ended(int socket);

/* Raises the limit on open files, if the process must and may, to make room for `count` sockets. */
void tsp_socket_allow(size_t count);
