/* system_info.c: the module that puts the kernel's and the device's identity in `metadata`. */
#include <ctype.h>

#include "core/import/proto/probe.h"
#include "core/kernel/machine.h"
#include "core/kernel/scheduler/task_state.h"

enum { PACKET_SYSTEM_INFO = 45 };
enum { UTSNAME = 1, FINGERPRINT = 2, SDK = 5, PAGE_SIZE = 6, TIME_ZONE = 7, RAM_BYTES = 16 };
enum { SYSTEM = 1, VERSION = 2, RELEASE = 3, MACHINE = 4 };

typedef struct text_field {
  uint32_t number;
  const char *key;
} text_field;

static const text_field kernel_fields[] = {
    {SYSTEM, "system_name"},
    {VERSION, "system_version"},
    {RELEASE, "system_release"},
    {MACHINE, "system_machine"},
    {0},
};

static const text_field device_fields[] = {
    {FINGERPRINT, "android_build_fingerprint"},
    {14, "android_device_manufacturer"},
    {4, "tracing_service_version"},
    {9, "android_soc_model"},
    {13, "android_guest_soc_model"},
    {10, "android_hardware_revision"},
    {11, "android_storage_model"},
    {12, "android_ram_model"},
    {15, "android_serial_console"},
    {0},
};

static void set_integer(tsp_metadata *metadata, const char *key, int64_t value) {
  tsp_metadata_integer(metadata, TSP_METADATA_SINGLE, tsp_str_of(key), value);
}

static void set_texts(tsp_metadata *metadata, const text_field *fields,
                      const tsp_message *message) {
  for (const text_field *field = fields; field->key; field++)
    if (tsp_has(message, field->number))
      tsp_metadata_text(metadata, TSP_METADATA_SINGLE, tsp_str_of(field->key),
                        tsp_get_bytes(message, field->number));
}

/* Takes what precedes `mark`, and the mark, off the front of `text`. */
static bool take_until(tsp_str *text, char mark, tsp_str *out) {
  const char *found = memchr(text->data, mark, text->size);
  if (!found) return false;
  *out = (tsp_str){text->data, (size_t)(found - text->data)};
  *text = tsp_str_skip(*text, out->size + 1);
  return true;
}

/* Only for the releases whose recorder did not state it. 0 for the others. */
static int sdk_of_release(tsp_str release) {
  static const struct {
    const char *release;
    int sdk;
  } known[] = {{"5.0", 21}, {"5.0.1", 21}, {"5.0.2", 21}, {"5.1", 22}, {"5.1.1", 22},
               {"6.0", 23}, {"7.0", 24},   {"7.1", 25},   {"8.0", 26}, {"8.1", 27},
               {"9", 28},   {"10", 29},    {"11", 30},    {"12", 31}};
  if (release.size && (release.data[0] == 'S' || release.data[0] == 'T')) release = TSP_STR("12");
  for (size_t i = 0; i < TSP_COUNT_OF(known); i++)
    if (tsp_str_is(release, known[i].release)) return known[i].sdk;
  return 0;
}

/* BRAND/PRODUCT/DEVICE:RELEASE/ID/INCREMENTAL:TYPE/TAGS */
static void read_fingerprint(tsp_metadata *metadata, tsp_str text) {
  tsp_str device, release, id, incremental;
  if (!take_until(&text, ':', &device) || !take_until(&text, '/', &release) ||
      !take_until(&text, '/', &id) || !take_until(&text, ':', &incremental))
    return;
  tsp_metadata_text(metadata, TSP_METADATA_SINGLE, TSP_STR("android_incremental_build"),
                    incremental);
  int sdk = sdk_of_release(release);
  if (sdk) set_integer(metadata, "android_sdk_version", sdk);
}

static bool take_number(tsp_str *text, unsigned *out) {
  size_t size = 0;
  for (*out = 0; size < text->size && isdigit((uint8_t)text->data[size]); size++)
    *out = *out * 10 + (unsigned)(text->data[size] - '0');
  *text = tsp_str_skip(*text, size);
  return size > 0;
}

static void read_kernel(tsp_trackers *trackers, const tsp_message *kernel) {
  set_texts(&trackers->metadata, kernel_fields, kernel);
  tsp_machine *machine = tsp_machine_of(trackers);
  machine->architecture = tsp_get_string(&trackers->draft.scribe.strings, kernel, MACHINE);
  tsp_str release = tsp_get_bytes(kernel, RELEASE), first;
  unsigned major = 0, minor = 0;
  if (tsp_str_is(tsp_get_bytes(kernel, SYSTEM), "Linux") && take_until(&release, '.', &first) &&
      take_number(&first, &major) && take_number(&release, &minor)) {
    machine->major = major;
    machine->minor = minor;
    tsp_set_kernel_version(trackers, major, minor);
  }
}

static void read_system_info(void *module, const tsp_packet *packet) {
  (void)module;
  tsp_trackers *trackers = packet->proto->import->trackers;
  tsp_metadata *metadata = &trackers->metadata;
  tsp_message info, kernel;
  tsp_message_read(&info, packet->content);
  tsp_get_message(&info, UTSNAME, &kernel);
  if (tsp_has(&info, UTSNAME)) read_kernel(trackers, &kernel);
  if (tsp_has(&info, TIME_ZONE))
    set_integer(metadata, "timezone_off_mins", tsp_get_int32(&info, TIME_ZONE));
  set_texts(metadata, device_fields, &info);
  read_fingerprint(metadata, tsp_get_bytes(&info, FINGERPRINT));
  if (tsp_has(&info, SDK)) set_integer(metadata, "android_sdk_version", tsp_get_int(&info, SDK));
  if (tsp_has(&info, RAM_BYTES)) {
    int64_t bytes = tsp_get_int(&info, RAM_BYTES);
    set_integer(metadata, "system_ram_bytes", bytes);
    set_integer(metadata, "system_ram_gb", llround((double)bytes / 1e9));
  }
  uint32_t page_size = (uint32_t)tsp_get_uint(&info, PAGE_SIZE);
  tsp_machine_of(trackers)->page_size = page_size ? page_size : TSP_USUAL_PAGE_SIZE;
}

static const tsp_packet_claim claims[] = {{PACKET_SYSTEM_INFO, .read = read_system_info}, {0}};

const tsp_proto_module tsp_system_info_module = {.claims = claims};
