/* packages.c: the module that fills `package_list`. The first entry for a name is kept. */
#include "core/import/proto/probe.h"

#define PACKAGE_STATS(X)                                                                     \
  X(packages_list_has_parse_errors, ERROR, TRACE, "Package lists that the recorder misread") \
  X(packages_list_has_read_errors, ERROR, TRACE, "Package lists that the recorder could not read")
TSP_DEFINE_STATS(tsp_package_stats, PACKAGE_STATS)

enum { PACKET_PACKAGES = 47 };

typedef struct packages {
  tsp_probe probe;
  tsp_map names;
} packages;

static void add_package(packages *self, const tsp_message *package) {
  enum { NAME = 1, UID = 2, DEBUGGABLE = 3, PROFILEABLE = 4, VERSION = 5 };
  tsp_strid name = tsp_probe_string(&self->probe, package, NAME);
  if (tsp_map_get(&self->names, name, 0)) return;
  tsp_map_set(&self->names, name, 0, true);
  tsp_builder *table = &self->probe.trackers->draft.tables[TSP_TABLE_package_list];
  tsp_row row = tsp_builder_add(table);
  tsp_builder_set_string(table, row, TSP_COL_package_list_package_name, name);
  tsp_builder_set(table, row, TSP_COL_package_list_uid, tsp_get_int(package, UID));
  tsp_builder_set(table, row, TSP_COL_package_list_debuggable,
                  tsp_get_uint(package, DEBUGGABLE) != 0);
  tsp_builder_set(table, row, TSP_COL_package_list_profileable_from_shell,
                  tsp_get_uint(package, PROFILEABLE) != 0);
  tsp_builder_set(table, row, TSP_COL_package_list_version_code, tsp_get_int(package, VERSION));
}

static void read_packages(void *module, const tsp_packet *packet) {
  enum { PACKAGES = 1, PARSE_ERROR = 2, READ_ERROR = 3 };
  packages *self = module;
  tsp_stats *stats = &self->probe.scribe->stats;
  tsp_message list, package;
  tsp_message_read(&list, packet->content);
  tsp_stats_set(stats, &tsp_stat_packages_list_has_parse_errors, TSP_NO_INDEX,
                tsp_get_uint(&list, PARSE_ERROR) != 0);
  tsp_stats_set(stats, &tsp_stat_packages_list_has_read_errors, TSP_NO_INDEX,
                tsp_get_uint(&list, READ_ERROR) != 0);
  TSP_EACH_MESSAGE(package, &list, PACKAGES) add_package(self, &package);
}

static void *open_packages(tsp_proto *proto) {
  packages *self = TSP_PROBE_OPEN(proto, packages, NULL);
  self->names.memory = proto->import->memory;
  return self;
}

static const tsp_packet_claim claims[] = {{PACKET_PACKAGES, .read = read_packages}, {0}};

const tsp_proto_module tsp_package_module = {claims, tsp_package_stats, open_packages};
