#include "tools/bench/published.h"

#include "proto/formats/rows.h"
#include "proto/formats/text_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_FILE (1 << 20)

/* Other libraries' double-buffered kernels with full L1 tiles, and the chip that is nearest to theirs. */
static const struct {
    const char *set, *chip, *device;
} calibrations[] = { { "F", "A3", "sim:910b1" }, { "H", "A2", "sim:910b1" } };

struct record {
    struct hone_row header, row;
};

static const char *cell(const struct record *record, const char *column)
{
    int at = hone_name_index(column, (const char *const *)record->header.cells, record->header.count);
    return at >= 0 && (size_t)at < record->row.count ? record->row.cells[at] : "";
}

static size_t size_in(const struct record *record, const char *column)
{
    return strtoull(cell(record, column), NULL, 10);
}

static enum hone_status read_matrix(const char *dtype, const char *layout, size_t rows, size_t cols,
                                    struct hone_matrix *matrix, struct hone_error *err)
{
    *matrix = (struct hone_matrix){ .rows = rows, .cols = cols };
    HONE_TRY(hone_dtype_parse(dtype, &matrix->tensor.dtype, err));
    return hone_layout_parse(layout, &matrix->tensor.layout, err);
}

static enum hone_status read_gemm(const struct record *record, struct hone_gemm *gemm, struct hone_error *err)
{
    size_t m = size_in(record, "m"), n = size_in(record, "n"), k = size_in(record, "k");
    *gemm = (struct hone_gemm){ .m = m, .n = n, .k = k, .group_count = 1 };
    HONE_TRY(read_matrix(cell(record, "dtype_in"), cell(record, "layout_a"), m, k, &gemm->a, err));
    HONE_TRY(read_matrix(cell(record, "dtype_in"), cell(record, "layout_b"), k, n, &gemm->b, err));
    return read_matrix(cell(record, "dtype_out"), "row", m, n, &gemm->c, err);
}

static bool needs_repacking(struct hone_matrix matrix)
{
    size_t pitch = matrix.tensor.layout == HONE_ROW ? matrix.cols : matrix.rows;
    return matrix.tensor.layout <= HONE_COLUMN && (pitch % 256 != 0 || pitch >= 65536);
}

static enum hone_status choose_native(const char *subkind, struct published *row, struct hone_error *err)
{
    static const char *const names[] = { "basic", "optimized", "quant", "gelu" };
    static const enum hone_gemm_subkind subkinds[] = { HONE_GEMM_BASIC, HONE_GEMM_OPTIMIZED, HONE_GEMM_QUANT,
                                                       HONE_GEMM_GELU };
    static const char *const variants[] = { "", "_pad_a", "_pad_b", "_pad_ab" };
    int at = hone_name_index(subkind, names, HONE_COUNT(names));
    if (at < 0)
        return hone_fail(err, HONE_INVALID, "cannot run gemm/%s; %s", subkind,
                         hone_suggest(subkind, names, HONE_COUNT(names)).text);
    row->gemm.subkind = subkinds[at];
    bool pads = row->scored && row->gemm.subkind == HONE_GEMM_OPTIMIZED;
    snprintf(row->native, sizeof row->native, "%s%s", names[at],
             variants[pads ? needs_repacking(row->gemm.a) + 2 * needs_repacking(row->gemm.b) : 0]);
    return HONE_OK;
}

static void read_tiling(const struct record *record, struct published *row)
{
    char *end;
    size_t offset = strtoull(cell(record, "swizzle"), &end, 10);
    row->swizzle_given = *end == 'x';
    row->tiling = (struct hone_tiling){
        size_in(record, "l1_m"),         size_in(record, "l1_n"),
        size_in(record, "l1_k"),         size_in(record, "l0_k"),
        row->swizzle_given ? offset : 3, row->swizzle_given ? strtoull(end + 1, NULL, 10) : row->gemm.m <= row->gemm.n
    };
}

static enum hone_status read_chip(const char *device, struct hone_chip *chip, struct hone_error *err)
{
    return hone_chip_load(strchr(device, ':') ? strchr(device, ':') + 1 : device, chip, err);
}

static enum hone_status read_time(const struct record *record, double *us, struct hone_error *err)
{
    *us = strtod(cell(record, "time_us"), NULL);
    return *us > 0 ? HONE_OK : hone_fail(err, HONE_INVALID, "time_us must be positive");
}

enum hone_status published_sum_resolve(const struct published_sum *sum, struct hone_sim_kernel *kernel,
                                       struct hone_error *err)
{
    const struct hone_tensor tensors[] = { sum->tensor, sum->tensor, sum->tensor };
    struct hone_fused_graph *graph = hone_fused_parse("z = x + y", NULL, err);
    if (graph && hone_fused_bind(graph, tensors, (int64_t)sum->rows, (int64_t)sum->cols, err) != HONE_OK) {
        free(graph);
        graph = NULL;
    }
    return hone_sweep_resolve(&sum->chip, graph, sum->rows, sum->cols, sum->config, kernel, err);
}

/* The published kernels say nothing of unrolling, so they get the default's. */
static enum hone_status read_sum(const struct record *record, struct published_sum *sum, struct hone_error *err)
{
    struct hone_sim_kernel kernel;
    struct hone_matrix matrix;
    if (strcmp(cell(record, "op"), "add") != 0)
        return hone_fail(err, HONE_INVALID, "the op of an element-wise row must be add");
    HONE_TRY(read_matrix(cell(record, "dtype_in"), cell(record, "layout_a"), size_in(record, "m"), size_in(record, "n"),
                         &matrix, err));
    *sum = (struct published_sum){ .tensor = matrix.tensor, .rows = matrix.rows, .cols = matrix.cols };
    sum->config = (struct hone_sweep_config){ size_in(record, "l1_m") * size_in(record, "l1_n"),
                                              strstr(cell(record, "note"), "double buffer") ? 2 : 1, 4, 1 };
    snprintf(sum->set, sizeof sum->set, "%s", cell(record, "set"));
    HONE_TRY(read_chip(cell(record, "sim_device"), &sum->chip, err));
    HONE_TRY(read_time(record, &sum->us, err));
    enum hone_status status = published_sum_resolve(sum, &kernel, err);
    hone_sim_kernel_clear(&kernel);
    return status;
}

/* Leaves `row->us` at 0 if the row is not for us. */
static enum hone_status read_row(const struct record *record, struct published *row, struct hone_error *err)
{
    struct hone_sim_kernel kernel;
    const char *op = cell(record, "sim_op"), *device = cell(record, "sim_device");
    *row = (struct published){ .scored = op[0] != '\0' };
    for (size_t i = 0; i < HONE_COUNT(calibrations) && !row->scored; i++)
        if (strcmp(cell(record, "set"), calibrations[i].set) == 0 &&
            strcmp(cell(record, "chip"), calibrations[i].chip) == 0) {
            op = "gemm/optimized";
            device = calibrations[i].device;
        }
    if (strncmp(op, "gemm/", strlen("gemm/")) != 0)
        return HONE_OK;
    snprintf(row->set, sizeof row->set, "%s", cell(record, "set"));
    HONE_TRY(read_chip(device, &row->chip, err));
    HONE_TRY(read_gemm(record, &row->gemm, err));
    HONE_TRY(choose_native(op + strlen("gemm/"), row, err));
    read_tiling(record, row);
    HONE_TRY(hone_sim_resolve(&row->chip, row->native, &row->gemm, row->tiling, &kernel, err));
    return read_time(record, &row->us, err);
}

static enum hone_status read_rows(const char *text, struct record *record, struct published_table *table,
                                  struct hone_error *err)
{
    struct hone_row_cursor cursor = { .next = text, .delimiter = ',' };
    size_t scored = 0;
    while (*cursor.next && (!record->header.count || record->header.comment))
        HONE_TRY(hone_row_read(&cursor, &record->header, err));
    while (*cursor.next) {
        HONE_TRY(hone_row_read(&cursor, &record->row, err));
        if (record->row.comment)
            continue;
        if (table->gemm_count + table->sum_count == MOST_PUBLISHED)
            return hone_fail(err, HONE_INVALID, "there are more than %d kernels", MOST_PUBLISHED - 1);
        struct published *row = &table->gemms[table->gemm_count];
        HONE_TRY_IN(read_row(record, row, err), err, "line %zu", record->row.line);
        scored += row->us > 0 && row->scored;
        table->gemm_count += row->us > 0;
        if (strcmp(cell(record, "sim_op"), "elementwise/fused") == 0)
            HONE_TRY_IN(read_sum(record, &table->sums[table->sum_count++], err), err, "line %zu", record->row.line);
    }
    return scored ? HONE_OK : hone_fail(err, HONE_INVALID, "no row's sim_op is a GEMM");
}

enum hone_status published_read(const char *path, struct published_table *table, struct hone_error *err)
{
    struct record record = { 0 };
    char *text = hone_text_file_read(path, LARGEST_FILE, err);
    table->gemm_count = table->sum_count = 0;
    if (!text)
        return hone_failure(err);
    enum hone_status status = read_rows(text, &record, table, err);
    if (status != HONE_OK)
        hone_error_prefix(err, "%s", path);
    hone_row_clear(&record.header);
    hone_row_clear(&record.row);
    free(text);
    return status;
}
