/* The GEMM family in double precision, a panel at a time, so that any dtype and layout works in bounded memory. Sums of
 * products of 8-bit integers are exact there. */
#include "ops/gemm/epilogue.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define TILE HONE_ACC_TILE_SIDE
#define DEPTH 256
#define SURVEYED 1024

struct product {
    const struct hone_gemm *gemm;
    struct hone_host_call *call;
    const struct hone_epilogue *epilogue; /* or NULL */
    double a[TILE * DEPTH], b[DEPTH * TILE], c[TILE * TILE], old_c[TILE * TILE];
    double scales[TILE], token_scales[TILE];
};

/* From the first elements: a tolerance needs no more than the scale. */
static double rms(const double *values, size_t count)
{
    count = MIN(count, SURVEYED);
    return cblas_dnrm2((int)count, values, 1) / sqrt((double)count);
}

static bool by_row(const struct hone_patch *patch)
{
    return hone_runs_along_rows(patch->matrix.tensor.layout);
}

static int pitch(const struct hone_patch *patch)
{
    return (int)(by_row(patch) ? patch->cols : patch->rows);
}

/* Returns the typical size of an element of the product. */
static double multiply(struct product *p, struct hone_window tile, const struct hone_patch *c)
{
    struct hone_patch a = hone_window_patch(p->gemm, tile, HONE_GEMM_A);
    struct hone_patch b = hone_window_patch(p->gemm, tile, HONE_GEMM_B);
    size_t depths = a.cols;
    double term = 0;
    if (depths == 0)
        memset(p->c, 0, tile.rows * tile.cols * sizeof *p->c);
    for (size_t done = 0; done < depths; done += DEPTH, a.col += DEPTH, b.row += DEPTH) {
        a.cols = b.rows = MIN(DEPTH, depths - done);
        hone_patch_load(&a, p->call->inputs[HONE_GEMM_A], p->a);
        hone_patch_load(&b, p->call->inputs[HONE_GEMM_B], p->b);
        cblas_dgemm(by_row(c) ? CblasRowMajor : CblasColMajor, by_row(&a) == by_row(c) ? CblasNoTrans : CblasTrans,
                    by_row(&b) == by_row(c) ? CblasNoTrans : CblasTrans, (int)tile.rows, (int)tile.cols, (int)a.cols, 1,
                    p->a, pitch(&a), p->b, pitch(&b), done == 0 ? 0 : 1, p->c, pitch(c));
        if (done == 0)
            term = rms(p->a, a.rows * a.cols) * rms(p->b, b.rows * b.cols);
    }
    p->call->reduction = fmax(p->call->reduction, (double)depths);
    return sqrt((double)depths) * term;
}

/* `whole` is exact, and below 2^63. */
static uint32_t low_bits(double whole)
{
    return (uint32_t)(int64_t)whole;
}

/* Turns the product into alpha A B + beta C. Returns the typical size of that, given the product's. */
static double scale_and_add(struct product *p, const struct hone_patch *c, double magnitude)
{
    const struct hone_gemm *gemm = p->gemm;
    size_t count = c->rows * c->cols;
    bool whole = hone_dtypes[gemm->a.tensor.dtype].epsilon == 0, adds = gemm->beta != 0;
    bool stays_whole = whole && gemm->c.tensor.dtype == HONE_INT32 && !p->epilogue;
    if (adds)
        hone_patch_load(c, p->call->inputs[HONE_GEMM_C], p->old_c);
    for (size_t i = 0; i < count; i++) {
        double old = adds ? p->old_c[i] : 0;
        if (stays_whole)
            p->c[i] = (int32_t)(low_bits(gemm->alpha) * low_bits(p->c[i]) + low_bits(gemm->beta) * low_bits(old));
        else
            p->c[i] = gemm->alpha * (whole ? (int32_t)low_bits(p->c[i]) : p->c[i]) + gemm->beta * old;
    }
    return hypot(gemm->alpha * magnitude, adds ? gemm->beta * rms(p->old_c, count) : 0);
}

/* Returns the typical factor. */
static double apply_scales(struct product *p, struct hone_window tile, const struct hone_patch *c)
{
    struct hone_patch scales = hone_window_patch(p->gemm, tile, HONE_GEMM_SCALE);
    struct hone_patch token_scales = hone_window_patch(p->gemm, tile, HONE_GEMM_TOKEN_SCALE);
    size_t down = by_row(c) ? tile.cols : 1, across = by_row(c) ? 1 : tile.rows;
    hone_patch_load(&scales, p->call->inputs[HONE_GEMM_SCALE], p->scales);
    hone_patch_load(&token_scales, p->call->inputs[HONE_GEMM_TOKEN_SCALE], p->token_scales);
    for (size_t i = 0; i < tile.rows; i++)
        for (size_t j = 0; j < tile.cols; j++)
            p->c[i * down + j * across] *= p->scales[j] * p->token_scales[i];
    return rms(p->scales, tile.cols) * rms(p->token_scales, tile.rows);
}

static void apply_gelu(double *values, size_t count)
{
    for (double *x = values; x < values + count; x++)
        *x /= 1 + exp(-1.595769 * (*x + 0.044715 * *x * *x * *x));
}

static void compute_tile(struct product *p, struct hone_window tile)
{
    struct hone_patch c = hone_window_patch(p->gemm, tile, HONE_GEMM_C);
    struct hone_acc_tile acc = { &c, p->c, scale_and_add(p, &c, multiply(p, tile, &c)),
                                 hone_gemm_group(p->gemm, tile.group).depths };
    if (p->gemm->subkind == HONE_GEMM_QUANT)
        acc.magnitude *= apply_scales(p, tile, &c);
    if (p->gemm->subkind == HONE_GEMM_GELU)
        apply_gelu(p->c, tile.rows * tile.cols);
    if (p->epilogue)
        p->epilogue->apply(p->epilogue->context, &acc);
    hone_patch_store(&c, p->call->outputs[HONE_GEMM_C], p->c);
    p->call->magnitude = fmax(p->call->magnitude, acc.magnitude);
}

static void compute_window(struct product *p, struct hone_window window)
{
    for (size_t i = 0; i < window.rows; i += TILE)
        for (size_t j = 0; j < window.cols; j += TILE)
            compute_tile(p, (struct hone_window){ window.group, window.row + i, window.col + j,
                                                  MIN(TILE, window.rows - i), MIN(TILE, window.cols - j) });
}

static enum hone_status compute(const struct hone_gemm *gemm, struct hone_host_call *call,
                                const struct hone_epilogue *epilogue, struct hone_error *err)
{
    size_t window_count = call->sample ? call->sample->window_count : 0;
    struct product *p = malloc(sizeof *p);
    if (!p)
        return hone_no_memory(err);
    p->gemm = gemm;
    p->call = call;
    p->epilogue = epilogue;
    call->reduction = call->magnitude = 0;
    call->inexact = epilogue || gemm->subkind == HONE_GEMM_GELU || gemm->subkind == HONE_GEMM_QUANT ||
                    gemm->alpha != floor(gemm->alpha) || gemm->beta != floor(gemm->beta);
    for (size_t i = 0; i < window_count; i++)
        compute_window(p, call->sample->windows[i]);
    for (size_t group = 0; window_count == 0 && group < gemm->group_count; group++) {
        struct hone_gemm_group share = hone_gemm_group(gemm, group);
        compute_window(p, (struct hone_window){ group, share.row, 0, share.rows, gemm->n });
    }
    free(p);
    return HONE_OK;
}

enum hone_status hone_gemm_compute(const struct hone_gemm *gemm, struct hone_host_call *call, struct hone_error *err)
{
    return compute(gemm, call, NULL, err);
}

enum hone_status hone_gemm_reference(struct hone_host_call *call, struct hone_error *err)
{
    return hone_gemm_reference_with(call, NULL, err);
}

enum hone_status hone_gemm_reference_with(struct hone_host_call *call, const struct hone_epilogue *epilogue,
                                          struct hone_error *err)
{
    struct hone_gemm gemm;
    enum hone_status status = hone_gemm_read(call->problem, &gemm, err);
    if (status == HONE_OK)
        status = hone_gemm_check_args(&gemm, call->plan, err);
    if (status == HONE_OK)
        status = compute(&gemm, call, epilogue, err);
    hone_gemm_clear(&gemm);
    return status;
}
