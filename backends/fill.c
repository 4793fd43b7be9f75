#include "backends/fill.h"

#include "backends/gemm_inputs.h"
#include "core/random.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define BLOCK 1024
#define SMALL_INTEGER 8

static uint64_t marker(enum hone_dtype dtype, uint64_t salt)
{
    switch (dtype) {
    case HONE_FP64:
        return UINT64_C(0x7ff4dead7fa5be00) + salt;
    case HONE_FP32:
        return (0x7fa5be00 + salt) * UINT64_C(0x0000000100000001);
    case HONE_FP16:
        return (0x7d01 + salt) * UINT64_C(0x0001000100010001);
    case HONE_BF16:
        return (0x7f81 + salt % 63) * UINT64_C(0x0001000100010001);
    default:
        return ((0xa5 + 0xb5 * salt) & 0xff) * UINT64_C(0x0101010101010101);
    }
}

uint64_t hone_poison(enum hone_dtype dtype, enum hone_input_set set)
{
    return marker(dtype, set);
}

uint64_t hone_guard_pattern(enum hone_dtype dtype, size_t slot)
{
    return marker(dtype, HONE_SET_COUNT + slot % 61);
}

/* Repeats the first `unit` bytes to the end, doubling while the source stays in the cache. */
static void repeat(unsigned char *data, size_t unit, size_t bytes)
{
    for (size_t done = unit; done < bytes;) {
        size_t step = MIN(unit, bytes - done);
        memcpy(data + done, data, step);
        done += step;
        if (done <= 16384)
            unit = done;
    }
}

void hone_fill_pattern(void *data, size_t bytes, uint64_t pattern)
{
    memcpy(data, &pattern, MIN(bytes, sizeof pattern));
    repeat(data, sizeof pattern, bytes);
}

bool hone_fill_varies(const struct hone_content *content, enum hone_dtype dtype)
{
    return content->kind == HONE_CONTENT_RANDOM && !content->low && hone_dtypes[dtype].epsilon > 0;
}

static void draw_whole(uint64_t *state, double values[BLOCK])
{
    static const double choices[4] = { -2, -1, 1, 2 };
    for (size_t i = 0; i < BLOCK; i += 32) {
        uint64_t bits = hone_random(state);
        for (size_t j = 0; j < 32; j++, bits >>= 2)
            values[i + j] = choices[bits & 3];
    }
}

struct range {
    double low, high; /* the latter excluded */
};

/* A declared range of integers includes both ends. Integers are otherwise small, so that sums of them do not overflow.
 * Bytes are mostly pixels or text, whose kernels go wrong at the top bit and in saturation. */
static enum hone_status find_range(const struct hone_filler *filler, const struct hone_content *content,
                                   enum hone_dtype dtype, struct range *range, struct hone_error *err)
{
    const struct hone_dtype_info *info = &hone_dtypes[dtype];
    bool whole = info->epsilon == 0;
    double high = dtype == HONE_U8 ? info->max : whole ? SMALL_INTEGER : 1, low = -high;
    if (content->low) {
        HONE_TRY(hone_expr_real(content->low, filler->binding.slots, &low, err));
        HONE_TRY(hone_expr_real(content->high, filler->binding.slots, &high, err));
    } else if (filler->range) { /* It is scaled for integers, and u8 has some values in any. */
        low = filler->range[0] * (whole ? SMALL_INTEGER : 1);
        high = fmax(filler->range[1] * (whole ? SMALL_INTEGER : 1), info->min + SMALL_INTEGER);
    }
    *range = (struct range){ fmax(low, info->min), fmin(high, info->max) };
    if (whole)
        *range = (struct range){ ceil(range->low), floor(range->high) };
    if (!(low <= high && range->low <= range->high && isfinite(range->high - range->low)))
        return hone_fail(err, HONE_INVALID, "cannot draw %s values from the range [%g, %g]", info->name, low, high);
    range->high += whole;
    return HONE_OK;
}

static void draw_uniform(struct range range, bool whole, uint64_t *state, double values[BLOCK])
{
    for (size_t i = 0; i < BLOCK; i++)
        values[i] = range.low + hone_random_unit(state) * (range.high - range.low);
    for (size_t i = 0; whole && i < BLOCK; i++)
        values[i] = floor(values[i]);
}

static enum hone_status fill_random(const struct hone_filler *filler, const struct hone_content *content,
                                    size_t position, const struct hone_plan_arg *view, void *data,
                                    struct hone_error *err)
{
    double values[BLOCK];
    struct range range;
    HONE_TRY(find_range(filler, content, view->dtype, &range, err));
    uint64_t seed = content->seed;
    uint64_t place = hone_random(&seed) + position + (uint64_t)filler->draw * HONE_MAX_ARGS;
    uint64_t state = hone_random(&place);
    for (size_t first = 0; first < view->count; first += BLOCK) {
        if (filler->set == HONE_SET_WHOLE && hone_fill_varies(content, view->dtype))
            draw_whole(&state, values);
        else
            draw_uniform(range, hone_dtypes[view->dtype].epsilon == 0, &state, values);
        hone_dtype_store(view->dtype, data, first, MIN(view->count - first, BLOCK), values);
    }
    return HONE_OK;
}

static enum hone_status fill_expression(struct hone_filler *filler, const struct hone_content *content,
                                        const struct hone_plan_arg *view, void *data, struct hone_error *err)
{
    bool constant = hone_content_is_constant(content);
    HONE_TRY(hone_plan_elements(&filler->binding, content->expr, view->dtype, constant ? 1 : view->count, data, err));
    if (constant)
        repeat(data, hone_dtypes[view->dtype].size, view->bytes);
    return HONE_OK;
}

static enum hone_status fill_blob(const char *blob_dir, const char *blob, const struct hone_plan_arg *view, void *data,
                                  struct hone_error *err)
{
    char path[PATH_MAX];
    struct stat about;
    enum hone_status status = HONE_OK;
    snprintf(path, sizeof path, "%s/%s", blob_dir, blob);

    FILE *file = fopen(path, "rbe");
    if (!file || fstat(fileno(file), &about) != 0)
        status = hone_fail(err, HONE_NOT_FOUND, "cannot open its data, %s: %m; submit the operation file again", path);
    else if ((size_t)about.st_size != view->bytes)
        status = hone_fail(err, HONE_INVALID, "its data file has %lld bytes, but %zu elements of %s take %zu",
                           (long long)about.st_size, view->count, hone_dtypes[view->dtype].name, view->bytes);
    else if (fread(data, 1, view->bytes, file) != view->bytes)
        status = hone_fail(err, HONE_IO, "cannot read %s: %m", path);
    if (file)
        fclose(file);
    return status;
}

enum hone_status hone_fill(struct hone_filler *filler, const struct hone_content *content, size_t position,
                           const struct hone_plan_arg *view, void *data, struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    switch (content->kind) {
    case HONE_CONTENT_NONE:
        break;
    case HONE_CONTENT_RANDOM:
        status = fill_random(filler, content, position, view, data, err);
        break;
    case HONE_CONTENT_EXPRESSION:
        status = fill_expression(filler, content, view, data, err);
        break;
    case HONE_CONTENT_GROUP_ENDS:
        status = hone_fill_group_ends(filler->binding.problem, view, data, err);
        break;
    case HONE_CONTENT_BLOB:
        status = fill_blob(filler->blob_dir, content->blob, view, data, err);
        break;
    }
    if (status != HONE_OK)
        hone_error_prefix(err, "argument '%s'", filler->binding.op->args[position].name);
    return status;
}
