/* The rows of hone's own exports of answers; see tools/import.h. */
#include "proto/formats/json_scan.h"
#include "tools/export.h"
#include "tools/export_columns.h"
#include "tools/import.h"

#include <string.h>

#define SPACES " \t\r\n"

/* Whether it was verified or stale there does not carry over. */
static const char *const carried[] = { "op",        "shape",  "tensors", "attributes",      "device", "model",
                                       "simulated", "config", "time_ns", "default_time_ns", "pinned", "operation" };

static bool is_key(const struct scan *scan, const char *key)
{
    return scan->value && scan->key_length == strlen(key) && memcmp(scan->key, key, scan->key_length) == 0;
}

static enum hone_status read_list(struct cli_import *import, const char *list, struct hone_error *err)
{
    struct scan scan = hone_scan(list);
    while (hone_scan_next(&scan)) {
        cJSON *answer = hone_json_parse(scan.value, scan.value_length, err);
        HONE_TRY_IN(answer ? HONE_OK : hone_json_relocate(err, "it is not valid JSON"), err, "answer %zu", scan.count);
        cJSON *row = cJSON_CreateObject();
        hone_json_put_members(row, answer, carried, HONE_COUNT(carried));
        cJSON_Delete(answer);
        HONE_TRY(cli_import_row(import, row, "answer", scan.count, err));
    }
    return scan.state == SCAN_CLOSED
               ? HONE_OK
               : hone_fail(err, HONE_INVALID, "it is not valid JSON after answer %zu", scan.count);
}

enum hone_status cli_import_json(struct cli_import *import, const char *text, bool *recognised, struct hone_error *err)
{
    static const char format[] = "\"" CLI_ANSWERS_FORMAT "\"";
    const char *list = NULL;
    double version = 0;
    struct scan scan = hone_scan(text + strspn(text, SPACES));
    for (*recognised = false; hone_scan_next(&scan);) {
        *recognised |= is_key(&scan, "format") && strncmp(scan.value, format, strlen(format)) == 0;
        list = is_key(&scan, "answers") && *scan.value == '[' ? scan.value : list;
        cJSON *number = is_key(&scan, "version") ? hone_json_parse(scan.value, scan.value_length, err) : NULL;
        version = number ? number->valuedouble : version;
        cJSON_Delete(number);
    }
    if (!*recognised)
        return HONE_OK;
    if (scan.state != SCAN_CLOSED || scan.at[strspn(scan.at, SPACES)] || !list)
        return hone_fail(err, HONE_INVALID, "it is %s; export it again",
                         scan.state == SCAN_CUT ? "cut off" : "damaged");
    if (version != CLI_ANSWERS_VERSION)
        return hone_fail(err, HONE_INVALID, "it has version %g, but this hone reads version %d", version,
                         CLI_ANSWERS_VERSION);
    return read_list(import, list, err);
}

static const char *after(const char *prefix, const char *heading)
{
    return strncasecmp(heading, prefix, strlen(prefix)) == 0 ? heading + strlen(prefix) : NULL;
}

static cJSON *section(cJSON *answer, const char *name)
{
    cJSON *object = hone_json_get(answer, name);
    return object ? object : cJSON_AddObjectToObject(answer, name);
}

/* The daemon tells sizes, tensors and attributes apart by their names. */
static void put_cell(cJSON *answer, const char *heading, const char *cell)
{
    const struct cli_column *column = cli_column_find(heading);
    const char *param = after(CLI_CONFIG_PREFIX, heading), *name = after(CLI_PROBLEM_PREFIX, heading);
    if (column)
        hone_json_put(column->object ? section(answer, column->object) : answer, column->member, cli_cell_read(cell));
    else if (param)
        hone_json_put(section(answer, "config"), param, cli_cell_read(cell));
    else
        hone_json_put(section(answer, "shape"), name ? name : heading, cli_cell_read(cell));
}

enum hone_status cli_read_answer(const struct cli_import *import, const struct cli_record *record, cJSON *row,
                                 struct hone_error *err)
{
    cJSON *answer = cJSON_CreateObject();
    enum hone_status status = section(answer, "config") ? HONE_OK : hone_no_memory(err);
    for (size_t i = 0; status == HONE_OK && i < record->row->count; i++)
        if (record->row->cells[i][0] && record->header->cells[i][0])
            put_cell(answer, record->header->cells[i], record->row->cells[i]);
    hone_json_put_members(row, answer, carried, HONE_COUNT(carried));
    cJSON_Delete(answer);
    return status;
}
