#include "core/rpc/lookout.h"

#include "core/base/macros.h"
#include "core/base/varint.h"
#include "protos/rpc.pb-c.h"

static void inspect(const tsp_lookout *lookout, const uint8_t *message, size_t size,
                    tsp_cancels *found) {
  Tsp__Pb__Rpc *request = tsp__pb__rpc__unpack(NULL, size, message);
  if (request && request->request == TSP__PB__METHOD__CANCEL)
    tsp_cancels_add(found, lookout->frame_count,
                    request->cancel_args ? request->cancel_args->id : 0);
  tsp__pb__rpc__free_unpacked(request, NULL);
}

/* Deals with the frame as far as it has come, and returns how many more bytes that needs. */
static size_t advance(tsp_lookout *lookout, tsp_cancels *found) {
  if (lookout->size < 2) return 2 - lookout->size;
  const uint8_t *end = lookout->frame + lookout->size;
  uint64_t size = 0;
  const uint8_t *body = tsp_varint_read(lookout->frame + 1, end, &size);
  if (!body && lookout->size <= TSP_VARINT_MAX) return 1;
  bool is_small = body && size <= sizeof lookout->frame - (size_t)(body - lookout->frame);
  if (is_small && body + size > end) return (size_t)(body + size - end);
  lookout->frame_count++;
  if (is_small)
    inspect(lookout, body, size, found);
  else
    lookout->to_skip = body ? size : UINT64_MAX;
  lookout->size = 0;
  return 0;
}

void tsp_lookout_scan(tsp_lookout *lookout, tsp_str bytes, tsp_cancels *found) {
  for (;;) {
    size_t skipped = TSP_MIN(lookout->to_skip, bytes.size);
    lookout->to_skip -= skipped;
    bytes = tsp_str_skip(bytes, skipped);
    size_t wanted = advance(lookout, found);
    if (!bytes.size) return;
    size_t taken = TSP_MIN(wanted, bytes.size);
    memcpy(lookout->frame + lookout->size, bytes.data, taken);
    lookout->size += taken;
    bytes = tsp_str_skip(bytes, taken);
  }
}
