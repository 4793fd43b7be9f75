/* tools/report/page.h: the HTML around a report's data, which is JSON, a document on each line. */
#ifndef HONE_TOOLS_REPORT_PAGE_H
#define HONE_TOOLS_REPORT_PAGE_H

#include "core/json.h"

#include <stdio.h>

/* What comes before and after the data. embed.sh makes them from page/. */
extern const char cli_page_opening[], cli_page_closing[];

/* Writes a line of valid UTF-8 that no text within `json` can make a browser read as markup. */
enum hone_status cli_page_add(FILE *file, const cJSON *json, struct hone_error *err);

#endif
