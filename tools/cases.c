#include "tools/cases.h"

#include "tools/bound.h"
#include "tools/mstuner.h"
#include "tools/output.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#define HEADER "case_id,task_duration(us),device_id,operation,description,m,n,k,A,B,C"

static const char *const size_names[] = { "m", "n", "k" }, *const tensor_names[] = { "A", "B", "C" };

static const char *const layout_spellings[HONE_DENSE_LAYOUT_COUNT] = {
    [HONE_ROW] = "RowMajor",
    [HONE_COLUMN] = "ColumnMajor",
    [HONE_ZN] = "zN",
    [HONE_NZ] = "nZ",
    [HONE_ZZ] = "zZ",
    [HONE_NN] = "nN",
    [HONE_PADDED_ROW] = "PaddingRowMajor",
    [HONE_PADDED_COLUMN] = "PaddingColumnMajor",
};

static bool is_op(const cJSON *trial, const char *op)
{
    return hone_json_is(trial, "op", op);
}

static bool is_gemm(const cJSON *trial)
{
    return strncmp(hone_json_text(trial, "op", ""), "gemm/", strlen("gemm/")) == 0;
}

static double element_size(const cJSON *trial)
{
    return is_op(trial, "gemm/gelu") ? (double)hone_dtypes[HONE_FP32].size : 0;
}

static double group_count(const cJSON *trial)
{
    const struct hone_operation *op = cli_builtin_of(trial);
    const cJSON *given = hone_json_get(trial, "attributes");
    double standard = op ? hone_json_number(hone_json_get(op->document, "attributes"), "group_count", 0) : 0;
    int listed = cJSON_GetArraySize(hone_json_get(given, "group_list"));
    return listed > 0 ? listed : hone_json_number(given, "group_count", standard);
}

/* A file has those that some row has a value for, which is more than 0. */
static const struct extra {
    const char *name;
    double (*value)(const cJSON *trial);
} extras[] = { { "element_size", element_size }, { "group_count", group_count } };

/* False if the trial has no such tensor. */
static bool reported_tensor(const cJSON *trial, const char *name, struct hone_tensor *tensor)
{
    struct hone_error ignored;
    const char *intermediate = cli_mstuner_intermediate(hone_json_text(trial, "op", ""));
    *tensor = (struct hone_tensor){ 0 };
    if (hone_tensor_parse(hone_json_text(hone_json_get(trial, "tensors"), name, ""), tensor, &ignored) != HONE_OK)
        return false;
    return !intermediate || strcmp(name, "C") != 0 ||
           hone_dtype_parse(intermediate, &tensor->dtype, &ignored) == HONE_OK;
}

static struct hone_label spell_tensor(struct hone_tensor tensor)
{
    struct hone_label word;
    snprintf(word.text, sizeof word.text, "%sx%s", tensor.dtype == HONE_U8 ? "uint8" : hone_dtypes[tensor.dtype].name,
             (tensor.layout < HONE_DENSE_LAYOUT_COUNT ? layout_spellings : hone_layout_names)[tensor.layout]);
    return word;
}

bool cli_cases_parse_tensor(const char *word, struct hone_tensor *tensor)
{
    for (tensor->dtype = 0; tensor->dtype < HONE_DTYPE_COUNT; tensor->dtype++)
        for (tensor->layout = 0; tensor->layout < HONE_DENSE_LAYOUT_COUNT; tensor->layout++)
            if (strcmp(word, spell_tensor(*tensor).text) == 0)
                return true;
    return false;
}

struct description {
    char text[2048];
};

static struct description describe_catlass(const cJSON *trial)
{
    struct description words = { CLI_MSTUNER_DESCRIPTION };
    const cJSON *config = hone_json_get(trial, "config");
    double m = hone_json_number(config, "l1_m", 0), n = hone_json_number(config, "l1_n", 0);
    struct hone_tensor tensor;
    hone_append(words.text, sizeof words.text, "%s", hone_json_text(trial, "operation", ""));
    for (size_t i = 0; i < HONE_COUNT(tensor_names); i++)
        if (reported_tensor(trial, tensor_names[i], &tensor))
            hone_append(words.text, sizeof words.text, "_%s", spell_tensor(tensor).text);
    hone_append(words.text, sizeof words.text, "_%.0fx%.0fx%.0f_%.0fx%.0fx%.0f_swizzle%.0fx%.0f", m, n,
                hone_json_number(config, "l1_k", 0), m, n, hone_json_number(config, "l0_k", 0),
                hone_json_number(config, "swizzle_offset", 0), hone_json_number(config, "swizzle_dir", 0));
    return words;
}

/* "packed MR=6 NV=2", and for what is no GEMM also the problem, since the columns cannot hold that. */
static struct description describe(const cJSON *trial)
{
    struct description words = { "" };
    if (is_gemm(trial) && hone_json_flag(trial, "simulated"))
        return describe_catlass(trial);
    hone_append(words.text, sizeof words.text, "%s", cli_format_candidate(trial).text);
    if (!is_gemm(trial))
        hone_append(words.text, sizeof words.text, " for %s", cli_format_problem(trial).text);
    return words;
}

/* A spreadsheet runs a cell that starts with one of these, whether it is quoted or not. */
static void write_text(FILE *file, const char *text)
{
    struct description cell;
    snprintf(cell.text, sizeof cell.text, "%s%.2040s", text[0] && strchr("=+-@\t\r", text[0]) ? "'" : "", text);
    fputc(',', file);
    if (strpbrk(cell.text, ",;\"\t\r\n")) /* In some countries, semicolons and tabs separate cells too. */
        csv_fwrite(file, cell.text, strlen(cell.text));
    else
        fputs(cell.text, file);
}

static void write_number(FILE *file, double number)
{
    fputc(',', file);
    if (number > 0)
        fprintf(file, "%.0f", number);
}

static void write_row(FILE *file, const cJSON *trial, size_t id, long long device_number, const bool *has_extra)
{
    struct hone_tensor tensor;
    struct hone_label kind;
    const char *op = hone_json_text(trial, "op", "");
    snprintf(kind.text, sizeof kind.text, "%.*s", (int)strcspn(op, "/"), op);
    fprintf(file, "%zu,%.3f,%lld", id, hone_json_number(trial, "time_ns", 0) / 1000, device_number);
    write_text(file, is_gemm(trial) ? "Gemm" : kind.text);
    write_text(file, describe(trial).text);
    for (size_t i = 0; i < HONE_COUNT(size_names); i++)
        write_number(file, hone_json_number(hone_json_get(trial, "shape"), size_names[i], 0));
    for (size_t i = 0; i < HONE_COUNT(tensor_names); i++)
        write_text(file, reported_tensor(trial, tensor_names[i], &tensor) ? hone_tensor_format(tensor).text : "");
    for (size_t i = 0; i < HONE_COUNT(extras); i++)
        if (has_extra[i])
            write_number(file, extras[i].value(trial));
    fputc('\n', file);
}

enum hone_status cli_cases_write(FILE *file, const cJSON *trials, const struct hone_device_info *device,
                                 long long device_number, struct hone_error *err)
{
    bool has_extra[HONE_COUNT(extras)] = { false };
    const cJSON *trial;
    size_t row = 0, *ids = calloc((size_t)cJSON_GetArraySize(trials) + 1, sizeof *ids);
    if (!ids)
        return hone_no_memory(err);
    cli_cases_number(trials, device, ids);
    fputs(HEADER, file);
    for (size_t i = 0; i < HONE_COUNT(extras); i++) {
        cJSON_ArrayForEach (trial, trials)
            has_extra[i] = has_extra[i] || extras[i].value(trial) > 0;
        if (has_extra[i])
            write_text(file, extras[i].name);
    }
    fputc('\n', file);
    cJSON_ArrayForEach (trial, trials)
        write_row(file, trial, ids[row++], device_number, has_extra);
    free(ids);
    return HONE_OK;
}
