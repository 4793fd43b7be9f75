/* A row of msTuner's CSV, as msTuner or tools/cases.c writes it; see tools/import.h. */
#include "ops/builtin.h"
#include "proto/formats/variables.h"
#include "tools/cases.h"
#include "tools/export_columns.h"
#include "tools/import.h"
#include "tools/mstuner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define TIME_HEADING "task_duration(us)"

static const char *const size_names[] = { "m", "n", "k" }, *const tensor_names[] = { "A", "B", "C" };

/* Beside semicolons, a comma is a decimal one. msTuner gives a config that failed the time 0. */
static enum hone_status read_time(const struct cli_record *record, cJSON *row, struct hone_error *err)
{
    struct hone_label text;
    long double us;
    const char *cell = cli_record_cell(record, TIME_HEADING);
    snprintf(text.text, sizeof text.text, "%s", cell);
    char *comma = strchr(text.text, ',');
    if (comma && (record->delimiter == ';' || strspn(comma + 1, DIGITS) != 3))
        *comma = '.';
    if (strlen(cell) >= sizeof text.text || !hone_parse_decimal(text.text, &us) || us < 0)
        return hone_fail(err, HONE_INVALID, TIME_HEADING " is '%.60s'; write a number such as 1234.567", cell);
    if (us == 0)
        cJSON_AddStringToObject(row, "status", "launch");
    else
        cJSON_AddNumberToObject(row, "time_ns", fmax(1, round((double)us * 1000)));
    return HONE_OK;
}

static enum hone_status read_cell(const struct cli_record *record, const char *name, enum hone_variable_type type,
                                  cJSON *row, struct hone_error *err)
{
    struct hone_variable variable = { .type = type };
    const char *cell = cli_record_cell(record, name);
    snprintf(variable.name, sizeof variable.name, "%s", name);
    return cell[0] ? hone_variable_set(row, &variable, cell, err) : HONE_OK;
}

static enum hone_status read_columns(const struct cli_record *record, cJSON *row, struct hone_error *err)
{
    for (size_t i = 0; i < HONE_COUNT(size_names); i++) {
        HONE_TRY(read_cell(record, size_names[i], HONE_VARIABLE_SIZE, row, err));
        HONE_TRY(read_cell(record, tensor_names[i], HONE_VARIABLE_TENSOR, row, err));
    }
    return read_cell(record, "group_count", HONE_VARIABLE_NUMBER, row, err);
}

static const struct hone_operation *find_kernel(const char *description, const char **rest)
{
    struct hone_builtins builtins = hone_builtins();
    for (size_t i = 0; i < builtins.count; i++) {
        const struct hone_operation *op = builtins.items[i];
        size_t length = strlen(op->name);
        if (op->native && strncmp(description, op->name, length) == 0 && description[length] == '_') {
            *rest = description + length;
            return op;
        }
    }
    return NULL;
}

/* Steps over `before` and a number. */
static bool take_number(const char **at, const char *before, double *number)
{
    if (strncmp(*at, before, strlen(before)) != 0)
        return false;
    *at += strlen(before);
    size_t digits = strspn(*at, DIGITS);
    for (*number = 0; strspn(*at, DIGITS); ++*at)
        *number = *number * 10 + (**at - '0');
    return digits > 0 && digits < 10;
}

static enum hone_status read_tiles(const char *text, cJSON *row, struct hone_error *err)
{
    static const struct {
        const char *before, *param;
    } fields[] = { { "_", "l1_m" },
                   { "x", "l1_n" },
                   { "x", "l1_k" },
                   { "_", NULL },
                   { "x", NULL },
                   { "x", "l0_k" },
                   { "_swizzle", "swizzle_offset" },
                   { "x", "swizzle_dir" } };
    double numbers[HONE_COUNT(fields)];
    cJSON *config = cJSON_AddObjectToObject(row, "config");
    bool sound = true;
    for (size_t i = 0; sound && i < HONE_COUNT(fields); i++)
        if ((sound = take_number(&text, fields[i].before, &numbers[i])) && fields[i].param)
            cJSON_AddNumberToObject(config, fields[i].param, numbers[i]);
    if (!sound || *text)
        return hone_fail(err, HONE_INVALID, "the description does not end as in _128x256x256_128x256x64_swizzle3x0");
    if (numbers[0] != numbers[3] || numbers[1] != numbers[4])
        return hone_fail(err, HONE_UNSUPPORTED, "its L0 tile's m and n differ from the L1 tile's, as hone's never do");
    return HONE_OK;
}

/* The columns, where there are any, must agree with the description. */
static enum hone_status read_tensor(const char **at, const char *name, cJSON *row, struct hone_tensor *tensor,
                                    struct hone_error *err)
{
    struct hone_label word;
    size_t length = **at == '_' ? strcspn(*at + 1, "_") : 0;
    snprintf(word.text, sizeof word.text, "%.*s", (int)length, *at + (length > 0));
    if (!cli_cases_parse_tensor(word.text, tensor))
        return hone_fail(err, HONE_INVALID, "the description has '%s' for %s, not a tensor such as fp16xRowMajor",
                         word.text, name);
    *at += 1 + length;
    struct hone_tensor given = *tensor;
    const char *cell = hone_json_text(hone_json_get(row, "tensors"), name, NULL);
    if (cell)
        HONE_TRY(hone_tensor_parse(cell, &given, err));
    if (given.dtype != tensor->dtype || given.layout != tensor->layout)
        return hone_fail(err, HONE_INVALID, "%s is %s, but %s in the description", name, cell, word.text);
    return HONE_OK;
}

static enum hone_status read_catlass(const struct cli_import *import, const char *description, cJSON *row,
                                     struct hone_error *err)
{
    struct hone_tensor tensors[HONE_COUNT(tensor_names)];
    const char *at;
    const struct hone_operation *op = find_kernel(description, &at);
    if (!op)
        return hone_fail(err, HONE_UNSUPPORTED, "'%.100s' is of no kernel that `hone ops` lists", description);
    for (size_t i = 0; i < HONE_COUNT(tensors); i++)
        HONE_TRY(read_tensor(&at, tensor_names[i], row, &tensors[i], err));
    if (cli_mstuner_intermediate(op->op)) { /* Then C is the intermediate, and the file lacks the output's dtype. */
        struct hone_tensor output = { strcmp(op->op, "gemm/quant") == 0 ? HONE_FP16 : tensors[0].dtype, HONE_ROW };
        const char *given = hone_json_text(hone_json_get(import->params, "tensors"), "C", NULL);
        if (given)
            HONE_TRY(hone_tensor_parse(given, &output, err));
        tensors[2].dtype = output.dtype;
    }
    cJSON *spelled = cJSON_CreateObject();
    for (size_t i = 0; i < HONE_COUNT(tensors); i++)
        cJSON_AddStringToObject(spelled, tensor_names[i], hone_tensor_format(tensors[i]).text);
    hone_json_put(row, "tensors", spelled);
    cJSON_AddStringToObject(row, "op", op->op);
    cJSON_AddStringToObject(row, "operation", op->name);
    cJSON_AddStringToObject(row, "device", CLI_MSTUNER_DEVICE);
    return read_tiles(at, row, err);
}

/* "packed MR=6 NV=2", which for what is no GEMM goes on with "for stencil/basic w=64 h=64". Edits `words`. */
static enum hone_status read_words(const struct cli_import *import, char *words, cJSON *row, struct hone_error *err)
{
    cJSON *pairs = cJSON_AddObjectToObject(row, "config");
    cJSON_AddStringToObject(row, "operation", strsep(&words, " "));
    for (char *word; (word = strsep(&words, " "));) {
        char *value = strchr(word, '=');
        if (strcmp(word, "for") == 0 && words && !hone_json_get(row, "op")) {
            cJSON_AddStringToObject(row, "op", strsep(&words, " "));
            hone_json_put(row, "shape", pairs = cJSON_CreateObject());
        } else if (value) {
            *value++ = '\0';
            hone_json_put(pairs, word, hone_json_get(row, "op") ? cli_cell_read(value) : cJSON_CreateString(value));
        } else {
            return hone_fail(err, HONE_INVALID, "the description has '%.60s' in place of NAME=VALUE", word);
        }
    }
    if (!hone_json_get(row, "op") && import->cli->arg_count == 1)
        cJSON_AddStringToObject(row, "op", "gemm/basic");
    return HONE_OK;
}

enum hone_status cli_read_case(const struct cli_import *import, const struct cli_record *record, cJSON *row,
                               struct hone_error *err)
{
    const char *description = cli_record_cell(record, "description");
    if (!description[0])
        return hone_fail(err, HONE_INVALID, "it has no description");
    HONE_TRY(read_time(record, row, err));
    HONE_TRY(read_columns(record, row, err));
    if (strncmp(description, CLI_MSTUNER_DESCRIPTION, strlen(CLI_MSTUNER_DESCRIPTION)) == 0)
        return read_catlass(import, description + strlen(CLI_MSTUNER_DESCRIPTION), row, err);
    bool is_guarded = description[0] == '\'' && description[1] && strchr("=+-@", description[1]);
    char *words = strdup(description + is_guarded);
    enum hone_status status = words ? read_words(import, words, row, err) : hone_no_memory(err);
    free(words);
    return status;
}
