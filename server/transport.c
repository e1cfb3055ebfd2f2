#include "server/transport.h"

#include "core/base/descriptor.h"

tsp_status tsp_transport_new_engine(const tsp_serve_options *options, tsp_engine **out,
                                    tsp_error *err) {
  tsp_descriptor_survive_hang_ups();
  tsp_engine_options engine_options = {
      .traces = options->traces,
      .load = options->load,
      .session = options->session,
      .on_loaded = options->on_loaded,
      .loaded_context = options->loaded_context,
  };
  return tsp_engine_new(&engine_options, out, err);
}
