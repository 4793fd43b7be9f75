/* core/plan_json.h: all that is needed to build and launch a config without hone. docs/emit.md describes it. */
#ifndef HONE_CORE_PLAN_JSON_H
#define HONE_CORE_PLAN_JSON_H

#include "core/binding.h"

/* {"source_text", "options", "specialisation": {"key", "text", "kernel", "divisibility"}, "storages",
 *  "workspace_bytes", "args", "launches"}, for the caller to delete. A native kernel's `source_text` is null.
 * On failure, returns NULL: HONE_UNSUPPORTED for a recording or a command, which have nothing to launch. */
cJSON *hone_plan_to_json(const struct hone_binding *binding, struct hone_error *err);

#endif
