#include "tools/export_columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const struct cli_column cli_columns[] = {
    { .heading = "op", .member = "op" },
    { .object = "shape", .prefix = "" },
    { .object = "tensors", .prefix = "" },
    { .object = "attributes", .prefix = "" },
    { .heading = "device", .member = "device" },
    { .heading = "operation", .member = "operation" },
    { .object = "config", .prefix = CLI_CONFIG_PREFIX },
    { .heading = "time_ns", .member = "time_ns" },
    { .heading = "default_time_ns", .member = "default_time_ns" },
    { .heading = "tiling_key", .member = "tiling_key" },
    { .heading = "verified", .member = "verified" },
    { .heading = "stale", .member = "stale" },
    { .heading = "pinned", .member = "pinned" },
    { .heading = "simulated", .member = "simulated" },
    { .heading = "replayed", .member = "replayed" },
    { .heading = "imported", .member = "imported" },
    { .heading = "backend", .object = "model", .member = "backend" },
    { .heading = "vendor", .object = "model", .member = "vendor" },
    { .heading = "device_name", .object = "model", .member = "name" },
    { .heading = "compute_units", .object = "model", .member = "compute_units" },
};
const size_t cli_column_count = HONE_COUNT(cli_columns);

const struct cli_column *cli_column_find(const char *heading)
{
    for (size_t i = 0; i < cli_column_count; i++)
        if (cli_columns[i].heading && strcasecmp(cli_columns[i].heading, heading) == 0)
            return &cli_columns[i];
    return NULL;
}

cJSON *cli_cell_read(const char *text)
{
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) /* Spreadsheets write TRUE. */
        return cJSON_CreateBool(strcasecmp(text, "true") == 0);
    cJSON *json = text[0] ? hone_json_parse(text, strlen(text), &(struct hone_error){ 0 }) : cJSON_CreateNull();
    return json ? json : cJSON_CreateString(text);
}

static bool is_plain(const char *text)
{
    cJSON *read = cli_cell_read(text);
    bool plain = cJSON_IsString(read) && strcmp(read->valuestring, text) == 0 && !strchr("=+-@ ", text[0]) &&
                 text[strlen(text) - 1] != ' ';
    for (; *text; text++)
        plain &= !iscntrl((unsigned char)*text) && *text != ';';
    cJSON_Delete(read);
    return plain;
}

/* Where semicolons separate cells, a spreadsheet starts one after each, whatever the quotes. */
static void write_quoted(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == ';')
            fputs("\\u003b", out);
        else if (fputc(*text, out) == '"')
            fputc('"', out);
    }
    fputc('"', out);
}

enum hone_status cli_cell_write(FILE *out, const cJSON *value, struct hone_error *err)
{
    if (!value)
        return HONE_OK;
    bool plain = cJSON_IsString(value) && is_plain(value->valuestring);
    char *printed = plain ? NULL : hone_json_print(value, NULL);
    const char *text = plain ? value->valuestring : printed;
    if (!text)
        return hone_no_memory(err);
    if (strpbrk(text, ",;\""))
        write_quoted(out, text);
    else
        fputs(text, out);
    free(printed);
    return HONE_OK;
}
