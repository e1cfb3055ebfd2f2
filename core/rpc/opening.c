#include "core/rpc/opening.h"

#include "core/rpc/root.h"

enum { PROGRESS_EVERY_MS = 100 };

typedef struct listing_job {
  tsp_service *service;
  tsp_memory *memory;
  const char *folder;
  Tsp__Pb__ListCapturesResult result;
} listing_job;

static tsp_status list(void *context, tsp_error *err) {
  listing_job *job = context;
  if (!job->service->shelf) return tsp_fail(err, TSP_BAD_INPUT, TSP_NO_ROOT_WORDS);
  tsp_listing listing;
  TSP_TRY(tsp_root_list(job->memory, job->service->root, job->folder, &listing, err));
  size_t count = listing.entries.count;
  Tsp__Pb__Capture *captures = tsp_alloc(job->memory, count * sizeof *captures);
  job->result.captures = tsp_alloc(job->memory, count * sizeof(Tsp__Pb__Capture *));
  for (size_t i = 0; i < count; i++) {
    const tsp_listed *entry = &listing.entries.items[i];
    Tsp__Pb__Capture *capture = job->result.captures[i] = &captures[i];
    tsp__pb__capture__init(capture);
    capture->name = (char *)entry->name;
    capture->has_is_folder = capture->is_folder = entry->facts.kind == TSP_PATH_FOLDER;
    capture->has_size = !capture->is_folder;
    capture->size = entry->facts.size;
    capture->has_modified = capture->has_state = true;
    capture->modified = entry->facts.modified;
    capture->state = tsp_shelf_state(job->service->shelf, entry->name);
  }
  job->result.n_captures = count;
  job->result.has_is_truncated = job->result.is_truncated = listing.is_truncated;
  return TSP_OK;
}

tsp_status tsp_answer_list(tsp_client *client, const Tsp__Pb__ListCapturesArgs *args,
                           tsp_error *err) {
  listing_job job = {client->service, tsp_memory_new(), args && args->folder ? args->folder : "",
                     TSP__PB__LIST_CAPTURES_RESULT__INIT};
  if (!job.memory) return tsp_fail_no_memory(err);
  tsp_error failure;
  if (tsp_guard(list, &job, &failure) != TSP_OK) job.result.error = failure.message;
  tsp_status status = tsp_client_reply(client, &job.result.base, err);
  tsp_memory_free(job.memory);
  return status;
}

static tsp_status send_progress(tsp_client *client, bool is_last, tsp_error *err) {
  tsp_error words;
  Tsp__Pb__LoadProgress progress = tsp_engine_progress(tsp_client_engine(client), &words);
  progress.has_is_last = progress.is_last = is_last;
  return tsp_client_reply(client, &progress.base, err);
}

tsp_status tsp_answer_progress(tsp_client *client, tsp_error *err) {
  return send_progress(client, true, err);
}

static tsp_status choose(tsp_client *client, const char *name, tsp_error *err) {
  /* Over HTTP, the next request may come on any connection. */
  if (client->session_name)
    return tsp_fail(err, TSP_BAD_INPUT,
                    "over HTTP the URL names the capture: send an open with no name to "
                    "/t/NAME/rpc");
  tsp_capture *capture = NULL;
  TSP_TRY(tsp_service_hold_capture(client->service, name, &capture, err));
  tsp_client_move_to(client, capture);
  return TSP_OK;
}

static tsp_status open_and_report(tsp_client *client, const char *name, tsp_error *err) {
  if (name && *name) TSP_TRY(choose(client, name, err));
  TSP_TRY(tsp_client_use_capture(client, true, err));
  client->watch.is_on = true;
  for (uint64_t sent_ms = 0; !tsp_engine_await_ready(tsp_client_engine(client));) {
    TSP_TRY(tsp_client_check(client, err));
    if (sent_ms && tsp_now_ms() - sent_ms < PROGRESS_EVERY_MS) continue;
    TSP_TRY(send_progress(client, false, err));
    sent_ms = tsp_now_ms();
  }
  return TSP_OK;
}

tsp_status tsp_answer_open(tsp_client *client, const Tsp__Pb__OpenArgs *args, tsp_error *err) {
  tsp_error failure;
  Tsp__Pb__LoadProgress outcome = TSP__PB__LOAD_PROGRESS__INIT;
  if (open_and_report(client, args ? args->name : NULL, &failure) == TSP_OK)
    outcome = tsp_engine_progress(tsp_client_engine(client), &failure);
  else
    outcome.error = failure.message;
  tsp_client_let_go(client);
  outcome.has_is_last = outcome.is_last = true;
  return tsp_client_reply(client, &outcome.base, err);
}
