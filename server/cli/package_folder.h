/* package_folder.h: reads a folder of SQL files as a package, for --add-sql-package. */
#pragma once

#include "core/sql/packages.h"

/* `argument` is DIR or DIR@NAME, and DIR/x/y.sql becomes the module NAME.x.y. Uses `scratch`, and
 * may unwind (see memory.h). */
tsp_status tsp_add_package_folder(tsp_packages *packages, const char *argument, tsp_memory *scratch,
                                  tsp_error *err);
