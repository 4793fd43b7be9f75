/* tools/export.h: the formats of `hone export`, which docs/export-and-import.md describes. */
#ifndef HONE_TOOLS_EXPORT_H
#define HONE_TOOLS_EXPORT_H

#include "core/json.h"

#include <stdio.h>

#define CLI_ANSWERS_FORMAT "hone-answers"
#define CLI_ANSWERS_VERSION 1

/* The rows wait in a temporary file, so that a writer can go over them twice without holding them in memory. */
struct cli_export {
    FILE *spool;
    size_t count;
    cJSON *subject;   /* whose trials the rows are; NULL where they are answers */
    const char *path; /* NULL for standard output */
};

typedef enum hone_status cli_visit_fn(const cJSON *row, void *context, struct hone_error *err);
enum hone_status cli_export_each(const struct cli_export *export, cli_visit_fn *visit, void *context,
                                 struct hone_error *err);

/* One line, without its end. Takes `json`. */
enum hone_status cli_export_json(FILE *out, cJSON *json, struct hone_error *err);

/* The items of a JSON list or object, a line each. */
struct cli_list {
    FILE *out;
    size_t count;
};
void cli_list_next(struct cli_list *list);

/* Each refuses a selection that it cannot hold before it writes anything. The caller checks `out`. */
typedef enum hone_status cli_write_fn(FILE *out, const struct cli_export *export, struct hone_error *err);
cli_write_fn cli_write_csv, cli_write_t4, cli_write_kernel_tuner, cli_write_header;

#endif
