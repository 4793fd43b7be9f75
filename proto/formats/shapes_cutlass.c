/* The CUTLASS profiler's CSV. Columns vary by version and kind of operation, so each header is read by name. */
#include "proto/formats/shapes_gemm.h"

#include <stdint.h>
#include <string.h>

#define ABSENT SIZE_MAX

enum { KIND, GEMM_KIND, OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_D, FIRST_PLAIN };

static const struct {
    const char *name;
    enum hone_call_field field;
} columns[] = {
    [KIND] = { "OperationKind", HONE_CALL_FUNCTION },
    [GEMM_KIND] = { "gemm_kind", HONE_CALL_FUNCTION },
    [OPERAND_A] = { "A", HONE_CALL_A_TYPE },
    [OPERAND_B] = { "B", HONE_CALL_B_TYPE },
    [OPERAND_C] = { "C", HONE_CALL_C_TYPE },
    [OPERAND_D] = { "D", HONE_CALL_C_TYPE },
    [FIRST_PLAIN] = { "m", HONE_CALL_M },
    { "n", HONE_CALL_N },
    { "k", HONE_CALL_K },
    { "lda", HONE_CALL_LDA },
    { "ldb", HONE_CALL_LDB },
    { "ldc", HONE_CALL_LDC },
    { "batch_count", HONE_CALL_BATCH },
    { "alpha", HONE_CALL_ALPHA },
    { "beta", HONE_CALL_BETA },
};

struct reader {
    struct hone_shape_list *list;
    struct hone_row_cursor cursor;
    struct hone_row row;
    size_t positions[HONE_COUNT(columns)], width;
};

static size_t position_of(const struct hone_row *row, const char *name)
{
    for (size_t i = 0; i < row->count; i++)
        if (strcasecmp(row->cells[i], name) == 0)
            return i;
    return ABSENT;
}

bool hone_is_cutlass_header(const struct hone_row *row)
{
    return position_of(row, columns[KIND].name) != ABSENT;
}

static char *cell(const struct reader *reader, size_t column)
{
    size_t position = reader->positions[column];
    return position < reader->row.count && reader->row.cells[position][0] ? reader->row.cells[position] : NULL;
}

static enum hone_status read_operand(const struct reader *reader, size_t column, struct hone_call *call,
                                     struct hone_error *err)
{
    const char *text = cell(reader, column), *colon = text ? strchr(text, ':') : NULL;
    enum hone_call_field type = columns[column].field;
    if (!colon)
        return hone_fail(err, HONE_INVALID, "%s must be a dtype and a layout, such as f16:column",
                         columns[column].name);
    HONE_TRY(hone_call_set(call, type, text, (size_t)(colon - text), err));
    return hone_call_set(call, HONE_CALL_A_LAYOUT + (type - HONE_CALL_A_TYPE), colon + 1, strlen(colon + 1), err);
}

static enum hone_status read_call(const struct reader *reader, struct hone_call *call, struct hone_error *err)
{
    bool is_gemm = strcasecmp(cell(reader, KIND), "gemm") == 0;
    const char *function = !is_gemm ? cell(reader, KIND) : cell(reader, GEMM_KIND) ? cell(reader, GEMM_KIND) : "gemm";
    HONE_TRY(hone_call_set(call, HONE_CALL_FUNCTION, function, strlen(function), err));
    if (!hone_call_is_plain_gemm(function))
        return HONE_OK;
    HONE_TRY(read_operand(reader, OPERAND_A, call, err));
    HONE_TRY(read_operand(reader, OPERAND_B, call, err));
    HONE_TRY(read_operand(reader, cell(reader, OPERAND_D) ? OPERAND_D : OPERAND_C, call, err));
    for (size_t column = FIRST_PLAIN; column < HONE_COUNT(columns); column++) {
        char *text = cell(reader, column);
        if (!text)
            continue;
        hone_cell_normalize_number(text, reader->cursor.delimiter);
        HONE_TRY(hone_call_set(call, columns[column].field, text, strlen(text), err));
    }
    return HONE_OK;
}

static enum hone_status read_row(struct reader *reader, struct hone_error *err)
{
    const struct hone_row *row = &reader->row;
    struct hone_call call = { 0 };
    reader->list->line = reader->cursor.lines_read + 1;
    HONE_TRY(hone_row_read(&reader->cursor, &reader->row, err));
    if (hone_is_cutlass_header(row)) {
        reader->width = row->count;
        for (size_t column = 0; column < HONE_COUNT(columns); column++)
            reader->positions[column] = position_of(row, columns[column].name);
        return HONE_OK;
    }
    if (row->comment || (!cell(reader, KIND) && (row->count == 0 || !row->cells[0][0])))
        return HONE_OK;
    if (!cell(reader, KIND)) {
        hone_shape_remark(reader->list, HONE_REMARK_OTHER_TEXT, "skipped, since it has no OperationKind");
        return HONE_OK;
    }
    for (size_t i = reader->width; i < row->count; i++)
        if (row->cells[i][0])
            return hone_fail(err, HONE_INVALID, "%zu cells, but the header has %zu", row->count, reader->width);
    HONE_TRY(read_call(reader, &call, err));
    return hone_shape_add_call(reader->list, &call, err);
}

enum hone_status hone_shapes_from_cutlass(struct hone_shape_list *list, struct hone_row_cursor cursor,
                                          struct hone_error *err)
{
    struct reader reader = { .list = list, .cursor = cursor };
    enum hone_status status = HONE_OK;
    list->rows_are_kernels = true;
    while (status == HONE_OK && *reader.cursor.next)
        status = read_row(&reader, err);
    hone_row_clear(&reader.row);
    return status;
}
