#include "core/cache_mode.h"

#include "core/operation_names.h"

#include <string.h>

#define MAX_FLUSH_MIB 65536

void hone_cache_mode_declare(cJSON *document)
{
    if (hone_document_declares(document, "cache") || hone_document_declares(document, "flush_mib"))
        return;
    if (!hone_json_get(document, "attributes"))
        hone_json_put(document, "attributes", cJSON_CreateObject());
    cJSON_AddStringToObject(hone_json_get(document, "attributes"), "cache", "warm");
    cJSON_AddNumberToObject(hone_json_get(document, "attributes"), "flush_mib", 0);
}

enum hone_status hone_cache_mode_read(const struct hone_problem *problem, struct hone_cache_mode *mode,
                                      struct hone_error *err)
{
    const char *name = cJSON_GetStringValue(hone_problem_attribute(problem, "cache"));
    const cJSON *flush = hone_problem_attribute(problem, "flush_mib");
    *mode = (struct hone_cache_mode){ 0 };
    if (!name || !hone_json_is_integer(flush))
        return HONE_OK;
    mode->cold = strcmp(name, "cold") == 0;
    if (!mode->cold && strcmp(name, "warm") != 0)
        return hone_fail(err, HONE_INVALID, "cache must be warm or cold, not '%s'", name);
    if (flush->valuedouble < 0 || flush->valuedouble > (mode->cold ? MAX_FLUSH_MIB : 0))
        return hone_fail(err, HONE_INVALID, "flush_mib goes with cache=cold, and is from 1 to %d", MAX_FLUSH_MIB);
    mode->flush_bytes = (size_t)flush->valuedouble << 20;
    return HONE_OK;
}
