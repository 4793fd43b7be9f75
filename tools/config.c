#include "tools/config.h"

#include <stdlib.h>
#include <string.h>

cJSON *cli_read_config(const char *text, struct hone_error *err)
{
    if (text[strspn(text, " ")] == '{')
        return hone_json_parse(text, strlen(text), err);
    char *copy = strdup(text), *rest = copy;
    cJSON *config = copy ? cJSON_CreateObject() : NULL;
    if (!config)
        hone_error_set(err, HONE_NOMEM, "out of memory");
    for (char *pair; config && (pair = strsep(&rest, ", "));) {
        char *value = pair;
        strsep(&value, "=");
        if (value && !hone_json_get(config, pair)) {
            cJSON_AddStringToObject(config, pair, value);
        } else if (*pair) {
            hone_error_set(err, HONE_INVALID, "--config: give each parameter once, as NAME=VALUE; '%s' is not", pair);
            cJSON_Delete(config);
            config = NULL;
        }
    }
    free(copy);
    return config;
}
