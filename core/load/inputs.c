#include "core/load/inputs.h"

#include "core/base/files.h"
#include "core/import/registry.h"
#include "core/input/archive.h"
#include "core/input/file.h"
#include "core/input/folder.h"
#include "core/input/witness.h"

enum { MOST_ARCHIVE_DEPTH = 4, MOST_FOLDER_DEPTH = 40, MOST_FILES = TSP_MOST_ARCHIVE_MEMBERS };

typedef struct place {
  const char *name, *path;
  unsigned archive_depth, folder_depth;
} place;

static tsp_status visit(tsp_inputs *inputs, place at, tsp_path_facts facts, tsp_error *err);

static void skip(tsp_inputs *inputs, const char *name, const char *problem) {
  tsp_memory *memory = inputs->workspace->memory;
  tsp_input input = {name, .problem = tsp_path_join(memory, "", problem)};
  *TSP_PUSH(memory, &inputs->skipped) = input;
}

static tsp_status add_capture(tsp_inputs *inputs, tsp_input input, tsp_error *err) {
  if (inputs->captures.count == TSP_MOST_CAPTURES)
    return tsp_fail(err, TSP_OVER_LIMIT, "there are more than the limit of %d captures",
                    TSP_MOST_CAPTURES);
  *TSP_PUSH(inputs->workspace->memory, &inputs->captures) = input;
  return TSP_OK;
}

static tsp_status visit_member(tsp_inputs *inputs, place at, tsp_error *err) {
  if (++inputs->file_count > MOST_FILES)
    return tsp_fail(err, TSP_OVER_LIMIT, "there are more than the limit of %d files", MOST_FILES);
  tsp_path_facts facts;
  TSP_TRY(tsp_path_examine(at.path, &facts, err));
  const char *root = inputs->workspace->options->root;
  if (facts.is_link && root && !tsp_path_is_within(at.path, root))
    return tsp_fail(err, TSP_BAD_INPUT, "it is a link that leads out of the root");
  if (facts.kind == TSP_PATH_OTHER || (facts.is_link && facts.kind == TSP_PATH_FOLDER))
    return tsp_fail(err, TSP_BAD_INPUT, "it is a device, a pipe or a link to a folder");
  return visit(inputs, at, facts, err);
}

static tsp_status visit_folder(tsp_inputs *inputs, place at, tsp_error *err) {
  for (const tsp_format *const *format = tsp_formats; *format; format++)
    if ((*format)->detect_folder && (*format)->detect_folder(at.path))
      return add_capture(inputs, (tsp_input){at.name, at.path, *format, .is_folder = true}, err);
  if (at.folder_depth == MOST_FOLDER_DEPTH)
    return tsp_fail(err, TSP_BAD_INPUT, "it is more than %d folders deep", MOST_FOLDER_DEPTH);
  tsp_memory *memory = inputs->workspace->memory;
  tsp_names names;
  TSP_TRY(tsp_folder_list(memory, at.path, &names, err));
  for (size_t i = 0; i < names.count; i++) {
    if (strstr(names.items[i], TSP_CACHE_SUFFIX)) continue;
    place member = {tsp_path_join(memory, at.name, names.items[i]),
                    tsp_path_join(memory, at.path, names.items[i]), at.archive_depth,
                    at.folder_depth + 1};
    tsp_status status = visit_member(inputs, member, err);
    if (!tsp_is_input_fault(status)) TSP_TRY(status);
    if (status != TSP_OK) skip(inputs, member.name, err->message);
  }
  return TSP_OK;
}

typedef struct unpacking {
  tsp_unpacking base;
  tsp_inputs *inputs;
  const char *name;
} unpacking;

static tsp_status admit(tsp_unpacking *base, uint64_t size, bool is_forecast, tsp_error *err) {
  tsp_inputs *inputs = TSP_CONTAINER_OF(base, unpacking, base)->inputs;
  TSP_TRY(tsp_workspace_allows(inputs->workspace, size, err));
  if (!is_forecast) inputs->workspace->expanded_bytes += size;
  return inputs->progress->note(inputs->progress, 0, err);
}

static void report(tsp_unpacking *base, const char *member, const char *problem) {
  const unpacking *self = TSP_CONTAINER_OF(base, unpacking, base);
  tsp_memory *memory = self->inputs->workspace->memory;
  skip(self->inputs, *member ? tsp_path_join(memory, self->name, member) : self->name, problem);
}

static tsp_status visit_archive(tsp_inputs *inputs, place at, tsp_error *err) {
  if (at.archive_depth == MOST_ARCHIVE_DEPTH)
    return tsp_fail(err, TSP_BAD_INPUT, "it is past the limit of %d archives within one another",
                    MOST_ARCHIVE_DEPTH);
  place inside = {at.name, NULL, at.archive_depth + 1, 0};
  TSP_TRY(tsp_workspace_path(inputs->workspace, &inside.path, err));
  (void)tsp_make_private_folder(inside.path);
  unpacking self = {{admit, report}, inputs, at.name};
  TSP_TRY(tsp_archive_unpack(inputs->workspace->memory, at.path, inside.path, &self.base, err));
  return visit_folder(inputs, inside, err);
}

typedef struct identification {
  tsp_import import;
  tsp_workspace *workspace;
  tsp_content content;
} identification;

static tsp_status identify(void *context, tsp_error *err) {
  identification *self = context;
  tsp_source *source = tsp_source_new(&self->import, self->workspace);
  TSP_TRY(tsp_file_stream(self->import.path, tsp_source_stream(source), err));
  return tsp_source_end(source, &self->content, err);
}

static tsp_status visit_file(tsp_inputs *inputs, place at, tsp_path_facts facts, tsp_error *err) {
  tsp_workspace *workspace = inputs->workspace;
  if (at.archive_depth == 0) workspace->given_bytes += facts.size;
  identification self = {{tsp_memory_new(), workspace->options, .path = at.path}, workspace, {0}};
  if (!self.import.memory) return tsp_fail_no_memory(err);
  self.import.progress = inputs->progress;
  tsp_status status = tsp_guard(identify, &self, err);
  tsp_memory_free(self.import.memory);
  TSP_TRY(status);
  if (self.content.archive) {
    at.path = self.content.archive;
    return visit_archive(inputs, at, err);
  }
  if (!self.content.format) return tsp_fail(err, TSP_BAD_INPUT, "it is empty");
  tsp_input input = {at.name,        at.path, self.content.format, false, facts.size,
                     facts.modified, NULL};
  return add_capture(inputs, input, err);
}

static tsp_status visit(tsp_inputs *inputs, place at, tsp_path_facts facts, tsp_error *err) {
  return facts.kind == TSP_PATH_FOLDER ? visit_folder(inputs, at, err)
                                       : visit_file(inputs, at, facts, err);
}

/* A pipe can be read only once, and a capture among others is read more often. */
static tsp_status copy_to_file(tsp_inputs *inputs, const char **path, tsp_error *err) {
  const char *from = *path;
  tsp_file_writer *file = NULL;
  TSP_TRY(tsp_workspace_path(inputs->workspace, path, err));
  TSP_TRY(tsp_file_create(inputs->workspace->memory, *path, &file, err));
  TSP_TRY(tsp_file_stream(from, &file->stream, err));
  tsp_file_close(file);
  return TSP_OK;
}

tsp_status tsp_inputs_add(tsp_inputs *inputs, const char *path, tsp_error *err) {
  place at = {path, path, 0, 0};
  tsp_path_facts facts = {.kind = TSP_PATH_OTHER};
  if (strcmp(path, "-") != 0) TSP_TRY(tsp_path_examine(path, &facts, err));
  if (facts.kind == TSP_PATH_OTHER) {
    TSP_TRY(copy_to_file(inputs, &at.path, err));
    TSP_TRY(tsp_path_examine(at.path, &facts, err));
  }
  tsp_status status = visit(inputs, at, facts, err);
  if (!tsp_is_input_fault(status)) return status;
  skip(inputs, path, err->message);
  return TSP_OK;
}

tsp_status tsp_inputs_add_archive(tsp_inputs *inputs, const char *name, const char *path,
                                  tsp_error *err) {
  return visit_archive(inputs, (place){name, path, 0, 0}, err);
}
