/* reader.h: decodes one folder of streams with libbabeltrace2, and writes records to a pipe.
 *
 * The pipe carries batches: a 32-bit size, then whole records. A record is varints:
 *
 *   CLOCK      offset                nanoseconds from 1970 to the zero of the times that follow
 *   CLASS      text                  the name of the next class of events, counting from 0
 *   KEY        parent, 0, text       the next key of args, counting from 1; 0 is the root
 *   KEY        parent, index + 1     the same, for an element of an array
 *   EVENT      class, cpu, time since the event before; then key * 8 + type, value; ...; 0
 *   LOSS       kind, cpu, count
 *   STREAM_END
 *   FAILURE    text
 *   DONE
 *
 * Text is a size and its bytes. Times and the values of integers are zigzag. A cpu is one more than
 * its number, or 0. */
#pragma once

#include <stdbool.h>

#include "core/base/status.h"

typedef enum tsp_ctf_record {
  TSP_CTF_CLOCK,
  TSP_CTF_CLASS,
  TSP_CTF_KEY,
  TSP_CTF_EVENT,
  TSP_CTF_LOSS,
  TSP_CTF_STREAM_END,
  TSP_CTF_FAILURE,
  TSP_CTF_DONE,
} tsp_ctf_record;

typedef enum tsp_ctf_loss {
  TSP_CTF_LOST_EVENTS,
  TSP_CTF_LOST_PACKETS,
  TSP_CTF_LOST_UNCOUNTED,
  TSP_CTF_LOST_TIME,
  TSP_CTF_LOST_ELEMENTS,
  TSP_CTF_LOSSES,
} tsp_ctf_loss;

enum { TSP_CTF_TYPE_BITS = 3 };

/* Loads the library's ctf plugin, once. Fails in a build that lacks the library. Any thread. */
tsp_status tsp_ctf_reader_prepare(tsp_error *err);

/* For a child process (see child.h), since it may abort, and frees nothing. With `only_start`, it
 * gives just the first events of each stream. */
void tsp_ctf_read(const char *folder, bool only_start, int pipe);
