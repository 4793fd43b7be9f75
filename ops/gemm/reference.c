/* C = A B in double precision, a panel at a time, so that any dtype works in bounded memory. */
#include "ops/reference.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define TILE 1024 /* rows and columns of C */
#define DEPTH 256

struct matrix {
    size_t position, rows, columns;
    enum hone_dtype dtype;
    bool by_row;
};

/* A block of a matrix as runs of adjacent elements. Its panel holds the same runs without the gaps. */
struct block {
    size_t first, stride, runs, length;
};

static enum hone_status find_matrix(const struct hone_host_call *call, const char *name, int64_t rows, int64_t columns,
                                    bool output, struct matrix *matrix, struct hone_error *err)
{
    const struct hone_operation *op = call->plan->op;
    struct hone_tensor tensor = { .layout = HONE_ROW };
    size_t position = 0, count;
    hone_problem_tensor(call->problem, name, &tensor);
    if (tensor.layout != HONE_ROW && tensor.layout != HONE_COLUMN)
        return hone_fail(err, HONE_UNSUPPORTED, "the GEMM reference takes row and column layouts, but %s is %s", name,
                         hone_layout_names[tensor.layout]);
    while (position < op->arg_count && strcmp(op->args[position].name, name) != 0)
        position++;
    if (position == op->arg_count || !(output ? call->outputs[position] : call->inputs[position]) ||
        __builtin_mul_overflow(rows, columns, &count) || call->plan->args[position].count != count)
        return hone_fail(err, HONE_INVALID, "gemm/basic needs an %s %s of %lld by %lld elements",
                         output ? "output" : "input", name, (long long)rows, (long long)columns);
    *matrix = (struct matrix){ position, (size_t)rows, (size_t)columns, call->plan->args[position].dtype,
                               tensor.layout == HONE_ROW };
    return HONE_OK;
}

static struct block block_of(const struct matrix *matrix, size_t row, size_t column, size_t rows, size_t columns)
{
    if (matrix->by_row)
        return (struct block){ row * matrix->columns + column, matrix->columns, rows, columns };
    return (struct block){ column * matrix->rows + row, matrix->rows, columns, rows };
}

static void load(const struct hone_host_call *call, const struct matrix *matrix, struct block block, double *panel)
{
    for (size_t run = 0; run < block.runs; run++)
        hone_dtype_load(matrix->dtype, call->inputs[matrix->position], block.first + run * block.stride, block.length,
                        panel + run * block.length);
}

/* From the first elements: a tolerance needs no more than the scale. */
static double rms(const struct hone_host_call *call, const struct matrix *matrix)
{
    double values[1024];
    size_t count = MIN(matrix->rows * matrix->columns, HONE_COUNT(values));
    hone_dtype_load(matrix->dtype, call->inputs[matrix->position], 0, count, values);
    return cblas_dnrm2((int)count, values, 1) / sqrt((double)count);
}

struct product {
    struct matrix a, b, c;
    double *a_panel, *b_panel, *c_panel;
};

static void multiply_tile(const struct hone_host_call *call, const struct product *p, size_t row, size_t column)
{
    size_t rows = MIN(TILE, p->c.rows - row), columns = MIN(TILE, p->c.columns - column);
    struct block c = block_of(&p->c, row, column, rows, columns);
    for (size_t k = 0; k < p->a.columns; k += DEPTH) {
        size_t depth = MIN(DEPTH, p->a.columns - k);
        struct block a = block_of(&p->a, row, k, rows, depth), b = block_of(&p->b, k, column, depth, columns);
        load(call, &p->a, a, p->a_panel);
        load(call, &p->b, b, p->b_panel);
        cblas_dgemm(p->c.by_row ? CblasRowMajor : CblasColMajor, p->a.by_row == p->c.by_row ? CblasNoTrans : CblasTrans,
                    p->b.by_row == p->c.by_row ? CblasNoTrans : CblasTrans, (int)rows, (int)columns, (int)depth, 1,
                    p->a_panel, (int)a.length, p->b_panel, (int)b.length, k == 0 ? 0 : 1, p->c_panel, (int)c.length);
    }
    for (size_t run = 0; run < c.runs; run++)
        hone_dtype_store(p->c.dtype, call->outputs[p->c.position], c.first + run * c.stride, c.length,
                         p->c_panel + run * c.length);
}

enum hone_status hone_gemm_reference(struct hone_host_call *call, struct hone_error *err)
{
    struct product p;
    int64_t m, n, k;
    if (!hone_problem_size(call->problem, "m", &m) || !hone_problem_size(call->problem, "n", &n) ||
        !hone_problem_size(call->problem, "k", &k))
        return hone_fail(err, HONE_INVALID, "gemm/basic needs the sizes m, n and k");
    HONE_TRY(find_matrix(call, "A", m, k, false, &p.a, err));
    HONE_TRY(find_matrix(call, "B", k, n, false, &p.b, err));
    HONE_TRY(find_matrix(call, "C", m, n, true, &p.c, err));

    p.a_panel = malloc(sizeof(double) * TILE * (2 * DEPTH + TILE));
    if (!p.a_panel)
        return hone_no_memory(err);
    p.b_panel = p.a_panel + (size_t)TILE * DEPTH;
    p.c_panel = p.b_panel + (size_t)TILE * DEPTH;
    for (size_t row = 0; row < p.c.rows; row += TILE)
        for (size_t column = 0; column < p.c.columns; column += TILE)
            multiply_tile(call, &p, row, column);
    free(p.a_panel);

    call->reduction = (double)k;
    call->magnitude = sqrt((double)k) * rms(call, &p.a) * rms(call, &p.b);
    return HONE_OK;
}
