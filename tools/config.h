/* tools/config.h: the value of --config. */
#ifndef HONE_TOOLS_CONFIG_H
#define HONE_TOOLS_CONFIG_H

#include "core/json.h"

/* Reads "A=1,B=2", "A=1 B=2" as hone prints it, or a JSON object. On failure, returns NULL. */
cJSON *cli_read_config(const char *text, struct hone_error *err);

#endif
