/* Only the library knows the size of a packet, but where one starts shows: it has the trace's uuid.
 */
#include "core/import/ctf/part.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "core/input/file.h"

enum {
  PAGE_BYTES = 4096,
  BLOCK_BYTES = 256 << 10,
  UUID_BYTES = TSP_CTF_MARK_BYTES - TSP_CTF_MAGIC_BYTES
};

typedef TSP_ARRAY(uint64_t) offsets;

static const tsp_ctf_file *file_of(const tsp_ctf_part *part, size_t index) {
  return &part->trace->files.items[part->first_file + index];
}

uint64_t tsp_ctf_part_size(const tsp_ctf_part *part) {
  uint64_t size = part->end - part->start;
  for (size_t i = 0; !part->end && i < part->file_count; i++) size += file_of(part, i)->size;
  return size;
}

tsp_ctf_part tsp_ctf_part_from(tsp_ctf_trace *trace, size_t first_file, uint64_t size) {
  tsp_ctf_part part = {trace, first_file, 0, 0, 0};
  for (uint64_t total = 0; first_file + part.file_count < trace->files.count; part.file_count++) {
    const tsp_ctf_file *next = file_of(&part, part.file_count);
    if (total && total >= size && memcmp(next->head, next[-1].head, sizeof next->head) != 0) break;
    total += next->size;
  }
  return part;
}

static bool parse_uuid(const char *text, char out[UUID_BYTES]) {
  for (size_t i = 0; i < UUID_BYTES; i++, text += 2) {
    text += *text == '-';
    if (!text[0] || !text[1]) return false;
    out[i] = (char)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
  }
  return true;
}

/* Where packets start after `start`. The last may have less than its mark before `end`. */
static offsets find_packets(const tsp_ctf_part *part, uint64_t end, tsp_memory *scratch) {
  const tsp_ctf_file *file = file_of(part, 0);
  char uuid[UUID_BYTES];
  bool has_uuid = parse_uuid(part->trace->uuid, uuid);
  tsp_str sought =
      has_uuid ? (tsp_str){uuid, UUID_BYTES} : (tsp_str){file->head, TSP_CTF_MAGIC_BYTES};
  size_t lead = has_uuid ? TSP_CTF_MAGIC_BYTES : 0;
  char *block = tsp_alloc(scratch, BLOCK_BYTES + TSP_CTF_MARK_BYTES);
  offsets found = {0};
  for (uint64_t at = part->start + 1 + lead; at < end; at += BLOCK_BYTES) {
    size_t size =
        tsp_ctf_read_at(file->path, at, block, TSP_MIN(BLOCK_BYTES + sought.size - 1, end - at));
    for (const char *hit = block;
         (hit = memmem(hit, size - (size_t)(hit - block), sought.data, sought.size));
         hit += sought.size)
      *TSP_PUSH(scratch, &found) = at + (size_t)(hit - block) - lead;
  }
  for (size_t size = lead + sought.size - 1; size > 0 && size < end - part->start; size--) {
    if (tsp_ctf_read_at(file->path, end - size, block, size) != size ||
        memcmp(block, file->head, size) != 0)
      continue;
    *TSP_PUSH(scratch, &found) = end - size;
    break;
  }
  return found;
}

/* A crash can leave zeros after the last packet. LTTng's packets are whole pages. */
static uint64_t end_of_data(const tsp_ctf_part *part, uint64_t end) {
  static const char zeros[PAGE_BYTES];
  char page[PAGE_BYTES];
  for (uint64_t at = (end - 1) / PAGE_BYTES * PAGE_BYTES; at > part->start; at -= PAGE_BYTES) {
    size_t size = tsp_ctf_read_at(file_of(part, 0)->path, at, page, end - at);
    if (memcmp(page, zeros, size) != 0) break;
    end = at;
  }
  return end;
}

bool tsp_ctf_part_split(const tsp_ctf_part *part, bool at_end, tsp_memory *scratch,
                        tsp_ctf_part halves[2]) {
  halves[0] = halves[1] = *part;
  if (part->file_count > 1) {
    halves[0].file_count /= 2;
    halves[1].first_file += halves[0].file_count;
    halves[1].file_count -= halves[0].file_count;
    return true;
  }
  halves[1].end = part->start + tsp_ctf_part_size(part);
  offsets packets = find_packets(part, halves[1].end, scratch);
  halves[0].end = halves[1].start =
      packets.count ? packets.items[at_end ? packets.count - 1 : packets.count / 2]
                    : end_of_data(part, halves[1].end);
  return halves[1].start < halves[1].end;
}

static tsp_status link_file(const char *target, const char *path, tsp_error *err) {
  uv_fs_t real;
  uv_fs_t request = {0};
  int code = uv_fs_realpath(NULL, &real, target, NULL);
  if (code == 0) code = uv_fs_symlink(NULL, &request, real.ptr, path, 0, NULL);
  uv_fs_req_cleanup(&real);
  uv_fs_req_cleanup(&request);
  if (code == 0) return TSP_OK;
  return tsp_fail(err, TSP_IO_ERROR, "cannot link to %s: %s", target, uv_strerror(code));
}

static tsp_status copy_bytes(const tsp_ctf_part *part, tsp_memory *memory, const char *path,
                             tsp_error *err) {
  tsp_file_writer *copy = NULL;
  TSP_TRY(tsp_file_create(memory, path, &copy, err));
  char *block = tsp_alloc(memory, BLOCK_BYTES);
  for (uint64_t at = part->start; at < part->end; at += BLOCK_BYTES) {
    size_t size =
        tsp_ctf_read_at(file_of(part, 0)->path, at, block, TSP_MIN(BLOCK_BYTES, part->end - at));
    TSP_TRY(copy->stream.write(&copy->stream, (tsp_str){block, size}, err));
  }
  tsp_file_close(copy);
  return TSP_OK;
}

static tsp_status stage_metadata(const tsp_ctf_trace *trace, tsp_memory *memory, const char *path,
                                 tsp_error *err) {
  if (!trace->mended_metadata.size) return link_file(trace->metadata.path, path, err);
  tsp_file_writer *copy = NULL;
  TSP_TRY(tsp_file_create(memory, path, &copy, err));
  TSP_TRY(copy->stream.write(&copy->stream, trace->mended_metadata, err));
  tsp_file_close(copy);
  return TSP_OK;
}

tsp_status tsp_ctf_part_stage(const tsp_ctf_part *part, tsp_memory *memory, const char **folder,
                              tsp_error *err) {
  TSP_TRY(tsp_folder_make_temporary(memory, folder, err));
  TSP_TRY(stage_metadata(part->trace, memory, tsp_path_join(memory, *folder, "metadata"), err));
  for (size_t i = 0; i < part->file_count; i++) {
    char name[sizeof "18446744073709551615"];
    (void)snprintf(name, sizeof name, "%06zu", i);
    const char *path = tsp_path_join(memory, *folder, name);
    TSP_TRY(part->end ? copy_bytes(part, memory, path, err)
                      : link_file(file_of(part, i)->path, path, err));
  }
  return TSP_OK;
}
