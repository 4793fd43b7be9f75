/* tools/export_columns.h: the layout of hone's own CSV, for its writer and its reader. */
#ifndef HONE_TOOLS_EXPORT_COLUMNS_H
#define HONE_TOOLS_EXPORT_COLUMNS_H

#include "core/json.h"

#include <stdio.h>

#define CLI_CONFIG_PREFIX "config."
#define CLI_PROBLEM_PREFIX "problem." /* only before a name that a fixed column has */

/* A column holds a member of the answer or of one of its objects. One without a heading stands for a column for each
 * member of the object, which is called by the prefix and the member. */
extern const struct cli_column {
    const char *heading, *object, *member, *prefix;
} cli_columns[];
extern const size_t cli_column_count;

/* The fixed column with this heading in any letter case, or NULL. */
const struct cli_column *cli_column_find(const char *heading);

/* A cell is JSON if it reads as JSON, and else text. Text that would read as something else, or that a spreadsheet
 * could run or split, is therefore written as a JSON string. NULL is an empty cell. */
enum hone_status cli_cell_write(FILE *out, const cJSON *value, struct hone_error *err);
cJSON *cli_cell_read(const char *text);

#endif
