#include "tools/report/page.h"

#include <stdlib.h>
#include <string.h>

enum hone_status cli_page_add(FILE *file, const cJSON *json, struct hone_error *err)
{
    char *text = hone_json_print(json, NULL);
    if (!text)
        return hone_no_memory(err);
    hone_mend_utf8(text);
    /* Within a script element only '<' means anything to HTML, and in JSON it occurs only within strings. */
    for (const char *rest = text; *rest;) {
        size_t plain = strcspn(rest, "<");
        fwrite(rest, 1, plain, file);
        rest += plain;
        if (*rest) {
            fputs("\\u003c", file);
            rest++;
        }
    }
    fputc('\n', file);
    free(text);
    return HONE_OK;
}
