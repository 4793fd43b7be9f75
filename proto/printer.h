/* proto/printer.h: JSON without whitespace. cJSON prints every number as a float and reads it back to check it, which
 * costs more than all the rest of a reply, and rounds integers of sixteen digits. */
#ifndef HONE_PROTO_PRINTER_H
#define HONE_PROTO_PRINTER_H

#include "core/json.h"

/* Valid UTF-8 that ends in a NUL, for the caller to free; or NULL. Raw items are taken as they are. */
char *hone_json_print(const cJSON *json, size_t *length);

#endif
