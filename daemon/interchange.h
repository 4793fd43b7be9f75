/* daemon/interchange.h: the methods behind `hone export` and `hone import`; docs/export-and-import.md describes them.
 */
#ifndef HONE_DAEMON_INTERCHANGE_H
#define HONE_DAEMON_INTERCHANGE_H

#include "daemon/daemon.h"

cJSON *hone_export_answers(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);
cJSON *hone_export_trials(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);
cJSON *hone_import_rows(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);

#endif
