/* proto.h: the importer of Perfetto's protobuf traces.
 *
 *   cut      frames.h     between packets
 *   decode   envelopes.h  inflates, and reads what all packets have in common
 *   commit   proto.c      follows each sequence's state and clock, then calls the packet's module
 *
 * Each kind of packet belongs to a module (module.h), and modules.c lists them. */
#pragma once

#include "core/import/format.h"

extern const tsp_format tsp_proto_format;
