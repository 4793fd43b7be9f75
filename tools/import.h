/* tools/import.h: the readers of `hone import`. Each turns a file's text into the rows of the `import` method. */
#ifndef HONE_TOOLS_IMPORT_H
#define HONE_TOOLS_IMPORT_H

#include "proto/formats/rows.h"
#include "tools/cli.h"

#include <stdio.h>

struct cli_import {
    struct cli *cli;
    char *path;
    cJSON *params; /* of the method: what OP and the options say, to which a reader may add */
    FILE *rows;
    size_t count;
};

/* Takes `row`, and says where in the file it lies, such as "line" 7, unless `unit` is NULL. */
enum hone_status cli_import_row(struct cli_import *import, cJSON *row, const char *unit, size_t number,
                                struct hone_error *err);

/* A T4 file or a Kernel Tuner cache. */
enum hone_status cli_import_recording(struct cli_import *import, char *text, struct hone_error *err);

/* What `hone export` writes as JSON. `*recognised` is false, and nothing is read, if the text is other JSON. */
enum hone_status cli_import_json(struct cli_import *import, const char *text, bool *recognised, struct hone_error *err);

/* msTuner's CSV, or what `hone export` writes as CSV. */
enum hone_status cli_import_table(struct cli_import *import, const char *text, struct hone_error *err);

/* A row of such a table under its header, which is at least as wide. */
struct cli_record {
    const struct hone_row *header, *row;
    char delimiter;
};

/* The cell under a heading in any letter case; "" if there is none. */
const char *cli_record_cell(const struct cli_record *record, const char *heading);

/* Each fills the empty object `row`. */
typedef enum hone_status cli_record_fn(const struct cli_import *import, const struct cli_record *record, cJSON *row,
                                       struct hone_error *err);
cli_record_fn cli_read_case, cli_read_answer;

#endif
